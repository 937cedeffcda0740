"""Records the size of each of the agent's changes, and the diff if it is short enough for a parent to read."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from verifier.analysis.syntax.layout import is_code, is_prose
from verifier.analysis.syntax.sources import Sources
from verifier.checks.context import Context
from verifier.checks.support.hunks import hunks_to_show
from verifier.errors import VerifierError
from verifier.model.changes import Change, paths_of
from verifier.model.verdict import StoredChange, StoredEvidence
from verifier.workspace.git import fields
from verifier.workspace.large_files import LARGE_BYTES

MAX_FILES = 50
MAX_DIFF_FILES = 12
MAX_DIFF_LINES = 120
MAX_DIFF_CHARACTERS = 5000
CONTEXT_LINES = 2


def add_changes(evidence: StoredEvidence, context: Context) -> None:
    # They are only shown, so a fault in reading them must not cost the verdict.
    with suppress(VerifierError):
        evidence["changes"] = _sized_changes(context)
        if diff := _short_diff(context, evidence["changes"]):
            evidence["diff"] = diff


def _sized_changes(context: Context) -> list[StoredChange]:
    changes = context.changes.own[:MAX_FILES]
    counts = _line_counts(context, [change for change in changes if not _is_large(context, change)])
    sized = []
    for change in changes:
        stored: StoredChange = {"path": change.path, "kind": change.kind, "lines": counts.get(change.path)}
        if change.old_path:
            stored["old_path"] = change.old_path
        sized.append(stored)
    return sized


def _short_diff(context: Context, changes: list[StoredChange]) -> str:
    """Return the whole diff of the text files that were changed or added, or nothing if it is long."""
    texts = [change for change in changes if any(change["lines"] or ()) and change["kind"] != "deleted"]
    is_long = len(texts) > MAX_DIFF_FILES or sum(sum(change["lines"] or ()) for change in texts) > MAX_DIFF_LINES
    if is_long or len(context.changes.own) > MAX_FILES:
        return ""
    committed = cache(lambda: context.workspace.paths(context.workspace.committed_tree(context.start)))
    shown = [change for change in texts if _may_show(context, change, committed)]
    if not shown:
        return ""
    before = Sources.of(context.workspace, context.start["tree"])
    after = Sources.of(context.workspace, _own_tree(context))
    before.load(change.get("old_path", change["path"]) for change in shown)
    after.load(change["path"] for change in shown)
    if before.read_errors or after.read_errors:
        return ""
    lines = []
    with context.workspace.scratch() as scratch:
        for change in shown:
            path = change["path"]
            old, new = before.text(change.get("old_path", path)), after.text(path)
            # The agent need not have seen the unchanged lines of settings and data.
            context_lines = CONTEXT_LINES if is_code(path) or is_prose(path) else 0
            for hunk in hunks_to_show(path, old, new, scratch, context_lines):
                lines += hunk
    lines += [f"@@ {change['path']} is left out: it may hold secrets" for change in texts if change not in shown]
    diff = "\n".join(lines)
    return diff if len(diff) <= MAX_DIFF_CHARACTERS else ""


def _may_show(context: Context, change: StoredChange, committed: Callable[[], list[str]]) -> bool:
    """Tell whether a file is source, is committed, or was typed by the agent. Others may be local secrets."""
    path, old_path = change["path"], change.get("old_path", change["path"])
    if context.is_private(path) or context.is_private(old_path):
        return False
    if is_code(path) or is_prose(path):
        return True
    if any(writer.call.kind == "write" and path in writer.written for writer in context.writing_calls):
        return True
    return old_path in committed()


def _own_tree(context: Context) -> str:
    """Return a tree with the agent's versions of its files, which someone may have edited since."""
    if context.changes.edited_later:
        return context.trees.own_changes
    return context.end["tree"]


def _is_large(context: Context, change: Change) -> bool:
    """Tell whether the snapshots may hold no object for the file."""
    place = context.root / change.path
    return os.path.isfile(place) and os.path.getsize(place) > LARGE_BYTES


def _line_counts(context: Context, changes: list[Change]) -> dict[str, list[int]]:
    """Return the lines added to and removed from each text file. A file that git cannot read is left out."""
    if not changes:
        return {}
    trees = (context.start["tree"], _own_tree(context))
    listing = context.workspace.git(
        "diff-tree", "-r", "-z", "-M", "--numstat", *trees, "--", *paths_of(changes), check=False
    )
    words, counts = iter(fields(listing)), {}
    for word in words:
        added, removed, path = word.split("\t", 2)
        if not path:  # The old and the new path of a rename follow.
            _, path = next(words), next(words)
        if added.isdigit():
            counts[path] = [int(added), int(removed)]
    return counts
