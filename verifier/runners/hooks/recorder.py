"""Records which probes a Python process reaches, by marks in the code of the probed files.

A mark is `CONSTANT.real`, on the line of its statement. It needs no name and no tracer, and after its first use it is
a plain slot. This runs in the project's interpreter. It imports nothing new, since a test may look at `sys.modules`,
and it binds the functions of `os` before a test can patch them.
"""

import marshal
import os
import sys
from os import O_RDONLY, O_WRONLY, access, close, fsdecode, getcwd, pwrite, read, stat
from os import open as open_file
from os.path import join, normpath
from stat import S_ISREG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

# The record has a byte for each of these facts, and then those that the settings give to files and probes.
RUNNER_SEEN, BLIND, FIRST_FREE = 0, 1, 2
_ONLY_AST = 0x400
_PLACEHOLDER = b"verifier mark "
_RUNNERS = ("/_pytest/runner.py", "/unittest/__main__.py", "/django/test/runner.py", "<reporter>")
_MAX_SCRIPT_BYTES = 1 << 16
# For each event that starts a program, these are the positions of its arguments, environment and folder.
_STARTS = {"subprocess.Popen": (1, 3, 2), "os.exec": (1, 2), "os.posix_spawn": (1, 2), "os.system": (0,)}


class _UsedMark(float):
    __slots__ = ("offset", "real", "recorder")
    offset: int
    recorder: "_Recorder"

    def __reduce__(self) -> "tuple[type, tuple[float]]":
        """Let a function that is pickled by value run anywhere, though unseen."""
        self.recorder.note(BLIND)
        return float, (1.0,)


class _FreshMark(_UsedMark):
    __slots__ = ()

    @property
    def real(self) -> float:
        if self.recorder.note(self.offset):
            self.__class__ = _UsedMark  # type: ignore[assignment]
        return True


