"""Lays out the agent's own changes for a model, with line numbers that it can cite."""

from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_code, is_expected_output, is_test_path, is_vendored
from verifier.analysis.syntax.sources import Sources
from verifier.checks.context import Context
from verifier.checks.loose_ends.change import is_by_hand
from verifier.checks.support.hunks import first_line, hunks_between
from verifier.model.changes import Change
from verifier.redaction.redactor import Redactor
from verifier.runners.lock_files import LOCK_FILES
from verifier.workspace import Workspace
from verifier.workspace.ignored import is_env_file

MAX_DIFF = 100_000
MAX_FILE_DIFF = 40_000
MAX_FILES = 200
MAX_LINE = 1000
CONTEXT_LINES = 8
TOO_LONG = "too long to show, so read it in the folder"


class NumberedDiff:
    def __init__(self, context: Context, redactor: Redactor) -> None:
        self.before = Sources.of(context.workspace, context.start["tree"])
        self.after = Sources.of(context.workspace, context.end["tree"])
        self.shown: dict[str, str] = {}
        self.left_out = {change.path: "someone else may have changed it" for change in context.changes.unclear}
        """This gives the reason for each changed file that is not shown."""
        self.removed: dict[str, dict[int, list[str]]] = {}
        """This has each run of removed lines by path, and by the number of the line that now follows it."""
        changes = sorted(context.changes.own, key=lambda change: (is_test_path(change.path), not is_code(change.path)))
        self.before.load(change.old_path or change.path for change in changes[:MAX_FILES])
        self.after.load(change.path for change in changes[:MAX_FILES])
        self.left_out |= {change.path: "too many files" for change in changes[MAX_FILES:]}
        with context.workspace.scratch() as scratch:
            for change in changes[:MAX_FILES]:
                if reason := self._why_not_shown(change):
                    self.left_out[change.path] = reason
                else:
                    self._add(change.path, self._numbered(change, scratch), redactor)

    def _add(self, path: str, text: str, redactor: Redactor) -> None:
        room = MAX_DIFF - sum(map(len, self.shown.values()))
        if len(text) > min(room, MAX_FILE_DIFF):
            self.left_out[path] = TOO_LONG
        else:
            self.shown[path] = redactor.text(text)

    def _why_not_shown(self, change: Change) -> str:
        path, old_path = change.path, change.old_path or change.path
        if path.endswith(".lock") or any(PurePosixPath(path).name == lock.name for lock in LOCK_FILES):
            return "a lock file"
        if is_env_file(path):
            return "it may hold secrets"
        if path in self.after.read_errors or old_path in self.before.read_errors:
            return "binary or very large"
        # A file that was written by hand cannot be hidden by a new mark at its top.
        source = self.before.text(old_path) or self.after.text(path)
        if is_vendored(path) or is_expected_output(path) or not is_by_hand(source):
            return "generated or vendored"
        return ""

    def _numbered(self, change: Change, scratch: Workspace) -> str:
        rows = [f"=== {change.path} ({change.kind})"]
        if change.old_path:
            rows = [f"=== {change.path} (renamed from {change.old_path})"]
        old, new = self.before.text(change.old_path or change.path), self.after.text(change.path)
        for hunk in hunks_between(old, new, scratch, CONTEXT_LINES):
            number = first_line(hunk)
            rows.append("   ...")
            for line in hunk[1:]:
                sign, text = line[:1], line[1:MAX_LINE]
                if sign == "-":
                    self.removed.setdefault(change.path, {}).setdefault(number, []).append(text)
                    rows.append(f"{'':6} -| {text}")
                else:
                    rows.append(f"{number:6} {sign:1}| {text}")
                    number += 1
        return "\n".join(rows)


def lines_of(text: str) -> list[str]:
    """Split at line feeds alone, as editors and git count lines."""
    if not text:
        return []
    return [line[:MAX_LINE] for line in text.removesuffix("\n").split("\n")]
