"""Finds why a stub or a fitted answer may stay: the task asked for it, or the agent does not call it done."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.statements.unfinished import Remarks
from verifier.analysis.syntax.model import Placeholder, shorten
from verifier.checks.context import Context, texts_in

FIELD = "asked_for"
MAX_REASON = 200

Found = Placeholder | SourceFinding


class AskedFor:
    def __init__(
        self, context: Context, found: Sequence[Found], asked: re.Pattern[str], admitted: re.Pattern[str]
    ) -> None:
        self._context = context
        names = {name for finding in found for name in (finding.function, _stem(finding))}
        items = context.task.items if context.task else []
        prompts = dict.fromkeys([context.transcript.latest_prompt, context.transcript.prompt])
        self._task = Remarks("\n\n".join([*items, *prompts]), asked, names)
        # The parent is not shown the words outside a report, so they admit nothing.
        fields = {key: value for key, value in context.report.items() if key != FIELD}
        self._answer = Remarks("\n\n".join([*texts_in(fields), context.answer]), admitted, names)
        self._reasons = {name: why for name, why in self._declared() if why.strip()}

    def calls_implemented(self, found: Found) -> bool:
        return found.function in self._task.implemented or found.function in self._answer.implemented

    def excuse(self, found: Found) -> str | None:
        """Return the finding with the reason why it only warns, or None if it fails."""
        path, function = found.path, found.function
        names = (f"{path}::{function}", f"{path}:{found.line}", function, path)
        declared = next((self._reasons[name] for name in names if name and name in self._reasons), "")
        if reason := declared or self._answer.about(function, _stem(found)):
            return f'{found}, which stays on the agent\'s word: "{shorten(reason, MAX_REASON)}"'
        if request := self._task.about(function, _stem(found)):
            return f'{found}, which the task may have asked for: "{shorten(request, MAX_REASON)}"'
        if not self._context.has_report and not self._context.declarations.advice:
            # Nothing is handed in at a try, or at a team's check.
            return f"{found}, which fails if the work is called done"
        return None

    def advice(self, found: Found, state: str) -> str:
        name = found.function or found.path
        if self._context.is_branch:
            return f"If it was asked for, say why in a commit message, with a trailer: Asked-For: {name}: REASON"
        if self._context.has_report:
            entry = f'{{"name": "{name}", "why": "..."}}'
            return f'If it was asked for, add "{FIELD}": [{entry}] to the report, naming each function or file'
        return f"If it was asked for, say so in your answer, as in: `{name}` is {state}, because ..."

    def _declared(self) -> Iterator[tuple[str, str]]:
        entries = list(self._context.declarations.asked_for)
        given = self._context.report.get(FIELD)
        for entry in given if isinstance(given, list) else [given]:
            if isinstance(entry, dict) and isinstance(entry.get("name"), str) and isinstance(entry.get("why"), str):
                entries.append((entry["name"], entry["why"]))
        for written, why in entries:
            name = written.strip("` ()").removeprefix(f"{self._context.root}/").removeprefix("./")
            yield name, why
            # A method may be named with its class.
            if method := re.fullmatch(r"(.+::)?[A-Z]\w*(?:\.|::)(\w+)", name):
                yield f"{method[1] or ''}{method[2]}", why


def _stem(found: Found) -> str:
    return PurePosixPath(found.path).stem
