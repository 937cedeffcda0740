"""Recognising the linters and type checkers that a folder is configured for, and the commands that run them."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from verifier.errors import ConfigError

_PROBE_SECONDS = 20
_INSTALLED_IN = {"python": (".venv/bin", "venv/bin"), "node": ("node_modules/.bin",)}
_SCRIPTS = ("lint", "typecheck", "type-check", "check-types", "test:types", "types", "tsc", "lint:js", "lint:types")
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
class DetectedLinter:
    name: str
    language: str
    run: list[str]
    """To be run in the folder."""
    missing: str | None = None
    """Why it cannot run."""


@dataclass(frozen=True, slots=True)
class _LintedFolder:
    project: Path
    path: Path

    @property
    def and_parents(self) -> list[Path]:
        return [folder for folder in (self.path, *self.path.parents) if folder.is_relative_to(self.project)]

    def has(self, glob: str, pattern: str = "") -> bool:
        """Whether a file of that name has a line that matches."""
        return any(re.search(pattern, _text(file), re.MULTILINE) for file in self.path.glob(glob) if file.is_file())

    def installed(self, language: str, program: str) -> Iterator[str]:
        """Its paths in the project's own environments, nearest first."""
        for folder in self.and_parents:
            for place in _INSTALLED_IN.get(language, ()):
                if (folder / place / program).is_file():
                    yield os.path.relpath(folder / place / program, self.path)

    def script_arguments(self, program: str) -> list[str] | None:
        """What a script of package.json gives the program, if it is a plain command there."""
        manifest = self.path / "package.json"
        try:
            package = json.loads(_text(manifest) or "{}")
        except ValueError as error:
            raise ConfigError(f"{manifest}: {error}") from None
        scripts = package.get("scripts") if isinstance(package, dict) else None
        if not isinstance(scripts, dict):
            return None
        for name in _SCRIPTS:
            for command in re.split(r"&&|;", str(scripts.get(name, ""))):
                words = _plain_words(command)
                if words[:1] == ["cd"]:
                    break
                if words[:1] == [program]:
                    return _without_unwanted(words[1:])
        return None


@dataclass(frozen=True, slots=True)
class _LinterRow:
    name: str
    language: str
    configured_by: dict[str, str]
    """Globs of files, each with a pattern that the file must hold."""
    command: Callable[[_LintedFolder], list[str] | None]
    """None if there turns out to be nothing to check."""
    probe: tuple[str, ...] = ("--version",)


def _mypy(folder: _LintedFolder) -> list[str]:
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        if folder.has(name, r"^\[(tool\.)?mypy\].*\n((?!\[).*\n)*?\s*(files|packages|modules)\s*[=:]"):
            return ["mypy"]
    return ["mypy", "src" if any(folder.path.glob("src/**/*.py")) else "."]


def _flake8(folder: _LintedFolder) -> list[str]:
    # The option would replace the project's own list.
    if any(folder.has(name, r"^extend[-_]exclude") for name in (".flake8", "setup.cfg", "tox.ini")):
        return ["flake8"]
    return ["flake8", "--extend-exclude=.venv,venv,node_modules"]


def _pyright(folder: _LintedFolder) -> list[str]:
    # Otherwise it looks for packages in whichever Python is on the PATH.
    python = next(folder.installed("python", "python"), None)
    return ["pyright", "--pythonpath", python] if python else ["pyright"]


def _tsc(folder: _LintedFolder) -> list[str] | None:
    # tsc itself cannot read .vue files.
    program = "vue-tsc" if folder.has("package.json", '"vue-tsc"') else "tsc"
    if (arguments := folder.script_arguments(program)) is not None:
        return [program, *arguments]
    if folder.has("tsconfig.json", r'^[^/\n]*"references"\s*:\s*\[\s*[^\s\]]'):
        return [program, "--build"]
    is_workspace = folder.has("pnpm-workspace.yaml") or folder.has("package.json", '"workspaces"')
    if is_workspace and not folder.has("tsconfig.json", '"(include|files)"'):
        return None  # only settings for the packages to extend
    return [program, "--noEmit"]


