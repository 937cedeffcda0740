"""Records which probes a Python process reaches, and each sign that a probed file ran out of its sight.

It runs in the project's interpreter. It imports nothing new, since a test may look at `sys.modules`, and it binds the
functions of `os` before a test can patch them.
"""

import marshal
import os
import sys
from os import O_APPEND, O_RDONLY, O_WRONLY, access, close, fsdecode, fsencode, getcwd, pwrite, read, stat, write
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
_RUNNERS = ("/_pytest/runner.py", "/unittest/__main__.py", "/django/test/runner.py", "<reporter>")
_MAX_SCRIPT_BYTES = 1 << 16
# For each event that starts a program, these are the positions of its arguments, environment and folder.
_STARTS = {"subprocess.Popen": (1, 3, 2), "os.exec": (1, 2), "os.posix_spawn": (1, 2), "os.system": (0,)}


class _Recorder:
    def __init__(self, folder: str, loader: "Any", cached: "Callable[..., CodeType]", load: "Any") -> None:
        self.folder, self.loader, self.cached, self.load = folder, loader, cached, load
        self.marks: dict[str, Any] = {}
        self.settings = marshal.loads(_content(f"{folder}/settings"))
        self.plain_get_code, self.plain_to_code = loader.get_code, loader.source_to_code
        self.marked: dict[int, CodeType] = {}
        self.compiled: dict[str, list[int]] = {}
        self.follows_children = False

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

    def note_with_test(self, offset: int) -> bool:
        try:
            line = fsencode(f"{offset} {_current_test()}\n")
            witnesses = open_file(f"{self.folder}/witnesses", O_WRONLY | O_APPEND)
            try:
                write(witnesses, line)
            finally:
                close(witnesses)
        except Exception:
            pass
        return self.note(offset)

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
            self.marks = self.marks or self.load("marks.py")
            marked = self.marks["MarkedFile"](file, path, self.note_with_test)
            code: CodeType = marked.armed(self.cached(file["unseen"], marked.compiled))
        except Exception:
            return None
        self.marked[id(code)] = code
        return code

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
            if not self.follows_children and hasattr(sys.modules.get("subprocess"), "run"):
                self.follow_children(sys.modules["subprocess"].Popen)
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

    def follow_children(self, popen: "Any") -> None:
        """Have a Python that a test starts load this too. Such tests often replace PYTHONPATH."""
        self.follows_children = True
        plain = popen.__init__

        def start(process: object, *arguments: "Any", **options: "Any") -> None:
            try:  # noqa: SIM105 - contextlib would be a new import
                options.update(self.with_recorder(*arguments, **options))
            except Exception:
                pass
            plain(process, *arguments, **options)

        start.__wrapped__ = plain  # type: ignore[attr-defined]
        popen.__init__ = start

    def with_recorder(self, args: "Any", *, env: "Any" = None, **_: object) -> "dict[str, Any]":
        variables = dict(os.environ if env is None else env)
        path, program = variables.get("PYTHONPATH", ""), fsdecode(args[0])
        is_python = program.rpartition("/")[2].startswith("python") or _content(program, 2) == b"#!"
        if self.folder in path or not is_python:
            return {}
        return {"env": {**variables, "PYTHONPATH": ":".join(filter(None, [self.folder, path]))}}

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


def _current_test() -> str:
    """Return the running test as `path::name`, with whatever pytest adds to that, or else nothing."""
    if named := os.environ.get("PYTEST_CURRENT_TEST"):
        return named
    try:
        raise LookupError
    except LookupError as error:
        frame = error.__traceback__ and error.__traceback__.tb_frame
    named = ""
    while frame:
        if frame.f_code.co_name.startswith("test") and "-packages/" not in frame.f_code.co_filename:
            named = f"{frame.f_code.co_filename}::{frame.f_code.co_name}"
        frame = frame.f_back
    return named


def _flush_output() -> None:
    for stream in (sys.stderr, sys.stdout):
        try:
            stream.flush()
        except Exception:
            continue


def _absolute(path: str) -> str:
    return normpath(join(getcwd(), path))


def _is_same_file(one: str, other: str) -> bool:
    try:
        return stat(one)[1:3] == stat(other)[1:3]
    except OSError:
        return False


def start(folder: str, loader: "Any", cached: "Callable[..., CodeType]", load: "Any") -> None:
    recorder = _Recorder(folder, loader, cached, load)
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
