"""Lists the linters and type checkers in one table, and finds those that a folder is configured for."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from verifier.runners.commands import tool_of
from verifier.runners.detection.folders import MAKEFILES, Folder
from verifier.runners.detection.model import DetectedProgram

_SCRIPT_RUNNERS = {"npm", "pnpm", "yarn", "bun", "make", "just", "hatch", "pdm"}
_SCRIPTS = ("lint", "typecheck", "type-check", "check-types", "test:types", "types", "tsc", "lint:js", "lint:types")
_MYPY_OPTION = re.compile(r"--(strict|pretty|(show|ignore|check|disallow|warn|explicit|namespace)-[\w-]+)")
# Options that rewrite files, never end, or change what is printed. True if a value follows.
_UNWANTED_OPTIONS = {
    "--fix": False,
    "--fix-dry-run": False,
    "--fix-type": True,
    "--watch": False,
    "-w": False,
    "--format": True,
    "-f": True,
    "--output-file": True,
    "-o": True,
}


@dataclass(frozen=True, slots=True)
class _LinterRow:
    name: str
    language: str
    configured_by: dict[str, str]
    """These are globs of files, each with a pattern that the file must hold."""
    command: Callable[[Folder], list[str] | None]
    """This returns None if there turns out to be nothing to check."""
    probe: tuple[str, ...] = ("--version",)
    covers_nested: bool = False
    """If this is set, a run also checks the folders below that have settings of their own."""
    read_only: tuple[str, ...] = ()
    """A command with these words writes only caches, so it may run in the workspace, where those are warm."""
    overrules: tuple[str, ...] = ()
    """These options follow those words, to overrule what a project's settings may ask for."""


def _mypy(folder: Folder) -> list[str]:
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        if folder.has(name, r"^\[(tool\.)?mypy\].*\n((?!\[).*\n)*?\s*(files|packages|modules)\s*[=:]"):
            return ["mypy"]
    if arguments := _mypy_as_scripted(folder):
        return ["mypy", *arguments]
    return ["mypy", "src" if folder.has("src/**/*.py") else "."]


def _mypy_as_scripted(folder: Folder) -> list[str]:
    """Return the arguments that the project gives mypy. On other files it may be stricter, or stop."""
    workflows = folder.glob(".github/workflows/*.y*ml")
    for name in (*MAKEFILES, "justfile", "tox.ini", *workflows):
        for line in re.findall(r"^[^#\n]*?(?:^|[\s/@])mypy +([^#\n]+)", folder.text(name), re.MULTILINE):
            words = _plain_words(line)
            paths = [word for word in words if not word.startswith("-")]
            are_paths = all(folder.holds(path) and not path.startswith("/") for path in paths)
            # Any other option may take the next word for its value.
            if paths and are_paths and all(word in paths or _MYPY_OPTION.fullmatch(word) for word in words):
                return words
    return []


def _flake8(folder: Folder) -> list[str]:
    # The option would replace the project's own list.
    if any(folder.has(name, r"^extend[-_]exclude") for name in (".flake8", "setup.cfg", "tox.ini")):
        return ["flake8"]
    return ["flake8", "--extend-exclude=.venv,venv,node_modules"]


def _tsc(folder: Folder) -> list[str] | None:
    if not folder.has("package.json"):
        return None
    # tsc itself cannot read .vue files.
    program = "vue-tsc" if folder.has("package.json", '"vue-tsc"') else "tsc"
    if (arguments := _script_arguments(folder, program)) is not None:
        return [program, *arguments]
    if folder.has("tsconfig.json", r'^[^/\n]*"references"\s*:\s*\[\s*[^\s\]]'):
        return [program, "--build"]
    is_workspace = folder.has("pnpm-workspace.yaml") or folder.has("package.json", '"workspaces"')
    if is_workspace and not folder.has("tsconfig.json", '"(include|files)"'):
        return None  # only settings for the packages to extend
    return [program, "--noEmit"]


def _eslint(folder: Folder) -> list[str] | None:
    # Without a package, this is a subfolder's exception to the rules above it.
    if not folder.has("package.json"):
        return None
    return ["eslint", *(_script_arguments(folder, "eslint") or ["."])]


