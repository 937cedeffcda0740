"""Takes the report out of what an agent handed in, or says why no check can run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from verifier.analysis.report import NoReport, split_report
from verifier.analysis.schemas import violations
from verifier.checks.base import MAX_LISTED
from verifier.checks.context import texts_in
from verifier.checks.support.asked_for import FIELD as ASKED_FOR
from verifier.checks.task.examples import FIELD as DISPUTED
from verifier.checks.task.items import FIELD, items_given_up, with_earlier_items
from verifier.contract.model import Contract
from verifier.engine.outcomes import MAX_MESSAGE
from verifier.engine.work import EarlierAnswers, HandIn
from verifier.errors import VerifierError
from verifier.model.aliases import Json
from verifier.model.task import Task
from verifier.model.transcript import Transcript
from verifier.model.verdict import Reason


@dataclass(frozen=True)
class Reading:
    report: Json | None
    prose: str = ""
    """These are the agent's words outside the report."""
    refusal: Reason | None = None
    message: str = ""
    in_words: bool = False
    """No report was owed, and the prose holds the claims."""
    owes_report: bool = True
    """This is false if nothing was to be handed in, as for a try or a team's check."""
    is_partial: bool = False
    """The report says that an item of the task is not done. The rest is checked."""

    @property
    def has_report(self) -> bool:
        return self.owes_report and not self.in_words

    @property
    def claims(self) -> Json:
        """Return the report that checks may read. One that was refused claims nothing."""
        if self.refusal:
            return {}
        return self.report or {}


def read_hand_in(contract: Contract, hand_in: HandIn, task: Task | None, transcript: Transcript) -> Reading:
    if hand_in.text is None:
        cause = transcript.api_error or "it reached its turn limit, or was stopped"
        message = f"The agent ended without handing in a report: {cause}"
        return Reading(None, transcript.last_words, "incomplete", message)
    if hand_in.form == "words":
        return Reading(None, hand_in.text, in_words=True)
    reading = _read_report(contract, hand_in.text, task, hand_in.earlier)
    # The agent's own schema may well be the contract's.
    is_our_report = contract.report is not None and reading.refusal is None
    if hand_in.form == "report" or is_our_report or reading.refusal == "blocked":
        return reading
    return Reading(None, "\n\n".join(texts_in(reading.report)), in_words=True)


def _read_report(contract: Contract, text: str, task: Task | None, earlier: EarlierAnswers) -> Reading:
    try:
        report, prose = split_report(text, contract.report_schema)
    except NoReport as error:
        return Reading(None, text.strip(), "no_report", str(error))
    if why := _why_blocked(report, contract):
        return Reading(report, prose, "blocked", _giving_up(why))
    schema = contract.report_schema
    beside_schema = {FIELD, ASKED_FOR, DISPUTED}.difference(schema.get("properties", {}))
    own_fields = {key: value for key, value in report.items() if key not in beside_schema}
    try:
        problems = list(islice(violations(schema, own_fields), MAX_LISTED))
    except VerifierError as error:
        return Reading(report, prose, "error", str(error))
    why = items_given_up(task, report)
    if why and problems:
        return Reading(report, prose, "blocked", _giving_up(why))
    if problems:
        return Reading(report, prose, "schema", "The report does not match its schema: " + "; ".join(problems))
    report = _with_earlier_files(with_earlier_items(report, earlier.items), earlier.files, contract)
    if why:
        return Reading(report, prose, message=_giving_up(why), is_partial=True)
    return Reading(report, prose)


def _with_earlier_files(report: Json, files: Sequence[str], contract: Contract) -> Json:
    """Return the report with these added to its list of changed files, if one of its fields is that list."""
    sources = [check.file_claims for check in contract.checks]
    for key, listed in report.items():
        if isinstance(listed, list) and (f"$.{key}" in sources or f"$.{key}[*]" in sources):
            return report | {key: [*listed, *(path for path in files if path not in listed)]}
    return report


def _giving_up(why: str) -> str:
    return f"The agent says that it could not finish: {why[:MAX_MESSAGE]}"


def _why_blocked(report: Json, contract: Contract) -> str:
    why = report.get("blocked")
    is_own_field = "blocked" in contract.report_schema.get("properties", {}) and len(report) > 1
    return why.strip() if isinstance(why, str) and not is_own_field else ""
