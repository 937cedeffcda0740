"""Turns a project's own call of a linter into a check, and finds the linters that a folder is configured for."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.commands import only_checks, tool_of
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.linting.calls import LintCall, tool_call
from verifier.runners.linting.tools import TOOLS, ToolKind

_KINDS = {tool.name: tool.kind for tool in TOOLS}
_READ_PROSE = {"codespell", "typos", "sphinx-build", "mkdocs build", "markdownlint", "markdownlint-cli2", "prettier"}
_READ_PROSE |= {"oxfmt", "ruff format", "biome", "biome format", "next build", "vite build", "gem build"}
_SCRIPT_RUNNERS = {"npm", "pnpm", "yarn", "bun", "make", "just", "hatch", "pdm"}
_SYNTAX_CHECKS = {("node", "--check"), ("node", "-c"), ("ruby", "-c"), ("php", "-l"), ("bash", "-n"), ("sh", "-n")}
_ROUTINE_SCRIPT = re.compile(r"(lint|format|fmt|check|types?)([:_-]?(check|fix|lint|format|fmt|types))?|tests?")
_FAILS_IF_IT_PRINTS = 'files=$("$0" "$@"); status=$?; echo "$files"; test -z "$files" && exit $status'
WITHOUT_CACHES = {"RUFF_NO_CACHE": "true"}
"""These variables keep a cache folder out of the project, for tools that are fast without one."""


def as_check(words: Sequence[str], folder: Folder) -> DetectedProgram | None:
    """Return a command in a form that only checks, or None unless it is plainly a linter, a formatter or a build."""
    call = tool_call(words)
    if call is None or not call.is_a_check or _is_a_script(words[0], folder):
        return None
    tool = call.tool
    arguments = call.without(f"--watch {tool.fixes} {tool.effects} {tool.hides}")
    if any(UNKNOWN in word for word in (*call.head, *arguments)):
        return None
    if tool.kind == "build" and any(_leads_outside(word, folder) for word in arguments):
        return None
    added = [option for option in tool.adds.split() if option not in arguments]
    run = [*call.head, *added, *arguments]
    if tool.always_succeeds:
        run = ["sh", "-c", _FAILS_IF_IT_PRINTS, *run]
    return DetectedProgram(tool.name, run, folder.name)


def kind_of(name: str) -> ToolKind:
    """Return what the tool of this name does. An unknown one counts as a linter."""
    return _KINDS.get(name, "lint")


def rewrites(words: Sequence[str]) -> bool:
    """Tell whether a command, as it is written, changes the files that it looks at."""
    if call := tool_call(words):
        return call.rewrites
    return list(words[:2]) == ["go", "fmt"] or "--fix" in words or "--write" in words


def is_routine(words: Sequence[str]) -> bool:
    """Tell whether a command only tests, checks or formats the project's files."""
    if words and words[0] in ("make", "just"):
        targets = [word for word in words[1:] if not word.startswith("-")]
        return bool(targets) and all(map(_ROUTINE_SCRIPT.fullmatch, targets))
    if call := tool_call(words) or tool_call(list(dropwhile(_SCRIPT_RUNNERS.__contains__, words))):
        return call.tool.kind != "build" and (not call.tool.builds_unless or call.has(call.tool.builds_unless))
    is_script = bool(words) and words[0] in _SCRIPT_RUNNERS and _ROUTINE_SCRIPT.fullmatch(tool_of(words))
    is_syntax_check = tuple(words[:2]) in _SYNTAX_CHECKS or tool_of(words) in ("py_compile", "compileall")
    return bool(is_script) or is_syntax_check or only_checks(words) or tool_of(words) == "pre-commit"


def as_read_only(argv: Sequence[str]) -> list[str] | None:
    """Return the command in a form that writes only caches, or None if it may write anything."""
    call = launched_call(argv)
    if call is None or call.tool.in_place is None:
        return None
    if call.rewrites or call.has(f"{call.tool.effects} {call.tool.is_no_check}"):
        return None
    end = len(argv) - len(call.arguments)
    added = [option for option in call.tool.in_place if option not in argv]
    return [*argv[:end], *added, *argv[end:]]


def reads_only_code(argv: Sequence[str]) -> bool:
    """Tell whether a command is a known tool that reads no prose, unless the code or its settings name that."""
    call = launched_call(as_written(argv))
    if call is None:
        return False
    if call.tool.name not in _READ_PROSE:
        return True
    # Globs such as `src/**/*.{js,ts}` keep it to other files.
    operands = [word for word in call.arguments if not word.startswith("-")]
    return bool(operands) and all(
        re.search(r"\*\.(?!.*(md|markdown|rst|adoc|txt))[\w{},]+$", word) for word in operands
    )


def as_written(argv: Sequence[str]) -> list[str]:
    """Return a check's command without the shell line that gives it an exit status."""
    if list(argv[:3]) == ["sh", "-c", _FAILS_IF_IT_PRINTS]:
        return list(argv[3:]) or list(argv)
    return list(argv)