def _eslint(folder: _LintedFolder) -> list[str]:
    return ["eslint", *(folder.script_arguments("eslint") or ["."])]


_LINTERS = (
    _LinterRow(
        "ruff",
        "python",
        {"ruff.toml": "", ".ruff.toml": "", "pyproject.toml": r"^\s*\[tool\.ruff[.\]]"},
        lambda _: ["ruff", "check", "."],
    ),
    _LinterRow(
        "flake8",
        "python",
        {".flake8": "", "setup.cfg": r"^\[flake8\]", "tox.ini": r"^\[flake8\]"},
        _flake8,
    ),
    _LinterRow(
        "mypy",
        "python",
        {"mypy.ini": "", ".mypy.ini": "", "pyproject.toml": r"^\s*\[+tool\.mypy[.\]]", "setup.cfg": r"^\[mypy\]"},
        _mypy,
    ),
    _LinterRow("pyright", "python", {"pyrightconfig.json": "", "pyproject.toml": r"^\s*\[tool\.pyright\]"}, _pyright),
    _LinterRow("tsc", "node", {"tsconfig.json": ""}, _tsc),
    _LinterRow("eslint", "node", {"eslint.config.*": "", ".eslintrc*": "", "package.json": '"eslintConfig"'}, _eslint),
    _LinterRow("go vet", "go", {"go.mod": ""}, lambda _: ["go", "vet", "./..."], probe=("version",)),
    _LinterRow(
        "clippy",
        "rust",
        {
            "clippy.toml": "",
            ".clippy.toml": "",
            "Cargo.toml": r"^\[(workspace\.)?lints\.clippy\]",
            "src/lib.rs": r"^#!\[.*clippy::",
            "src/main.rs": r"^#!\[.*clippy::",
            ".github/workflows/*": r"\bcargo (\+\S+ )?clippy\b",
        },
        lambda folder: ["cargo", "clippy", "--workspace", "--all-targets"] if folder.has("Cargo.toml") else None,
        probe=("clippy", "--version"),
    ),
)


def detect_linters(project: Path, folder: str) -> list[DetectedLinter]:
    """What is configured in that folder of the project. Raises ConfigError for a file that cannot be read."""
    project = project.resolve()
    place = _LintedFolder(project, Path(os.path.normpath(project / folder)))
    detected = []
    for row in _LINTERS:
        if not any(place.has(glob, pattern) for glob, pattern in row.configured_by.items()):
            continue
        if not (command := row.command(place)):
            continue
        if launcher := next(_launchers(place, row, command[0]), None):
            detected.append(DetectedLinter(row.name, row.language, [*launcher, *command[1:]]))
        else:
            detected.append(DetectedLinter(row.name, row.language, command, f"{row.name} is not installed"))
    return detected


def _launchers(folder: _LintedFolder, row: _LinterRow, program: str) -> Iterator[list[str]]:
    """The ways to start the program, best first."""
    # pyright is also an npm package.
    for path in (*folder.installed(row.language, program), *folder.installed("node", program)):
        if _starts(folder, [path, *row.probe]):
            yield [path]
    # These two are not tried, because they would create an environment.
    for manager, options in (("uv", ["--frozen"]), ("poetry", [])):
        locks = (_text(parent / f"{manager}.lock") for parent in folder.and_parents)
        if row.language == "python" and shutil.which(manager) and any(f'name = "{program}"' in lock for lock in locks):
            yield [manager, "run", *options, program]
    has_plug_n_play = row.language == "node" and any((parent / ".pnp.cjs").exists() for parent in folder.and_parents)
    if has_plug_n_play and _starts(folder, ["yarn", program, *row.probe]):
        yield ["yarn", program]
    if _starts(folder, [program, *row.probe]):
        yield [program]


def _starts(folder: _LintedFolder, command: list[str]) -> bool:
    try:
        subprocess.run(command, cwd=folder.path, input=b"", capture_output=True, timeout=_PROBE_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def _plain_words(command: str) -> list[str]:
    """Empty if only a shell could run it."""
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


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(f"{file}: {error.strerror}") from None
