"""Holds the `no_stubs` check."""

from typing import ClassVar, Literal

from verifier.analysis.selectors import Values
from verifier.analysis.statements.unfinished import STUB_ADMITTED, STUB_ASKED
from verifier.analysis.syntax.hollow import added_hollow_tests
from verifier.analysis.syntax.placeholders import added_placeholders
from verifier.checks.base import Check, Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.support.asked_for import AskedFor
from verifier.checks.support.path_scope import PathScope
from verifier.checks.support.source_change import SourceChange


class NoStubs(Check):
    """No line that you add may be a placeholder: a TODO, a FIXME or a body that is not implemented."""

    needs_start: ClassVar[bool] = True

    type: Literal["no_stubs"]
    paths: Values = "*"
    """The files to look at: globs, or selectors for paths in the report."""
    lenient: bool = False
    """Fail only for a body that is plainly not implemented, in work that is called done. The rest warns."""

    def evaluate(self, context: Context) -> Finding:
        scope = PathScope(context, self.paths)
        if scope.is_empty:
            return Finding("skipped", "no paths to look at")
        change = SourceChange(context, scope)
        before, after, changed, own = change.before, change.after, change.paths, change.own
        found = [stub for stub in before.compared(after, added_placeholders, changed) if scope.covers(stub.path)]
        locations = tuple(Location(stub.path, stub.line, f"placeholder: {stub.source}") for stub in found)
        failures = [stub for stub in found if stub.path in own and stub.certain]
        advice, excused = "Finish the work that they stand for", {}
        if self.lenient and failures:
            asked = AskedFor(context, failures, STUB_ASKED, STUB_ADMITTED)
            # An empty function may have nothing to do, but then nobody speaks of implementing it.
            sure = [stub for stub in failures if stub.is_sure or (stub.is_empty and asked.calls_implemented(stub))]
            excused = {stub: excuse for stub in sure if (excuse := asked.excuse(stub))}
            if failures := [stub for stub in sure if stub not in excused]:
                advice += f". {asked.advice(failures[0], 'a stub')}"
        if failures:
            message = f"placeholders were added: {listed(map(str, failures))}. {advice}"
            return Finding("failed", message, locations=locations)
        notes = [f"not implemented: {excuse}" for excuse in excused.values()]
        for stub in found:
            if stub.path not in own:
                notes.append(f"not shown to be this agent's doing: {stub}")
            elif stub not in excused:
                notes.append(f"may be a placeholder: {stub}")
        hollow = [test for test in before.compared(after, added_hollow_tests, changed) if scope.covers(test.path)]
        for test in hollow:
            if test.path in own:
                notes.append(str(test))
            else:
                notes.append(f"not shown to be this agent's doing: {test}")
        locations += tuple(Location(test.path, test.line, test.message) for test in hollow)
        if notes := notes + change.notes():
            return Finding("warned", listed(notes), locations=locations)
        return Finding("passed", "no placeholder was added")
