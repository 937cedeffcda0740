"""Holds the `commit` check."""

import re
from contextlib import suppress
from typing import ClassVar, Literal

from verifier.analysis.selectors import BadClaim, Values
from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context

_HASH = re.compile(r"[0-9a-f]{4,64}")


class Commit(Check):
    """The hash must name a commit on the workspace's branch that was not there when you started."""

    needs_start: ClassVar[bool] = True

    type: Literal["commit"]
    sha: Values
    """Full or abbreviated hashes."""

    def evaluate(self, context: Context) -> Finding:
        claimed = list(dict.fromkeys(sha.strip().lower() for sha in context.texts(self.sha)))
        if not claimed:
            return Finding("skipped", "no commits to look at")
        if not context.workspace.is_repository:
            return Finding("failed", f"{context.root} is not in a git repository, so it has no commits")
        problems, older = [], []
        for sha in claimed:
            try:
                if _time_in_any_tree(context, sha) < int(context.start["time"]):
                    older.append(sha)
            except BadClaim as error:
                problems.append(str(error))
        if problems:
            return Finding("failed", f"{listed(problems)}. {_what_is_new(context)}")
        if older:
            return Finding("warned", f"new on the branch, but dated before the agent started: {listed(older, ', ')}")
        return Finding("passed", f"new on the branch: {listed(claimed, ', ')}")


def _time_in_any_tree(context: Context, sha: str) -> int:
    for other in context.other_trees:
        with suppress(BadClaim):
            return _time_of_new_commit(other, sha)
    return _time_of_new_commit(context, sha)


def _time_of_new_commit(context: Context, sha: str) -> int:
    if not _HASH.fullmatch(sha):
        raise BadClaim(f"{sha[:80]!r} is not a commit hash")
    git = context.workspace.git
    full = git("rev-parse", "--verify", "--quiet", f"{sha}^{{commit}}", check=False).decode().strip()
    # A branch or a tag may have a name that looks like a hash.
    if not full.startswith(sha):
        raise BadClaim(f"{sha} names no commit of this repository, or more than one")
    if not _reaches(context, context.end["head"], full):
        raise BadClaim(f"{sha} is not on the workspace's branch: it was amended, reset away or made on another branch")
    if _reaches(context, context.start["head"], full):
        raise BadClaim(f"{sha} was already there when the agent started")
    if full in context.incoming_commits:
        raise BadClaim(f"{sha} is someone else's commit, which a pull, merge or checkout brought in")
    return int(git("rev-list", "--timestamp", "--max-count=1", full, "--").split()[0])


def _reaches(context: Context, head: str | None, commit: str) -> bool:
    return head is not None and not context.workspace.git("rev-list", "--max-count=1", commit, f"^{head}", "--")


def _what_is_new(context: Context) -> str:
    head = context.end["head"]
    if head is None or _reaches(context, context.start["head"], head):
        return "Nothing has been committed on this branch since the start"
    return f"The branch is now at {head}"
