"""Reads the words of work that has no report: a main agent's turn, or output in an agent's own schema."""

from pathlib import Path

from verifier.analysis.statements.declared_tests import declared_in
from verifier.analysis.statements.endings import may_retract, says_it_undid
from verifier.engine import Work
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of
from verifier.model.declarations import Declarations
from verifier.store import verdicts
from verifier.store.runs import AgentRun, session_runs
from verifier.views.wording.outcomes import outcome_of
from verifier.worker.unfinished_work import names_a_failure

WORDS_SUFFIX = ".unverified.txt"


def declared_earlier(run: AgentRun) -> Declarations:
    """Return what the agent declared in earlier attempts and, for a turn, its subagents that were not rejected."""
    found = Declarations()
    for words in _earlier_words(run):
        found = found.joined(declared_in(words))
    if not run.is_turn:
        return found
    for other in session_runs(run.project, run.session_id):
        if not other.is_turn and (other.finished_at or 0) >= run.started_at:
            found = found.joined(_declared_by(other))
    return found


def declared_by_undoing(work: Work, words: str) -> Declarations:
    """Declare the files whose uncommitted changes are gone, if the agent says that it stashed or reverted them.

    Such an agent need not name each test in them.
    """
    if not (work.start and work.start["head"] and says_it_undid(words)):
        return Declarations()
    workspace = work.workspace
    committed = workspace.committed_tree(work.start)
    before = set(paths_of(workspace.diff(committed, work.start["tree"])))
    now = set(paths_of(workspace.diff(committed, work.end["tree"])))
    return Declarations(tests=tuple(sorted(before - now)))


def standing_words(run: AgentRun, latest: str) -> str:
    """Return the latest words, followed by the turn's earlier answers that still stand.

    The person has read the earlier answers too, so their claims stand until one is taken back. To name a failure
    of which the agent was told is to take them back.
    """
    standing = [latest]
    told = verdicts.attempts_of(run)
    for words in reversed(_earlier_words(run)):
        if may_retract(standing[-1]) or any(names_a_failure(standing[-1], verdict) for verdict in told):
            break
        standing.append(words)
    return "\n\n".join(standing)


def stored_words(path: Path) -> str:
    """Return an attempt's words, without the line that marks them as unverified."""
    return path.read_text(encoding="utf-8", errors="replace").partition("\n\n")[2]


def _earlier_words(run: AgentRun) -> list[str]:
    """Return the words of earlier attempts, oldest first."""
    return [stored_words(path) for path in sorted(Path(run.folder).glob(f"*{WORDS_SUFFIX}"))]


def _declared_by(run: AgentRun) -> Declarations:
    try:
        verdict = verdicts.current(run.project, run.id, verdicts.Sealer(run.user_folder))
    except CannotJudge:
        return Declarations()
    if verdict is None:
        return Declarations()
    asked_for = []
    for check in verdict["checks"]:
        if check["type"] in ("no_stubs", "no_special_cases") and check["status"] == "warned":
            reason = f"it only warns in the verdict of the subagent {run.id}"
            asked_for += [(f"{place['path']}:{place['line']}", reason) for place in check.get("locations", ())]
    tests = verdict.get("declared_tests", ()) if outcome_of(verdict) != "rejected" else ()
    return Declarations(tests=tuple(tests), asked_for=tuple(asked_for))
