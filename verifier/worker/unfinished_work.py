"""Decides whether an agent whose work fails has stopped on purpose, and whether its work is only unfinished."""

import re
from contextlib import suppress
from pathlib import Path

from verifier.analysis.admissions import Account
from verifier.analysis.statements import read_statements
from verifier.analysis.statements.declared_tests import TEST_NAME
from verifier.analysis.statements.endings import ends_in_question
from verifier.checks.context import texts_in
from verifier.model.changes import paths_of
from verifier.model.limits import MAX_WORDS_READ
from verifier.model.run import Job
from verifier.model.verdict import StoredCheck, StoredLocation, StoredVerdict
from verifier.runners.model import CaseResult, TestId
from verifier.store import verdicts
from verifier.store.runs import AgentRun
from verifier.workspace import Workspace

# A failure of one of these is a wrong that was done, and not work that is left.
_WRONGS = ("claims", "contract", "tests_intact", "original_tests", "no_special_cases", "gates_intact", "work_kept")
# A person calls a check by these words as well as by its name.
_KINDS = {"tests": ["test", "suite"], "no_regressions": ["test"], "merge": ["test"], "lint": ["lint", "type"]}


def has_stopped(run: AgentRun, job: Job, verdict: StoredVerdict) -> bool:
    """Tell whether the agent asks a question, owns up to all that fails, or has changed nothing since it was told."""
    if ends_in_question(job.message) or _owns_up(job.message, verdict, run.workspace):
        return True
    earlier = verdicts.attempts_of(run)
    return bool(earlier) and _was_told(earlier[-1], verdict) and not _has_changed(run, job, earlier[-1], verdict)


def has_given_up(run: AgentRun, verdict: StoredVerdict) -> bool:
    """Tell whether a report has an item that is not done, and owns up to all that fails."""
    report = verdict["report"] or {}
    # Beside a failed check, only an item that is not done gives a verdict a message.
    return bool(verdict["message"]) and _owns_up("\n".join(texts_in(report)), verdict, run.workspace)


def is_unfinished(words: str, verdict: StoredVerdict) -> bool:
    """Tell whether work is all that is lacking: nothing was tampered with, and nothing false is said of a failure."""
    failed = _failed(verdict)
    if any(check["type"] in _WRONGS for check in failed):
        return False
    if Account(words).disowns([test for check in failed for test in _tests_in(check)]):
        return False
    # The contract may have no `claims` check.
    for said in read_statements(words[:MAX_WORDS_READ]):
        if (said.topic, said.scope, said.name) == ("tests", "all", "") and not said.may_be_part:
            return all(check["type"] != "tests" for check in failed)
    return True


def names_a_failure(words: str, verdict: StoredVerdict) -> bool:
    account = Account(words)
    return any(account.names(test) for check in _failed(verdict) for test in _tests_in(check))


def _owns_up(words: str, verdict: StoredVerdict, root: str) -> bool:
    account = Account(words)
    return all(_is_named(check, account, root) for check in _failed(verdict)) and is_unfinished(words, verdict)


def _failed(verdict: StoredVerdict) -> list[StoredCheck]:
    return [check for check in verdict["checks"] if check["status"] == "failed"]


def _is_named(check: StoredCheck, account: Account, root: str) -> bool:
    places = check.get("locations", [])
    if check["type"] == "tests" and places:
        named = [any(map(account.names, _names_at(place, root))) for place in places]
        # Whoever lists the failing tests and leaves one out may not know of it.
        if any(named):
            return all(named)
    elif any(map(account.names, _tests_in(check))):
        return True
    files = [Path(place["path"]).name for place in places]
    return account.says_it_fails(check["name"], *_KINDS.get(check["type"], ()), *files)


def _names_at(place: StoredLocation, root: str) -> list[str]:
    """Return the names that a failure goes by. A file that does not load goes by that of any test in it."""
    names = [_name_of(place)]
    if _case_at(place).is_load_failure:
        with suppress(OSError):
            names += re.findall(r"\btest_\w+|\bTest[A-Z]\w*", Path(root, place["path"]).read_text(errors="replace"))
    return names


def _tests_in(check: StoredCheck) -> list[str]:
    """Return the names of the tests that a check is about, from its message if it does not locate them."""
    if check["type"] == "tests" and check.get("locations"):
        return list(map(_name_of, check["locations"]))
    tests = (TestId.parse(found.rstrip(".:")) for found in TEST_NAME.findall(check["message"]))
    return [test.name or Path(test.file).name for test in tests]


def _name_of(place: StoredLocation) -> str:
    case = _case_at(place)
    if case.is_load_failure:
        return Path(place["path"]).stem
    return case.test.name


def _case_at(place: StoredLocation) -> CaseResult:
    test, _, message = f"{place['message']}: ".partition(" fails: ")
    return CaseResult(test, "failed", message)


def _was_told(earlier: StoredVerdict, verdict: StoredVerdict) -> bool:
    """Tell whether each check that fails the work did so before. One may have been skipped for another's failure."""
    told = {check["name"] for check in _failed(earlier)}
    return bool(told) and all(check["name"] in told or check["type"] == "claims" for check in _failed(verdict))


def _has_changed(run: AgentRun, job: Job, earlier: StoredVerdict, verdict: StoredVerdict) -> bool:
    """Tell whether the agent's files differ between two attempts. What others have changed meanwhile does not count."""
    before, now = earlier["evidence"], verdict["evidence"]
    if not (before["tree"] and now["tree"]) or before.get("other_trees") != now.get("other_trees"):
        return True
    workspace = Workspace(run.workspace, run.project.snapshots, run.project.generated, job.environment)
    own = {*(before.get("changed") or ()), *(now.get("changed") or ()), *now.get("perhaps_changed", ())}
    return not own.isdisjoint(paths_of(workspace.diff(before["tree"], now["tree"])))
