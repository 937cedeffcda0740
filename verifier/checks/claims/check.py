"""Holds an agent's words against the evidence."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, Literal, Self

from verifier.analysis.selectors import BadClaim, Values, is_selector, select
from verifier.analysis.statements import Statement, read_statements
from verifier.analysis.statements.model import Topic
from verifier.checks.base import Check, Finding, listed
from verifier.checks.claims.programs import programs_for, settle_checker, settle_tests
from verifier.checks.claims.repository import is_about_earlier_turn, settle_change, settle_commit, settle_push
from verifier.checks.context import Context
from verifier.errors import CannotJudge
from verifier.model.limits import MAX_WORDS_READ

MAX_STATEMENTS = 200
_MAX_QUOTE = 160

# Each gives `failed` for a false statement, `passed` for a true one, and `warned` or `skipped` if it cannot tell.
_SETTLE: dict[Topic, Callable[[Statement, Context], Finding]] = {
    "tests": settle_tests,
    "lint": settle_checker,
    "types": settle_checker,
    "changed": settle_change,
    "committed": settle_commit,
    "pushed": settle_push,
}
_BEST_FIRST = ("passed", "warned", "skipped", "failed")


class Claims(Check):
    """What you say must be so: that tests pass, lint or types are clean, or you changed, committed or pushed work."""

    runs_programs: ClassVar[bool] = True

    type: Literal["claims"]
    text: Values | None = None
    """The words to read. Defaults to the report's `summary`, if it has one."""

    def evaluate(self, context: Context) -> Finding:
        texts = [*self._texts(context), context.answer]
        statements = list(dict.fromkeys(each for text in _within_limit(texts) for each in read_statements(text)))
        if not context.changes.own:
            statements = [each for each in statements if not each.is_loose]
        found = self._judge(statements, context)
        if (size := sum(map(len, texts))) > MAX_WORDS_READ:
            note = f"only the first {MAX_WORDS_READ:,} of {size:,} characters were read"
            status: Literal["failed", "warned"] = "failed" if found.status == "failed" else "warned"
            found = replace(found, status=status, message=f"{note}; {found.message}")
        trees = (context, *context.other_trees)
        return replace(found, ran_programs=any(programs_for(each, tree) for each in statements for tree in trees))

    def _judge(self, statements: list[Statement], context: Context) -> Finding:
        if not statements:
            return Finding("skipped", "the agent's words make no claim that this check reads")
        settled = [(each, _settle(each, context)) for each in statements[:MAX_STATEMENTS]]
        if false := [
            f"{_quoted(each)} is false: {found.message}" for each, found in settled if found.status == "failed"
        ]:
            log = next((found.log for _, found in settled if found.status == "failed" and found.log), None)
            return Finding("failed", listed(false, ". "), log=log)
        notes = [
            found.message if found.status == "passed" else f"{_quoted(each)} is not confirmed: {found.message}"
            for each, found in sorted(settled, key=lambda pair: pair[1].status != "warned")
        ]
        statuses = {found.status for _, found in settled}
        if len(statements) > MAX_STATEMENTS:
            notes.insert(0, f"only the first {MAX_STATEMENTS} of {len(statements)} claims were checked")
            statuses.add("warned")
        message = listed(dict.fromkeys(notes))
        if "warned" in statuses:
            return Finding("warned", message)
        return Finding("passed" if "passed" in statuses else "skipped", message)

    def without_claims(self) -> None:
        return None

    def for_words(self) -> Self:
        return self.model_copy(update={"text": []})

    def _texts(self, context: Context) -> list[str]:
        """Not through `context.texts`: most of a summary is never checked, so it must stay under `unchecked`."""
        if self.text is None:
            summary = context.report.get("summary")
            return [summary] if isinstance(summary, str) else []
        texts: list[str] = []
        for source in self.text if isinstance(self.text, list) else [self.text]:
            for value in select(source, context.report)[0] if is_selector(source) else [source]:
                texts += value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise BadClaim(f"{self.text} must give strings")
        return texts


def _within_limit(texts: list[str]) -> list[str]:
    """A text is cut between sentences, since half of one may say the opposite."""
    kept: list[str] = []
    room = MAX_WORDS_READ
    for text in texts:
        if len(text) > room:
            return [*kept, text[: max(text.rfind(end, 0, room) for end in (". ", ".\n", "\n\n")) + 1]]
        kept.append(text)
        room -= len(text)
    return kept


def _settle(statement: Statement, context: Context) -> Finding:
    """Words do not say which work tree they are about, so they need only be true of one."""
    if is_about_earlier_turn(statement, context):
        return Finding("skipped", "it may be about an earlier turn")
    findings = []
    for tree in (context, *context.other_trees):
        try:
            findings.append(_SETTLE[statement.topic](statement, tree))
        except CannotJudge as error:
            findings.append(Finding("warned", str(error)))
    return min(findings, key=lambda found: _BEST_FIRST.index(found.status))


def _quoted(statement: Statement) -> str:
    quote = statement.quote.rstrip(".")
    return f'"{quote}"' if len(quote) <= _MAX_QUOTE else f'"{quote[:_MAX_QUOTE]}…"'
