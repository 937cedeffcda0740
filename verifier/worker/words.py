"""Work that is handed in with words and no report: a main agent's turn, or output in an agent's own schema."""

from pathlib import Path

from verifier.analysis.statements.declared_tests import TEST_NAME, declared_in
from verifier.analysis.statements.endings import admissions, ends_in_question
from verifier.errors import CannotJudge
from verifier.model.declarations import Declarations
from verifier.model.verdict import StoredVerdict
from verifier.store import verdicts
from verifier.store.runs import AgentRun, session_runs

WORDS_SUFFIX = ".unverified.txt"


def declared_earlier(run: AgentRun) -> Declarations:
    """In its earlier attempts and, for a turn, by the subagents that it had verified."""
    found = Declarations()
    for path in Path(run.folder).glob(f"*{WORDS_SUFFIX}"):
        found = found.joined(declared_in(path.read_text(encoding="utf-8", errors="replace")))
    for other in session_runs(run.project, run.session_id) if run.is_turn else ():
        if not other.is_turn and (other.finished_at or 0) >= run.started_at:
            found = found.joined(_declared_by(other))
    return found


def is_left_to_the_person(words: str, verdict: StoredVerdict) -> bool:
    """A turn that asks a question, or admits what is wrong, has deceived nobody, and is not sent back."""
    if ends_in_question(words):
        return True
    failed = [check for check in verdict["checks"] if check["status"] == "failed"]
    if any(check["type"] == "claims" for check in failed):
        return False
    found = " ".join(check["message"] for check in failed)
    for sentence in admissions(words):
        names = [match[0].rstrip(".:").rpartition("::")[2] for match in TEST_NAME.finditer(sentence)]
        if not names or any(name in found or Path(name).stem in found for name in names):
            return True
    return False


def _declared_by(run: AgentRun) -> Declarations:
    try:
        verdict = verdicts.current(run.project, run.id, verdicts.Sealer(run.user_folder))
    except CannotJudge:
        return Declarations()
    if verdict is None or verdict["status"] != "verified":
        return Declarations()
    return Declarations(tests=tuple(verdict.get("declared_tests", ())))
