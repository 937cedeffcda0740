"""Records what `verifier restore` must know, and can no longer learn once the files have changed again."""

from contextlib import suppress

from verifier.analysis.attribution.shared_files import SharedFiles
from verifier.checks.context import Context
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of
from verifier.model.verdict import StoredRestore


def restore_evidence(context: Context) -> StoredRestore:
    """Return the facts about one work tree. Those that would be empty are left out."""
    context.workspace.pin(context.start["tree"], context.end["tree"])
    evidence: StoredRestore = {}
    ignored = context.ignored_changes
    if ignored.own or ignored.unclear:
        evidence["ignored"], evidence["perhaps_ignored"] = ignored.own, ignored.unclear
    if ignored.now and ignored.now.manifest:
        evidence["ignored_files"] = ignored.now.manifest
    if ignored.moved:
        evidence["moved"] = ignored.moved
    if context.transcript.path and (shared := _shared_files(context)):
        evidence["shared"] = shared
    return evidence


def _shared_files(context: Context) -> dict[str, str]:
    workspace, ignored = context.workspace, context.ignored_changes
    paths = paths_of(context.changes.own) + ignored.own
    if not paths:
        return {}
    since = context.start["time"] or context.transcript.started or 0
    shared = SharedFiles(workspace.root, context.transcript, context.others, since, context.end["time"])
    edited = list(filter(shared.was_edited_by_tool, paths))
    before: dict[str, bytes | None] = {}
    after: dict[str, bytes | None] = {}
    # Without the contents, the times still tell.
    with suppress(CannotJudge):
        before |= workspace.read_many(context.start["tree"], edited)
        after |= workspace.read_many(context.end["tree"], edited)
    for path in edited:
        if ignored.now and path in ignored.before.files:
            before[path], after[path] = ignored.before.read(path), ignored.now.read(path)
    reasons = {path: shared.reason(path, before.get(path), after.get(path)) for path in paths}
    return {path: reason for path, reason in reasons.items() if reason}
