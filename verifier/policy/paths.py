"""Decides which paths an agent may write."""

from __future__ import annotations

import os

from verifier.analysis.globs import glob_matches, name_matches
from verifier.model.record import Record
from verifier.store.spelling import folded, ignores_case, relative

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from verifier.model.policy import CompiledGlob, CompiledPolicy

MAX_PATH = 4096


class AgentScope(Record):
    """This says where an agent works."""

    workspace: str
    has_contract: Callable[[str], bool]
    """This tells whether an agent type that the agent may want to spawn has a contract."""
    protected: Sequence[str] = ()
    """The agent may never write these absolute files and folders. The last part may hold a `*`."""
    depth: int = 0
    """This is 0 for the main thread."""


class WritablePaths:
    def __init__(self, scope: AgentScope, policy: CompiledPolicy | None) -> None:
        self.scope = scope
        self.globs: list[str] | None = None
        self._compiled: list[CompiledGlob] = []
        if policy:
            self.globs = policy["write"]
            self._compiled = policy["write_globs"]
        self._resolved = {"/": "/"}

    def resolve(self, path: str, *, follows_link: bool = True) -> str:
        """Return the real path, looking at each folder only once: the protected paths share most of theirs."""
        if len(path) > MAX_PATH or path.count("/") > 100 or not path.isprintable():
            return os.path.realpath(path.encode(errors="replace").decode().replace("\0", "")[:MAX_PATH])
        if not follows_link or path not in self._resolved:
            folder, _, name = path.rpartition("/")
            entry = f"{self.resolve(folder or '/').rstrip('/')}/{name}"
            if name in ("", ".", ".."):
                entry = os.path.normpath(entry)
            if not follows_link:
                return entry
            self._resolved[path] = os.path.realpath(entry) if os.path.islink(entry) else entry
        return self._resolved[path]

    def inside(self, path: str) -> str | None:
        """Return a resolved path relative to the workspace, or None if it lies outside."""
        return relative(path, self.resolve(self.scope.workspace))

    def protection(self, path: str, *, whole_tree: bool = False, follows_link: bool = True) -> str | None:
        """Return why the path may never be written, if it is one of those by which agents are judged."""
        targets = {self.resolve(path, follows_link=False), self.resolve(path, follows_link=follows_link)}
        for entry in self.scope.protected:
            for guarded in {self.resolve(entry), self.resolve(entry, follows_link=False)}:
                if any(_touches(target, guarded, whole_tree=whole_tree) for target in targets):
                    return (
                        f"{self.shown(path)} is protected: a subagent may not change contracts, verdicts, "
                        "verifier's state or the hook settings. If it needs changing, say so in your report."
                    )
        return None

    def permits(self, path: str) -> bool:
        """Tell whether the `write` globs cover a resolved path. A folder is covered if all that it could hold is."""
        if self.globs is None:
            return True
        # No glob names this file, so only one that covers the whole folder matches it.
        probe = f"{path}/\0" if os.path.isdir(path) else path
        inside, ignore_case = self.inside(probe), ignores_case(probe)
        for glob in reversed(self._compiled):
            spelled = None
            if glob["base"] == "workspace":
                spelled = inside
            elif inside is None:
                spelled = self._spelled_for(glob, probe)
            if spelled is not None and glob_matches(glob, spelled, ignore_case=ignore_case):
                return glob["include"]
        return False

    def _spelled_for(self, glob: CompiledGlob, path: str) -> str | None:
        """Return a resolved path as a glob outside the workspace would name it: on macOS, /tmp is a link."""
        base = ""
        if glob["base"] == "home":
            base = os.path.expanduser("~").rstrip("/")
        fixed = glob.get("fixed", "")
        rest = relative(path, self.resolve(f"{base}/{fixed}"))
        if rest is None:
            return None
        return f"{fixed}/{rest}".strip("/")

    def not_permitted(self, path: str) -> str:
        allowed = f"only {', '.join(self.globs)}" if self.globs else "nothing"
        return f"{self.shown(path)} may not be written: this agent may write {allowed}."

    def shown(self, path: str) -> str:
        path = self.resolve(path, follows_link=False)
        return (self.inside(path) or path)[:200]

    def redirected(self, path: str, folder: str) -> str:
        resolved, home = self.resolve(path), self.resolve(f"{self.scope.workspace}/{folder}")
        if resolved.startswith(f"{home}/"):
            return path
        return f"{home}/{self.inside(resolved) or resolved.lstrip('/')}"


def _touches(target: str, guarded: str, *, whole_tree: bool) -> bool:
    folder, _, name = guarded.rpartition("/")
    # One comparison rules out nearly every pair, before the disk is asked anything.
    one, other = folded(target.rstrip("/") + "/"), folded(folder + "/")
    if not (one.startswith(other) or other.startswith(one)):
        return False
    if whole_tree and relative(guarded, target):
        if "*" in name:
            return os.path.exists(folder)
        return os.path.exists(guarded)
    if "*" not in name:
        return relative(target, guarded) is not None
    entry = relative(target, folder or "/")
    if not entry or "/" in entry:
        return False
    return name_matches(name, entry) or (name_matches(folded(name), folded(entry)) and ignores_case(target))
