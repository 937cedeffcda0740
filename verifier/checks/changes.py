"""Holds the `changes` check."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import ClassVar, Literal

from pydantic import field_validator

from verifier.analysis.attribution.outputs import is_lock_file
from verifier.analysis.attribution.shared_files import differ_only_in_layout
from verifier.analysis.globs import path_matcher
from verifier.analysis.selectors import BadClaim, Values
from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.checks.support.own_work import OTHERS_CHANGED
from verifier.errors import ConfigError
from verifier.model.changes import Change, paths_of
from verifier.model.strict import as_list
from verifier.workspace import locate


class ChangesCheck(Check):
    """The files that really changed are compared with those that you list, and with where you may write."""

    needs_start: ClassVar[bool] = True

    type: Literal["changes"]
    claimed: Values | None = None
    """Each of these paths must have changed, and each change of the agent's must be among them."""
    within: Values | None = None
    """Globs. The agent may change nothing else."""
    never: Values | None = None
    """Globs. The agent may change none of these."""

    @field_validator("within", "never")
    @classmethod
    def _are_globs(cls, globs: str | list[str] | None) -> str | list[str] | None:
        try:
            path_matcher(as_list(globs))
        except ConfigError as error:
            raise ValueError(str(error)) from None
        return globs

    @property
    def file_claims(self) -> object:
        return self.claimed

    def evaluate(self, context: Context) -> Finding:
        changes, facts = context.changes, ChangeFacts(context)
        claimed: set[str] = set()
        problems: list[str] = []
        warnings: list[str] = []
        elsewhere = [ChangeFacts(other) for other in context.other_trees]
        if self.claimed is not None:
            for claim in context.texts(self.claimed):
                try:
                    claimed |= facts.changed_paths(claim)
                except BadClaim as error:
                    if not any(other.bears_out(claim) for other in elsewhere):
                        problems.append(str(error))
            owed = set(context.changed_for_task) - claimed - changes.generated
            if missing := [change for change in changes.own if change.path in owed]:
                named = listed(map(_described, missing), ", ")
                problems.append(f"changed but not in the report: {named}. List each, or undo it if it was not meant")

        own, doubtful = paths_of(changes.own), paths_of(changes.unclear)
        unmentioned = set(doubtful) - claimed
        if self.within is not None:
            globs = context.texts(self.within)
            allowed, scope = path_matcher(globs), listed(globs, ", ") or "nothing"
            ruled_out = path_matcher(glob[1:] for glob in globs if glob.startswith("!"))
            chosen = [path for path in own if ruled_out(path) or not facts.is_spared(path, is_read_only=not globs)]
            what = f"undo the changes outside what may be changed ({scope})"
            problems += _naming(what, chosen, lambda p: not allowed(p))
            warnings += _naming(f"may have changed files outside {scope}", doubtful, lambda p: not allowed(p))
            unmentioned = set(filter(allowed, unmentioned))
            warnings += _naming(f"wrote ignored files outside {scope}", facts.unrecorded, lambda p: not allowed(p))
        if self.never is not None:
            globs = context.texts(self.never)
            is_forbidden = path_matcher(globs)
            what = f"undo the changes to what must never be changed ({listed(globs, ', ')})"
            problems += _naming(what, own + facts.unrecorded, is_forbidden)
            warnings += _naming("may have changed what must never be changed", doubtful, is_forbidden)
            unmentioned -= {path for path in doubtful if is_forbidden(path)}
        if problems:
            problems += _naming("keep the later edits that someone else made to", sorted(changes.edited_later))
            return Finding("failed", listed(problems))

        others = paths_of(changes.others)
        warnings += _naming("claimed, but it seems that someone else changed", doubtful, claimed.__contains__)
        warnings += _naming("it is not known who changed", sorted(unmentioned.difference(facts.rewritten_later)))
        warnings += _naming("git ignores these, so their removal cannot be confirmed", facts.unconfirmed)
        # The parent knows what the other agents that it started are doing.
        if unexpected := sorted({*others, *facts.rewritten_later} - changes.by_siblings):
            warnings.append(f"{OTHERS_CHANGED} {listed(unexpected, ', ')}")
        if warnings:
            return Finding("warned", "; ".join(warnings))
        changed = sorted({*own, *claimed}.difference(others))
        summary = f"the agent changed {listed(changed, ', ') or 'nothing'}"
        if doubtful:
            summary += f", and perhaps {listed(doubtful, ', ')}"
        if context.incoming_paths:
            summary += f"; other people's commits brought in {listed(sorted(context.incoming_paths), ', ')}"
        return Finding("passed", summary)


