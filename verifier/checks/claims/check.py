"""Holds the `claims` check, which compares an agent's words with the evidence."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import ClassVar, Literal, Self

from verifier.analysis.selectors import BadClaim, Values, is_selector, select
from verifier.analysis.statements import Statement, read_statements
from verifier.analysis.statements.model import Topic
from verifier.checks.base import Check, Finding, listed
from verifier.checks.claims.programs import programs_for, settle_by_stop, settle_checker, settle_tests
from verifier.checks.claims.repository import is_about_earlier_turn, settle_change, settle_commit, settle_push
from verifier.checks.context import Context
from verifier.checks.support.own_work import OTHERS_CHANGED
from verifier.errors import CannotJudge
from verifier.model.limits import MAX_WORDS_READ
from verifier.suite.likely_first import StoppedEarly

MAX_STATEMENTS = 200
_MAX_QUOTE = 160

# Each gives `failed` for a false statement, `passed` for a true one, and `warned` or `skipped` if it cannot tell.
# A statement that tests pass is `unproven` if nothing bears it out.
_SETTLE: dict[Topic, Callable[[Statement, Context], Finding]] = {
    "tests": settle_tests,
    "lint": settle_checker,
    "types": settle_checker,
    "changed": settle_change,
    "committed": settle_commit,
    "pushed": settle_push,
}
_BEST_FIRST = ("passed", "warned", "skipped", "unproven", "failed")


class Claims(Check):
    """What you say must be so: that tests pass, lint or types are clean, or you changed, committed or pushed work."""

    runs_programs: ClassVar[bool] = True

    type: Literal["claims"]
    text: Values | None = None
    """The words to read. Defaults to the report's `summary`, if it has one."""

    def evaluate(self, context: Context) -> Finding:
        texts = [*self._texts(context), context.answer]
        read = chain.from_iterable(map(read_statements, _within_limit(texts)))
        statements = list(dict.fromkeys(read))
        if not context.changes.own:
            statements = [statement for statement in statements if not statement.is_loose]
        found = self._judge(statements, context)
        if (size := sum(map(len, texts))) > MAX_WORDS_READ:
            note = f"only the first {MAX_WORDS_READ:,} of {size:,} characters were read"
            found = replace(found, message=f"{note}; {found.message}")
            if found.status not in ("failed", "unproven"):
                found = replace(found, status="warned")
        return replace(found, ran_programs=any(_has_programs(statement, context) for statement in statements))

    def _judge(self, statements: list[Statement], context: Context) -> Finding:
        if not statements:
            return Finding("skipped", "the agent's words make no claim that this check reads")
        settled = [(statement, _settle(statement, context)) for statement in statements[:MAX_STATEMENTS]]
        if false := [(statement, found) for statement, found in settled if found.status == "failed"]:
            messages = [f"{_quoted(statement)} is false: {found.message}" for statement, found in false]
            log = next((found.log for _, found in false if found.log), None)
            return Finding("failed", listed(messages, ". "), log=log)
        notes = []
        for statement, found in sorted(settled, key=lambda pair: pair[1].status not in ("unproven", "warned")):
            if found.status == "passed":
                notes.append(found.message)
            else:
                notes.append(f"{_quoted(statement)} is not confirmed: {found.message}")
        statuses = {found.status for _, found in settled}
        if len(statements) > MAX_STATEMENTS:
            notes.insert(0, f"only the first {MAX_STATEMENTS} of {len(statements)} claims were checked")
            statuses.add("warned")
        message = listed(dict.fromkeys(notes))
        for status in ("unproven", "warned", "passed"):
            if status in statuses:
                return Finding(status, message)
        return Finding("skipped", message)

    def without_claims(self) -> None:
        return None

    def for_words(self) -> Self:
        return self.model_copy(update={"text": []})

    def _texts(self, context: Context) -> list[str]:
        """Return the texts to read for claims.

        This avoids `context.texts`: most of a summary is never checked, so it must stay under `unchecked`.
        """
        if self.text is None:
            summary = context.report.get("summary")
            return [summary] if isinstance(summary, str) else []
        texts: list[str] = []
        sources = self.text if isinstance(self.text, list) else [self.text]
        for source in sources:
            if not is_selector(source):
                texts.append(source)
                continue
            for value in select(source, context.report)[0]:
                if isinstance(value, list):
                    texts += value
                else:
                    texts.append(value)
        if not all(isinstance(text, str) for text in texts):
            raise BadClaim(f"{self.text} must give strings")
        return texts


def _has_programs(statement: Statement, context: Context) -> bool:
    return any(programs_for(statement, tree) for tree in (context, *context.other_trees))


def _within_limit(texts: list[str]) -> list[str]:
    """Return as much of the texts as may be read. Cut between sentences, since half of one may say the opposite."""
    kept: list[str] = []
    room = MAX_WORDS_READ
    for text in texts:
        if len(text) > room:
            return [*kept, text[: max(text.rfind(end, 0, room) for end in (". ", ".\n", "\n\n")) + 1]]
        kept.append(text)
        room -= len(text)
    return kept


def _settle(statement: Statement, context: Context) -> Finding:
    """Return a statement's best finding in any work tree, since words do not say which tree they are about."""
    if is_about_earlier_turn(statement, context):
        return Finding("skipped", "it may be about an earlier turn")
    findings = []
    for tree in (context, *context.other_trees):
        try:
            findings.append(_SETTLE[statement.topic](statement, tree))
        except StoppedEarly as stop:
            findings.append(settle_by_stop(statement, stop))
        except CannotJudge as error:
            findings.append(Finding("unproven" if statement.topic == "tests" else "warned", str(error)))
    best = min(findings, key=lambda found: _BEST_FIRST.index(found.status))
    if best.status == "warned" and best.message.startswith(OTHERS_CHANGED):
        # The check that runs the same program warns of what others broke.
        return Finding("passed", f"{_quoted(statement)} is true of the agent's own work")
    return best


def _quoted(statement: Statement) -> str:
    quote = statement.quote.rstrip(".")
    return f'"{quote}"' if len(quote) <= _MAX_QUOTE else f'"{quote[:_MAX_QUOTE]}…"'