_LINTERS = (
    _LinterRow(
        "ruff",
        "python",
        {"ruff.toml": "", ".ruff.toml": "", "pyproject.toml": r"^\s*\[tool\.ruff[.\]]"},
        lambda _: ["ruff", "check", "."],
        read_only=("ruff", "check"),
        overrules=("--no-fix", "--no-fix-only"),
        covers_nested=True,
    ),
    _LinterRow(
        "flake8",
        "python",
        {".flake8": "", "setup.cfg": r"^\[flake8\]", "tox.ini": r"^\[flake8\]"},
        _flake8,
        read_only=("flake8",),
    ),
    _LinterRow(
        "mypy",
        "python",
        {"mypy.ini": "", ".mypy.ini": "", "pyproject.toml": r"^\s*\[+tool\.mypy[.\]]", "setup.cfg": r"^\[mypy\]"},
        _mypy,
        read_only=("mypy",),
        overrules=("--no-pretty",),
    ),
    _LinterRow(
        "pyright",
        "python",
        {"pyrightconfig.json": "", "pyproject.toml": r"^\s*\[tool\.pyright\]"},
        lambda _: ["pyright"],
        read_only=("pyright",),
    ),
    _LinterRow("pylint", "python", {}, lambda _: None, read_only=("pylint",)),
    _LinterRow("tsc", "node", {"tsconfig.json": ""}, _tsc),
    _LinterRow(
        "eslint",
        "node",
        {"eslint.config.*": "", ".eslintrc*": "", "package.json": '"eslintConfig"'},
        _eslint,
        read_only=("eslint",),
    ),
    _LinterRow(
        "biome",
        "node",
        {"biome.json": "", "biome.jsonc": ""},
        lambda _: ["biome", "lint", "--max-diagnostics=none", "."],
        covers_nested=True,
    ),
    _LinterRow(
        "go vet", "go", {"go.mod": ""}, lambda _: ["go", "vet", "./..."], probe=("version",), read_only=("vet",)
    ),
    _LinterRow(
        "clippy",
        "rust",
        {
            "clippy.toml": "",
            ".clippy.toml": "",
            "Cargo.toml": r"^\[(workspace\.)?lints\.clippy\]",
            "src/lib.rs": r"^#!\[[^\]]*clippy::",
            "src/main.rs": r"^#!\[[^\]]*clippy::",
            ".github/workflows/*": r"\bcargo (\+\S+ )?clippy\b",
        },
        lambda folder: ["cargo", "clippy", "--workspace", "--all-targets"] if folder.has("Cargo.toml") else None,
        probe=("clippy", "--version"),
        covers_nested=True,
        read_only=("clippy",),
    ),
)


def as_read_only(argv: Sequence[str]) -> list[str] | None:
    """Return the command in a form that writes only caches, or None if it may write anything."""
    names = [os.path.basename(word) for word in argv]
    tool = tool_of(argv)
    # A script that is named after a tool may do anything.
    if not tool or names[0] in _SCRIPT_RUNNERS:
        return None
    start = names.index(tool)
    for row in _LINTERS:
        end = start + len(row.read_only)
        if row.read_only and tuple(names[start:end]) == row.read_only:
            added = [option for option in row.overrules if option not in argv]
            return [*argv[:end], *added, *argv[end:]]
    return None


def detect_linters(folder: Folder) -> list[DetectedProgram]:
    """Return the linters that a folder is configured for. Raises ConfigError for a file that cannot be read."""
    detected = []
    for row in _LINTERS:
        if not _is_configured(row, folder):
            continue
        if row.covers_nested and any(_is_configured(row, parent) for parent in folder.and_parents[1:]):
            continue
        if not (command := row.command(folder)):
            continue
        detected.append(DetectedProgram(row.name, command, folder.name))
    return detected


def _is_configured(row: _LinterRow, folder: Folder) -> bool:
    return any(folder.has(glob, pattern) for glob, pattern in row.configured_by.items())


def _script_arguments(folder: Folder, program: str) -> list[str] | None:
    """Return what a script of package.json gives the program, if it is a plain command there."""
    for name in _SCRIPTS:
        for command in re.split(r"&&|;", str(folder.package_section("scripts").get(name, ""))):
            words = _plain_words(command)
            if words[:1] == ["cd"]:
                break
            if words[:1] == [program]:
                return _without_unwanted(words[1:])
    return None


def _plain_words(command: str) -> list[str]:
    """Split a command, or return nothing if only a shell could run it."""
    if re.search(r"[$`|<>&]", command):
        return []
    try:
        return shlex.split(command.strip().removeprefix("npx "))
    except ValueError:
        return []


def _without_unwanted(arguments: list[str]) -> list[str]:
    kept = []
    words = iter(arguments)
    for word in words:
        if word.partition("=")[0] not in _UNWANTED_OPTIONS:
            kept.append(word)
        elif _UNWANTED_OPTIONS.get(word):
            next(words, None)
    return kept
