"""Lists the folders of a project that may be parts of it, and answers questions about each."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import filter as matching
from functools import cached_property
from pathlib import Path

from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.workspace.folders import is_environment

MAX_DEPTH = 6
MAKEFILES = ("Makefile", "makefile", "GNUmakefile")

_PROBE_SECONDS = 20
_NOT_THE_PROJECTS = {"node_modules", "site-packages", "target", "third_party", "vendor", "venv", "__pycache__"}
_SAMPLES = re.compile(r"examples?|samples?|templates?|(__)?fixtures?(__)?|test-?data|.*\{\{.*")
_TESTS = {"test", "tests", "__tests__", "testing", "doc", "docs"}
_PROGRAM_FOLDERS = {"python": (".venv/bin", "venv/bin", "env/bin"), "node": ("node_modules/.bin",)}


@dataclass(eq=False)
class Folder:
    path: Path
    files: list[str]
    parent: "Folder | None" = None
    children: list["Folder"] = field(default_factory=list)

    @cached_property
    def and_parents(self) -> list["Folder"]:
        """Return this folder and those above it, nearest first."""
        return [self, *self.parent.and_parents] if self.parent else [self]

    @property
    def name(self) -> str:
        """Return its path from the top of the project."""
        return self.path.relative_to(self.and_parents[-1].path).as_posix()

    @property
    def may_be_a_part(self) -> bool:
        """Tell whether it is outside tests and samples, where a manifest is only data."""
        names = Path(self.name).parts
        return not any(name in _TESTS or _SAMPLES.fullmatch(name) for name in names)

    def and_below(self) -> Iterator["Folder"]:
        yield self
        for child in self.children:
            yield from child.and_below()

    def has(self, glob: str, pattern: str = "") -> bool:
        """Tell whether it has a file of that name, with a line that matches."""
        if "/" in glob:
            names = [str(file) for file in self.path.glob(glob) if file.is_file()]
        else:
            names = matching(self.files, glob)
        return any(not pattern or re.search(pattern, self.text(name), re.MULTILINE) for name in names)

    def text(self, name: str) -> str:
        try:
            return (self.path / name).read_text(encoding="utf-8-sig", errors="replace")
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise ConfigError(f"{self.path / name}: {error.strerror}") from None

    def package_section(self, key: str) -> Json:
        """Return an object in its package.json."""
        section = self._package.get(key) if isinstance(self._package, dict) else None
        return section if isinstance(section, dict) else {}

    @cached_property
    def _package(self) -> object:
        try:
            return json.loads(self.text("package.json") or "{}")
        except ValueError as error:
            raise ConfigError(f"{self.path / 'package.json'}: {error}") from None

    def installed(self, language: str, program: str) -> Iterator[str]:
        """Yield the program's paths in the project's own environments, nearest first."""
        for folder in self.and_parents:
            for place in _PROGRAM_FOLDERS.get(language, ()):
                if (folder.path / place / program).is_file():
                    yield os.path.relpath(folder.path / place / program, self.path)

    def can_run(self, command: list[str]) -> bool:
        try:
            subprocess.run(command, cwd=self.path, input=b"", capture_output=True, timeout=_PROBE_SECONDS, check=True)
        except (OSError, subprocess.SubprocessError):
            return False
        return True


def find_folders(project: Path) -> list[Folder]:
    """Return the folders that may be parts, each before those inside it. The first is the project."""
    project = project.resolve()
    ignored = _ignored_folders(project)
    found: dict[Path, Folder] = {}
    for name, subfolders, files in os.walk(project):
        path = Path(name)
        folder = found[path] = Folder(path, files, found.get(path.parent) if path != project else None)
        if folder.parent:
            folder.parent.children.append(folder)
        if len(folder.and_parents) > MAX_DEPTH:
            subfolders.clear()
        subfolders[:] = [child for child in sorted(subfolders) if path / child not in ignored and _is_own(path / child)]
    return [folder for folder in found.values() if folder.may_be_a_part]


def _is_own(folder: Path) -> bool:
    is_foreign = folder.name in _NOT_THE_PROJECTS or is_environment(folder) or (folder / ".git").exists()
    return not is_foreign and not folder.name.startswith(".")


def _ignored_folders(project: Path) -> set[Path]:
    command = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    with suppress(OSError):
        listing = subprocess.run(command, cwd=project, capture_output=True, check=False).stdout
        return {project / name for name in os.fsdecode(listing).split("\0") if name.endswith("/")}
    return set()
