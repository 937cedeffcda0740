"""Lists the folders of a snapshot that may be parts of a project, and answers questions about each.

Nothing here looks at the machine, so one snapshot gives the same answers everywhere.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import filter as matching
from functools import cached_property
from pathlib import PurePosixPath

from verifier.analysis.globs import path_matcher
from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.workspace import Workspace
from verifier.workspace.capture import GITLINK, SYMLINK

MAX_DEPTH = 6
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")

_EXECUTABLE = "100755"
_NOT_THE_PROJECTS = {"node_modules", "site-packages", "target", "third_party", "vendor", "venv", "__pycache__"}
_SAMPLES = re.compile(r"bench(es|marks?)?|examples?|samples?|templates?|(__)?fixtures?(__)?|test-?data|.*\{\{.*")
_TESTS = {"test", "tests", "__tests__", "testing", "doc", "docs"}
_SUBMODULE = re.compile(r"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)


class ProjectFiles:
    """Gives the files of one snapshot, by their paths from the top of the project."""

    def __init__(self, workspace: Workspace, tree: str) -> None:
        self._workspace, self._tree = workspace, tree
        self.entries = {path: entry for path, entry in workspace.entries(tree).items() if entry[0] != GITLINK}
        """This has each file's mode and the id of its content."""
        self.texts: dict[str, str] = {}
        """This has the files that were read so far."""

    def load(self, paths: Iterable[str]) -> None:
        """Read many files at the cost of one."""
        wanted = [path for path in paths if path in self.entries and path not in self.texts]
        contents = self._workspace.read_many(self._tree, wanted)
        for path in wanted:
            self.texts[path] = contents.get(path, b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def text(self, path: str) -> str:
        """Return a file's text, or nothing if there is no such file. One link is followed."""
        self.load([path])
        if path in self.entries and self.entries[path][0] == SYMLINK:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), self.texts[path]))
            self.load([path])
        return self.texts.get(path, "")

    def is_executable(self, path: str) -> bool:
        return path in self.entries and self.entries[path][0] == _EXECUTABLE

    @cached_property
    def top(self) -> "Folder":
        return self._folders["."]

    def folder(self, name: str) -> "Folder | None":
        return self._folders.get(posixpath.normpath(name))

    @cached_property
    def parts(self) -> list["Folder"]:
        """Return the folders that may be parts, each before those inside it. The first is the project."""
        return [folder for folder in self.top.and_below() if folder.may_be_a_part]

    @cached_property
    def _folders(self) -> dict[str, "Folder"]:
        found = {".": Folder(self, ".")}
        submodules = set(_SUBMODULE.findall(self.text(".gitmodules")))

        def folder_at(name: str) -> Folder:
            if name not in found:
                parent = folder_at(posixpath.dirname(name) or ".")
                found[name] = Folder(self, name, parent)
                if name not in submodules and _is_own(name, self):
                    parent.children.append(found[name])
            return found[name]

        for path in sorted(self.entries):
            folder_at(posixpath.dirname(path) or ".").files.append(posixpath.basename(path))
        return found


@dataclass(eq=False)
class Folder:
    project: ProjectFiles
    name: str
    """This is its path from the top of the project."""
    parent: "Folder | None" = None
    files: list[str] = field(default_factory=list)
    children: list["Folder"] = field(default_factory=list)
    """Hidden folders, dependencies and submodules are left out."""

    @cached_property
    def and_parents(self) -> list["Folder"]:
        """Return this folder and those above it, nearest first."""
        return [self, *self.parent.and_parents] if self.parent else [self]

    @property
    def may_be_a_part(self) -> bool:
        """Tell whether it is outside tests, samples and benchmarks, where a manifest is not the product's."""
        names = PurePosixPath(self.name).parts
        return not any(name in _TESTS or _SAMPLES.fullmatch(name) for name in names)

    def and_below(self) -> Iterator["Folder"]:
        yield self
        for child in self.children:
            yield from child.and_below()

    def path(self, name: str) -> str:
        """Return the path, from the top of the project, of something that is named from this folder."""
        return posixpath.normpath(posixpath.join(self.name, name))

    def way_to(self, other: "Folder") -> str:
        return posixpath.relpath(f"/{other.name}", f"/{self.name}")

    def glob(self, glob: str) -> list[str]:
        """Return the files that match, named from this folder."""
        if "/" not in glob:
            return matching(self.files, glob)
        prefix = "" if self.parent is None else f"{self.name}/"
        names = (path.removeprefix(prefix) for path in self.project.entries if path.startswith(prefix))
        return sorted(filter(path_matcher([f"/{glob}"]), names))

    def has(self, glob: str, pattern: str = "") -> bool:
        """Tell whether it has a file of that name, with a line that matches."""
        return any(not pattern or re.search(pattern, self.text(name), re.MULTILINE) for name in self.glob(glob))

    def holds(self, name: str) -> bool:
        """Tell whether the snapshot has a file or a folder at this path, which may lead out of this folder."""
        return self.path(name) in self.project.entries or self.project.folder(self.path(name)) is not None

    def text(self, name: str) -> str:
        return self.project.text(self.path(name))

    def json(self, name: str) -> Json:
        """Return the object in a file, or an empty one. Raises ConfigError if the file is not JSON."""
        try:
            content = json.loads(self.text(name) or "{}")
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{self.path(name)}: {error}") from None
        return content if isinstance(content, dict) else {}

    @cached_property
    def package(self) -> Json:
        return self.json("package.json")

    def package_section(self, key: str) -> Json:
        """Return an object in its package.json."""
        section = self.package.get(key)
        return section if isinstance(section, dict) else {}


def _is_own(name: str, project: ProjectFiles) -> bool:
    base = posixpath.basename(name)
    is_foreign = base in _NOT_THE_PROJECTS or f"{name}/pyvenv.cfg" in project.entries
    return not is_foreign and not base.startswith(".") and name.count("/") < MAX_DEPTH