class _Recorder:
    def __init__(self, folder: str, loader: "Any", cached: "Callable[..., CodeType]") -> None:
        self.folder, self.loader, self.cached = folder, loader, cached
        self.settings = marshal.loads(_content(f"{folder}/settings"))
        self.plain_get_code, self.plain_to_code = loader.get_code, loader.source_to_code
        self.marked: dict[int, CodeType] = {}
        self.compiled: dict[str, list[int]] = {}

    def note(self, offset: int) -> bool:
        """Write at once, since the process may be killed, and keep no file open."""
        try:
            record = open_file(f"{self.folder}/record", O_WRONLY)
            try:
                return pwrite(record, b"\1", offset) == 1
            finally:
                close(record)
        except Exception:
            return False

    def __get__(self, loader: "Any", owner: type) -> "Any":
        """Stand for `get_code` of the loader of source files. For other files, no frame of ours is on the stack."""
        is_plain = getattr(getattr(loader, "source_to_code", None), "__func__", None) is self.plain_to_code
        if is_plain and (code := self.code_for(getattr(loader, "path", ""))):
            return lambda fullname=None: code
        return self.plain_get_code.__get__(loader, owner)

    def files_at(self, path: str) -> "list[dict[str, Any]]":
        """Return the probed files that `path` is, or may be an installed or built copy of."""
        named = self.settings["files"].get(path.rpartition("/")[2].partition(".")[0], [])
        same = [file for file in named if _is_same_file(path, file["path"])]
        if same or not named:
            return same
        # A copy has the same module name.
        folder = _absolute(path).rpartition("/")[0] + "/"
        copies = [file for file in named if folder.endswith("/" + file["package"])]
        return [file for file in copies if not access(f"{folder.rsplit('/' + file['package'], 1)[0]}/__init__.py", 0)]

    def code_for(self, path: str) -> "CodeType | None":
        """Return the code of a probed file with its marks. On any fault the plain code runs, which `watch` sees."""
        try:
            [file] = self.files_at(path)
            if not file["takes_marks"] or _content(path) != file["source"]:
                return None
            # Two files of a project may be alike.
            _, is_inside, inside = _absolute(path).partition(self.settings["root"] + "/")
            is_copy = not is_inside or "-packages/" in inside or "/build/" in f"/{inside}"
            if not is_copy and not _is_same_file(path, file["path"]):
                return None
            code = self.armed(self.cached(file["unseen"], lambda: self.compile_marked(file, path)), path)
        except Exception:
            return None
        self.marked[id(code)] = code
        return code

    def compile_marked(self, file: "dict[str, Any]", path: str) -> "CodeType":
        tree: Any = compile(file["source"], path, "exec", _ONLY_AST, dont_inherit=True)
        probes = dict(file["probes"])
        _add_marks(tree, probes)
        for offset in probes.values():
            self.note(offset + 1)
        code: CodeType = compile(tree, path, "exec", dont_inherit=True)
        return code

    def armed(self, code: "CodeType", path: str) -> "CodeType":
        constants = list(code.co_consts)
        for at, constant in enumerate(constants):
            if isinstance(constant, type(code)):
                constants[at] = self.armed(constant, path)
            elif isinstance(constant, bytes) and constant.startswith(_PLACEHOLDER):
                mark = constants[at] = _UsedMark(1)
                mark.real, mark.recorder, mark.offset = True, self, int(constant[len(_PLACEHOLDER) :])  # type: ignore[misc]
                mark.__class__ = _FreshMark
        return code.replace(co_consts=tuple(constants), co_filename=path)

    def ran_unmarked(self, path: str) -> None:
        if path.endswith(_RUNNERS):
            self.note(RUNNER_SEEN)
        # It runs any function that it is given from its bytecode.
        if path.endswith("/numba/__init__.py"):
            self.note(BLIND)
        for offset in [*self.compiled.pop(path, ()), *(file["unseen"] for file in self.files_at(path))]:
            self.note(offset)

    def watch(self, event: str, details: "tuple[Any, ...]") -> None:
        """Note each sign that a probed file runs without its marks."""
        if event == "exec":
            if id(details[0]) not in self.marked:
                self.ran_unmarked(getattr(details[0], "co_filename", ""))
        elif event == "import":
            # Only a compiled extension has a path here.
            if details[1]:
                self.ran_unmarked(details[1])
        elif event == "compile":
            source, path = details
            if source is None:
                source = _content(path)
            if isinstance(source, bytes) and source in self.settings["sources"]:
                self.compiled[path] = self.settings["sources"][source]
        elif not self.reaches(*(details[at] for at in _STARTS[event])):
            self.note(BLIND)

    def reaches(self, command: "Any", environment: "Any" = None, cwd: "Any" = None) -> bool:
        """Tell whether any Python that a command starts is likely to load this too."""
        import re

        if isinstance(command, (str, bytes, os.PathLike)):
            command = [command]
        line = " ".join(map(fsdecode, command))
        if re.match(self.settings["harmless"], line):
            return True
        if environment is None:
            environment = os.environ
        variables = {fsdecode(name): fsdecode(value) for name, value in environment.items()}
        earlier, found, _ = variables.get("PYTHONPATH", "").partition(self.folder)
        for folder in earlier.split(":")[:-1]:
            if access(f"{folder or '.'}/sitecustomize.py", 0) and folder != variables.get("VERIFIER_GUARD"):
                return False
        texts = [line]
        for word in line.split()[:4]:
            script = fsdecode(_content(join(fsdecode(cwd or ""), word), _MAX_SCRIPT_BYTES))
            if word.endswith(".sh") or re.match(r"#!.*(sh\b| -)", script):
                texts.append(script)
        return bool(found) and not any(re.search(self.settings["hiding"], text) for text in texts)

    def run_script(self, event: str, details: "tuple[Any, ...]") -> None:
        """Run the main script in the interpreter's place, since no loader is asked for its code."""
        if event != "cpython.run_file" or not (code := self.code_for(details[0])):
            return
        names = vars(sys.modules["__main__"])
        loader = self.loader("__main__", details[0])
        names.update(__file__=details[0], __cached__=None, __loader__=loader)
        try:
            try:
                exec(code, names)
            finally:
                _flush_output()
        except KeyboardInterrupt as error:
            # Python ends by the signal only if this left code that it compiled itself.
            exec("raise error", {"error": error})
        except Exception as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            sys.excepthook(type(error), error, error.__traceback__)
            raise SystemExit(1) from None
        raise SystemExit


