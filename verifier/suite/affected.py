"""Finds which parts of a repository a change may break. In doubt, a part is affected."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_prose
from verifier.execution.model import Program
from verifier.runners.registry import MANIFESTS, SETTINGS
from verifier.suite.prose import ChangedProse, owner_of
from verifier.suite.selection import may_load
from verifier.workspace import Workspace
from verifier.workspace.capture import SYMLINK

_DECLARED_NAME = re.compile(r"""(?:\bname["']?\s*[:=]\s*["']?|^module\s+|<artifactId>)([\w@./-]+)""", re.MULTILINE)
_NO_PACKAGE = {"test", "tests", "setup", "manage", "__init__", "__main__"}


class AffectedParts:
    """Parts are folders. Their dependencies are read from the work as handed in, so an edited manifest counts."""

    def __init__(self, workspace: Workspace, tree: str, parts: Collection[str], changed: Collection[str]) -> None:
        self._workspace, self._tree = workspace, tree
        self._parts = {os.path.normpath(part) for part in parts}
        self._prose = ChangedProse(workspace, tree, changed, self._parts)
        self._other_changes = [path for path in changed if not is_prose(path)]

    def include(self, program: Program) -> bool:
        part = os.path.normpath(program.cwd)
        # The usual change to code needs no search for what reads the prose beside it.
        if part in map(self._owner, self._other_changes):
            return True
        if any(_is_in(path, part) for path in self._prose.paths) and self._prose.is_read_by(program):
            return True
        if part in self._changed_and_dependents:
            return True
        for path in self._changed:
            owner = self._owner(path)
            # A file outside every part is shared data, a schema or a setting.
            if owner is None or ((_is_in(part, owner) or _is_in(owner, part)) and may_load(program, path)):
                return True
        return False

    @cached_property
    def _changed(self) -> list[str]:
        """Return the changed paths. Prose counts as a change to the files that read it."""
        readers = sorted(self._prose.readers)
        read = [path for path in self._prose.paths if readers and self._owner(path)]
        return [*self._other_changes, *readers, *read]

    def _owner(self, path: str) -> str | None:
        return owner_of(path, self._parts)

    @cached_property
    def _changed_and_dependents(self) -> set[str]:
        new = {owner for path in self._changed if (owner := self._owner(path))}
        found = new | self._with_links() if self._changed else set()
        while new and found != self._parts:
            new = self._mentioning({name for part in new for name in self._names(part)}) - found
            found |= new
        return found

    def _with_links(self) -> set[str]:
        """Return the parts that hold a link, which may lead into any other part."""
        links = [path for path, (mode, _) in self._prose.entries.items() if mode == SYMLINK and not is_prose(path)]
        return {owner for path in links if (owner := self._owner(path))}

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
        for path in (*self._prose.entries, *self._changed):
            match = module.fullmatch(path)
            if match and match[1] not in _NO_PACKAGE and not SETTINGS.search(path):
                yield from (f"import {match[1]}", f"from {match[1]}")

    def _mentioning(self, names: set[str]) -> set[str]:
        paths = self._workspace.files_naming(self._tree, names)
        return {owner for path in paths if not is_prose(path) and (owner := self._owner(path))}


def _is_in(folder: str, other: str) -> bool:
    return PurePosixPath(folder).is_relative_to(other)
