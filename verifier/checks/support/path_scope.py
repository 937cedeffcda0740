"""Decides which files a check looks at."""

import os
from collections.abc import Callable
from functools import partial

from verifier.analysis.globs import compile_glob, glob_matches
from verifier.analysis.selectors import is_selector
from verifier.checks.context import Context
from verifier.model.changes import paths_of
from verifier.model.strict import as_list
from verifier.store.spelling import folded, ignores_case, relative


class PathScope:
    """Holds the globs and paths that select a check's files.

    A literal in the contract is a glob. What a selector takes from the report is the path of a file or folder.
    """

    def __init__(self, context: Context, source: str | list[str]) -> None:
        self._context = context
        self._rules: list[tuple[Callable[[str], bool], bool]] = []
        self.notes: list[str] = []
        """These notes warn of paths in the report that name nothing."""
        for item in as_list(source):
            if is_selector(item):
                self._add_paths(context.texts(item))
            else:
                self._add_glob(item)

    @property
    def is_empty(self) -> bool:
        return not self._rules

    def covers(self, path: str) -> bool:
        """Tell whether a path is in scope. The last glob or path that matches decides."""
        return next((include for matches, include in reversed(self._rules) if matches(path)), False)

    def _add_glob(self, text: str) -> None:
        if glob := compile_glob(text.removeprefix(str(self._context.root)) or "."):
            self._rules.append((partial(glob_matches, glob), glob["include"]))

    def _add_paths(self, claims: list[str]) -> None:
        if not claims:
            return
        root = self._context.workspace.root
        spell = folded if ignores_case(f"{root}/.") else str
        named: set[str] = set()
        for claim in claims:
            named.update(spell(path) for path in self._paths(claim))
        self._rules.append((lambda path: not named.isdisjoint(_with_folders(spell(path))), True))

    def _paths(self, claim: str) -> set[str]:
        """Return the claimed path, and its target if it is a link."""
        context = self._context
        root = context.workspace.root
        inside = relative(claim, root)
        if inside is not None:
            claim = f"./{inside}"
        path = context.inside(claim)
        if not os.path.lexists(f"{root}/{path}"):
            changed = paths_of(context.changes.all)
            if not any(path in _with_folders(other) for other in changed):
                self.notes.append(f"the report names {path}, which is not a file or folder")
        return {path, os.path.relpath(os.path.realpath(f"{root}/{path}"), root)}


def _with_folders(path: str) -> list[str]:
    names = path.split("/")
    return [".", *("/".join(names[: depth + 1]) for depth in range(len(names)))]