def _content(path: str, limit: int = 1 << 30) -> bytes:
    """Return the start of a file. A pipe or a device is left alone."""
    try:
        status = stat(path)
        if not S_ISREG(status.st_mode):
            return b""
        file = open_file(path, O_RDONLY)
    except (OSError, ValueError, TypeError):
        return b""
    try:
        return read(file, min(status.st_size, limit))
    finally:
        close(file)


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except Exception:
        return


def _absolute(path: str) -> str:
    return normpath(join(getcwd(), path))


def _is_same_file(one: str, other: str) -> bool:
    try:
        return stat(one)[1:3] == stat(other)[1:3]
    except OSError:
        return False


def _add_marks(node: "Any", probes: "dict[tuple[int, int], int]") -> None:
    """Mark the probes in a syntax tree, and take them out of `probes`."""
    for child in _children(node):
        _add_marks(child, probes)
    if type(node).__name__ == "Lambda":
        # A probe is at the bracket of a body that has one.
        start, body = (node.lineno, node.col_offset), (node.body.lineno, node.body.col_offset)
        for place in [place for place in probes if start < place <= body]:
            marked = _mark(probes.pop(place), node.body, " and 0").value
            marked.values[1], node.body = node.body, marked
        return
    for field in ("body", "orelse", "finalbody"):
        if isinstance(block := getattr(node, field, None), list):
            block[:] = _with_marks(block, probes)


def _with_marks(block: "list[Any]", probes: "dict[tuple[int, int], int]") -> "list[Any]":
    marked, waiting = [], []
    for statement in block:
        if offset := probes.pop((statement.lineno, statement.col_offset), None):
            waiting.append(offset)
        # Nothing may come before a future import, and a line that has no code must get none: a tracer would see it.
        kind = type(statement).__name__
        has_no_code = kind in ("Global", "Nonlocal") or (kind == "AnnAssign" and not statement.value)
        if not has_no_code and getattr(statement, "module", "") != "__future__":
            marked += [_mark(offset, statement) for offset in waiting]
            waiting.clear()
        marked.append(statement)
    return marked + [_mark(offset, block[-1]) for offset in waiting]


def _mark(offset: int, place: "Any", rest: str = "") -> "Any":
    tree: Any = compile(f"{_PLACEHOLDER + b'%d' % offset!r}.real{rest}", "<verifier>", "exec", _ONLY_AST)
    place = (getattr(place, "decorator_list", None) or [place])[0]
    nodes = [tree.body[0]]
    for node in nodes:
        node.lineno = node.end_lineno = place.lineno
        node.col_offset = node.end_col_offset = place.col_offset
        nodes += _children(node)
    return nodes[0]


def _children(node: "Any") -> "list[Any]":
    values = []
    for field in node._fields:
        value = getattr(node, field, None)
        values += value if isinstance(value, list) else [value]
    return [value for value in values if getattr(value, "_fields", None)]


def start(folder: str, loader: "Any", cached: "Callable[..., CodeType]") -> None:
    recorder = _Recorder(folder, loader, cached)
    watched = {"exec", "import", "compile", *_STARTS}

    def watch(event: str, details: "tuple[Any, ...]") -> None:
        if event in watched:
            try:
                recorder.watch(event, details)
            except Exception:
                recorder.note(BLIND)

    for module in list(sys.modules.values()):
        watch("import", ("", getattr(module, "__file__", None)))
    sys.addaudithook(watch)
    loader.get_code = recorder
    if recorder.files_at(sys.argv[0]) and not sys.flags.inspect:
        run_script: Any = lambda event, details: recorder.run_script(event, details)  # noqa: E731
        # Without this, the project's own tracer would be off while the script runs.
        run_script.__cantrace__ = True
        sys.addaudithook(run_script)
