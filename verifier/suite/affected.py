"""Finds which parts of a repository a change may break. In doubt, a part is affected."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from verifier.analysis.globs import path_matcher
from verifier.analysis.syntax.layout import is_code
from verifier.execution.model import Program
from verifier.runners.registry import MANIFESTS, SETTINGS
from verifier.suite.selection import may_load
from verifier.workspace import Workspace

_SYMLINK = "120000"
is_prose = path_matcher(["*.md", "*.rst", "LICENSE*", "CODEOWNERS"])
_is_about_project = path_matcher(["README*", "CHANGE*", "HISTORY*", "LICENSE*", "CONTRIBUTING*"])
_DECLARED_NAME = re.compile(r"""(?:\bname["']?\s*[:=]\s*["']?|^module\s+|<artifactId>)([\w@./-]+)""", re.MULTILINE)
_DOCUMENTS = {"", "doc", "docs", ".github"}
_NO_PACKAGE = {"test", "tests", "setup", "manage", "__init__", "__main__"}


class AffectedParts:
    """Parts are folders. Their dependencies are read from the work as handed in, so an edited manifest counts."""

    def __init__(self, workspace: Workspace, tree: str, parts: Collection[str], changed: Collection[str]) -> None:
        self._workspace, self._tree, self._changed = workspace, tree, changed
        self._parts = {os.path.normpath(part) for part in parts}

    def include(self, program: Program) -> bool:
        part = os.path.normpath(program.cwd)
        if part in self._changed_and_dependents:
            return True
        for path in self._changed:
            owner = self._owner(path)
            if owner is None:
                # Shared data, schemas and settings.
                if not is_prose(path):
                    return True
            elif (_is_in(part, owner) or _is_in(owner, part)) and may_load(program, path) and not is_prose(path):
                return True
        return False

    def _owner(self, path: str) -> str | None:
        return next((folder for folder in map(str, PurePosixPath(path).parents) if folder in self._parts), None)

    @cached_property
    def _changed_and_dependents(self) -> set[str]:
        found = {owner for path in self._changed if (owner := self._owner(path))}
        if any(not is_prose(path) for path in self._changed):
            found |= self._with_links()
        new = {owner for path in self._changed if (owner := self._owner(path)) and not is_prose(path)}
        new |= self._reading_changed_prose()
        found |= new
        while new and found != self._parts:
            new = self._mentioning({name for part in new for name in self._names(part)}) - found
            found |= new
        return found

    def _reading_changed_prose(self) -> set[str]:
        """Return the parts whose code may read a changed prompt or page, by its name or from its folder."""
        files = [PurePosixPath(path) for path in self._changed if is_prose(path) and not _is_about_project(path)]
        folders = {file.parent.name for file in files if str(file.parent) not in self._parts} - _DOCUMENTS
        return self._mentioning({file.name for file in files} | folders, is_code)

    def _with_links(self) -> set[str]:
        """Return the parts that hold a link, which may lead into any other part."""
        links = [path for path, (mode, _) in self._entries.items() if mode == _SYMLINK and not is_prose(path)]
        return {owner for path in links if (owner := self._owner(path))}

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        return self._workspace.entries(self._tree)

    def _names(self, part: str) -> Iterator[str]:
        """Yield what another part would call this one: its folder, its package, or one of its Python modules."""
        if part != ".":
            yield os.path.basename(part)
        manifests = [os.path.normpath(f"{part}/{name}") for name in MANIFESTS]
        for content in self._workspace.read_many(self._tree, manifests).values():
            for name in _DECLARED_NAME.findall(content.decode(errors="replace")):
                yield from (name, name.replace("-", "_"))
        prefix = "" if part == "." else re.escape(f"{part}/")
        module = re.compile(rf"{prefix}(?:src/)?(\w+)(?:/__init__)?\.py")
        for path in (*self._entries, *self._changed):
            match = module.fullmatch(path)
            if match and match[1] not in _NO_PACKAGE and not SETTINGS.search(path):
                yield from (f"import {match[1]}", f"from {match[1]}")

    def _mentioning(self, names: set[str], counts: Callable[[str], bool] = lambda path: not is_prose(path)) -> set[str]:
        if not names:
            return set()
        patterns = [word for name in sorted(names) for word in ("-e", name)]
        listing = self._workspace.git("grep", "-l", "-z", "-I", "-w", "-F", *patterns, self._tree, check=False)
        paths = [line.partition(":")[2] for line in os.fsdecode(listing).split("\0") if line]
        return {owner for path in paths if counts(path) and (owner := self._owner(path))}


def _is_in(folder: str, other: str) -> bool:
    return PurePosixPath(folder).is_relative_to(other)