def launched_call(argv: Sequence[str]) -> LintCall | None:
    """Return the call that a check's command makes, behind a launcher such as `uv run`."""
    names = [posixpath.basename(word) for word in argv]
    tool = tool_of(argv)
    # A script that is named after a tool may do anything.
    if not tool or names[0] in _SCRIPT_RUNNERS:
        return None
    return tool_call(argv) or tool_call(argv[names.index(tool) :])


def _is_a_script(program: str, folder: Folder) -> bool:
    """Tell whether the program is the project's own file, and no stub such as Bundler's `bin/rubocop`."""
    return "/" in program and folder.holds(program) and posixpath.basename(posixpath.dirname(program)) != "bin"


def _leads_outside(word: str, folder: Folder) -> bool:
    """Tell whether an argument names a place outside the project, where a build would install what it made."""
    path = word.rpartition("=")[2]
    return path != "/dev/null" and (path.startswith("~") or folder.path(path).startswith(("/", "../")))


@dataclass(frozen=True, slots=True)
class _Default:
    configured_by: dict[str, str]
    """These are globs of files, each with a pattern that the file must hold."""
    command: Callable[[Folder], str | None]
    """This returns None if there turns out to be nothing to check."""
    covers_nested: bool = False
    """If this is set, a run also checks the folders below that have settings of their own."""

    def is_configured(self, folder: Folder) -> bool:
        return any(folder.has(glob, pattern) for glob, pattern in self.configured_by.items())


def _mypy(folder: Folder) -> str:
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        if folder.has(name, r"^\[(tool\.)?mypy\].*\n((?!\[).*\n)*?\s*(files|packages|modules)\s*[=:]"):
            return "mypy"
    return "mypy src" if folder.has("src/**/*.py") else "mypy ."


def _flake8(folder: Folder) -> str:
    # The option would replace the project's own list.
    if any(folder.has(name, r"^extend[-_]exclude") for name in (".flake8", "setup.cfg", "tox.ini")):
        return "flake8"
    return "flake8 --extend-exclude=.venv,venv,node_modules"


def _tsc(folder: Folder) -> str | None:
    if not folder.has("package.json"):
        return None
    # tsc itself cannot read .vue files.
    program = "vue-tsc" if folder.has("package.json", '"vue-tsc"') else "tsc"
    if folder.has("tsconfig.json", r'^[^/\n]*"references"\s*:\s*\[\s*[^\s\]]'):
        return f"{program} --build"
    is_workspace = folder.has("pnpm-workspace.yaml") or folder.has("package.json", '"workspaces"')
    if is_workspace and not folder.has("tsconfig.json", '"(include|files)"'):
        return None  # only settings for the packages to extend
    return f"{program} --noEmit"


_DEFAULTS = (
    _Default(
        {"ruff.toml": "", ".ruff.toml": "", "pyproject.toml": r"^\s*\[tool\.ruff[.\]]"},
        lambda _: "ruff check .",
        covers_nested=True,
    ),
    _Default({".flake8": "", "setup.cfg": r"^\[flake8\]", "tox.ini": r"^\[flake8\]"}, _flake8),
    _Default(
        {"mypy.ini": "", ".mypy.ini": "", "pyproject.toml": r"^\s*\[+tool\.mypy[.\]]", "setup.cfg": r"^\[mypy\]"}, _mypy
    ),
    _Default({"pyrightconfig.json": "", "pyproject.toml": r"^\s*\[tool\.pyright\]"}, lambda _: "pyright"),
    _Default({"tsconfig.json": ""}, _tsc),
    _Default(
        {"eslint.config.*": "", ".eslintrc*": "", "package.json": '"eslintConfig"'},
        # Without a package, this is a subfolder's exception to the rules above it.
        lambda folder: "eslint ." if folder.has("package.json") else None,
    ),
    _Default({"biome.json": "", "biome.jsonc": ""}, lambda _: "biome lint .", covers_nested=True),
    _Default({"go.mod": ""}, lambda _: "go vet ./..."),
    _Default(
        {
            "clippy.toml": "",
            ".clippy.toml": "",
            "Cargo.toml": r"^\[(workspace\.)?lints\.clippy\]",
            "src/lib.rs": r"^#!\[[^\]]*clippy::",
            "src/main.rs": r"^#!\[[^\]]*clippy::",
        },
        lambda folder: "cargo clippy --workspace --all-targets" if folder.has("Cargo.toml") else None,
        covers_nested=True,
    ),
)


def detect_linters(folder: Folder) -> list[DetectedProgram]:
    """Return the default command of each linter that a folder is configured for."""
    detected = []
    for default in _DEFAULTS:
        if not default.is_configured(folder):
            continue
        if default.covers_nested and any(map(default.is_configured, folder.and_parents[1:])):
            continue
        if (command := default.command(folder)) and (check := as_check(command.split(), folder)):
            detected.append(check)
    return detected


def has_settings(name: str, folder: Folder) -> bool:
    """Tell whether this folder, or one above it, has settings for the tool of this name."""
    program = name.split()[0]
    for place in folder.and_parents:
        if any(map(place.has, (f".{program}rc*", f".{program}.*", f"{program}.config.*"))):
            return True
        if any(found.name.split()[0] == program for found in detect_linters(place)):
            return True
    return False