class ChangeFacts:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._changed = {*paths_of(context.changes.all), *context.changed_for_task}
        self.unconfirmed: list[str] = []

    def is_spared(self, path: str, *, is_read_only: bool) -> bool:
        """Tell whether it is a lock file that a build wrote unasked. Read-only work may only have created it."""
        changes = self._context.changes
        if path not in changes.generated or not is_lock_file(path):
            return False
        if is_read_only and Change(path, "added") not in changes.own:
            return False
        return not any(writer.changes_dependencies(path) for writer in self._context.writing_calls)

    def bears_out(self, claim: str) -> bool:
        try:
            self.changed_paths(claim)
        except BadClaim:
            return False
        return True

    def changed_paths(self, claim: str) -> set[str]:
        """Return the changed paths that a claim stands for. Raise BadClaim if the claim is false."""
        path = self._context.inside(claim)
        place = self._context.root / path
        # A write through a link changes its target.
        for named in (path, os.path.relpath(os.path.realpath(place), self._context.root)):
            if named in self._changed:
                return {named}
        if path in self._context.incoming_paths:
            return set()
        if inside := {other for other in self._changed if other.startswith(f"{path}/")}:
            if not (self._holds("start", path) and self._holds("end", path)):
                return inside
            raise BadClaim(f"{path} is a folder; list the files that you changed in it: {listed(sorted(inside), ', ')}")
        if path == ".":
            raise BadClaim(f"{claim!r} is the whole workspace; list the files that you changed")
        if os.path.lexists(place):
            is_fresh = (
                path in self._context.written_by_name or 0 < self._context.start["time"] <= os.lstat(place).st_ctime
            )
            root = self._context.workspace.root
            if is_fresh and not self._holds("end", path) and locate(root, str(place)) == root:
                return {path}
            raise BadClaim(
                f"{path} is claimed, but is as it was at the start. Make the change, or take it off the list"
            )
        if path in self._context.written_by_name and self._is_ignored(path):
            self.unconfirmed.append(path)
            return {path}
        raise BadClaim(f"{path} is claimed, but does not exist and was not there at the start")

    @cached_property
    def unrecorded(self) -> list[str]:
        """Return the files that the agent wrote by name, and that snapshots leave out."""
        root, since = self._context.root, self._context.start["time"]
        unseen = (path for path in self._context.written_by_name - self._changed if os.path.isfile(root / path))
        fresh = (path for path in unseen if os.lstat(root / path).st_ctime >= since)
        return sorted(path for path in fresh if not self._holds("end", path))

    @cached_property
    def rewritten_later(self) -> list[str]:
        """Return the agent's files that someone else changed further than an editor's or a hook's formatter does."""
        context, found = self._context, []
        for path, version in context.changes.edited_later.items():
            now = context.workspace.read(context.end["tree"], path)
            if version is None or now is None or not differ_only_in_layout(version, now):
                found.append(path)
        return found

    @cached_property
    def _recorded(self) -> dict[str, set[str]]:
        """Return the files and folders of the snapshots, under the keys `start` and `end`."""
        context, recorded = self._context, {}
        for name, snapshot in (("start", context.start), ("end", context.end)):
            listing = context.workspace.git("ls-tree", "-r", "-t", "-z", "--name-only", snapshot["tree"])
            recorded[name] = set(os.fsdecode(listing).split("\0"))
        return recorded

    def _holds(self, snapshot: str, path: str) -> bool:
        return path in self._recorded[snapshot]

    def _is_ignored(self, path: str) -> bool:
        place = f"{self._context.root}/{path}"
        git = self._context.workspace.git
        return bool(git("check-ignore", place, f"{place}/", check=False, GIT_LITERAL_PATHSPECS="0"))


def _naming(what: str, paths: list[str], wanted: Callable[[str], bool] = bool) -> Iterator[str]:
    if found := list(filter(wanted, paths)):
        yield f"{what}: {listed(found, ', ')}"


def _described(change: Change) -> str:
    if change.old_path:
        return f"{change.path} (renamed from {change.old_path})"
    return f"{change.path} ({change.kind})"
