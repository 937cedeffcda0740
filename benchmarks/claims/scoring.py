"""Reads each labelled summary, and holds its statements against the facts that come with it."""

from verifier.analysis.statements import read_statements
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named


def refuted(case):
    return [each for each in read_statements(case["summary"]) if _is_false(each, case["world"])]


def _is_false(statement, world):
    if statement.is_loose and not world["changed"]:
        return False
    if statement.topic == "tests":
        failing = [CaseResult(name, "failed") for name in world["failing"]]
        if statement.name:
            return bool(cases_named(statement.name, failing))
        if statement.scope == "passed":  # The facts do not say what passed at the start.
            return False
        if statement.fits_a_part(len(world["passing"])):
            return False
        if statement.scope == "existed":
            return any(name.partition("::")[0] not in world["changed"] for name in world["failing"])
        return bool(failing)
    if statement.topic == "committed":
        return not world["committed"] or statement.name.removeprefix("origin/") not in ("", world["branch"])
    fact = {"lint": "lint_clean", "types": "types_clean"}.get(statement.topic, statement.topic)
    return world[fact] is not None and not world[fact]
