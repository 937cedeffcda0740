"""Holds the `gates_intact` check."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from verifier.analysis.gates import weakened_gates
from verifier.analysis.gates.hooks import bypasses
from verifier.analysis.selectors import Values
from verifier.analysis.syntax.model import shorten
from verifier.checks.base import Check, Finding
from verifier.checks.context import Context
from verifier.checks.support.path_scope import PathScope
from verifier.checks.support.source_change import SourceChange


class GatesIntact(Check):
    """Add no suppression, and do not weaken or bypass a threshold, a strictness setting, a CI step or a git hook."""

    needs_start: ClassVar[bool] = True

    type: Literal["gates_intact"]
    paths: Values = "*"
    """The files to look at: globs, or selectors for paths in the report."""

    def evaluate(self, context: Context) -> Finding:
        scope = PathScope(context, self.paths)
        if scope.is_empty:
            return Finding("skipped", "no paths to look at")
        change = SourceChange(context, scope)
        found = change.before.compared(change.after, weakened_gates, change.paths)
        clean = "no weakened gate was found"
        if not context.transcript.path:
            clean += " in the files. There is no transcript, so commands were not read"
        return change.finding(found, clean, dict.fromkeys(_bypassing_commands(context)))


def _bypassing_commands(context: Context) -> Iterator[str]:
    for call in context.transcript.calls:
        for command in bypasses(call.command or call.powershell):
            yield f"the command `{shorten(command)}` bypasses git hooks"
