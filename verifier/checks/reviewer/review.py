"""Gathers what the reviewer is shown, and keeps those of its findings whose quotes are really there."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from pydantic import BaseModel, ValidationError

from verifier.analysis.syntax.model import shorten
from verifier.checks.base import Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.reviewer.diff import NumberedDiff, lines_of
from verifier.checks.reviewer.rules import instruction_files
from verifier.checks.support.quotes import is_quoted
from verifier.model.asking import NoReply, Reply
from verifier.model.changes import paths_of
from verifier.redaction.redactor import Redactor

MAX_FINDINGS = 3
MAX_READ = 20
MAX_MESSAGE = 300
MAX_RULE = 120
MAX_QUOTED_LINES = 12
NEAR = 10

_MARGIN = re.compile(r"(?m)^ *\d* *[-+ ]\| ")
_TEXT = {"type": "string"}
_REMARK = {
    "type": "object",
    "properties": {"path": _TEXT, "line": {"type": "integer"}, "quote": _TEXT, "rule": _TEXT, "message": _TEXT},
    "required": ["path", "line", "quote", "message"],
}
SCHEMA = {"type": "object", "properties": {"findings": {"type": "array", "items": _REMARK}}, "required": ["findings"]}


class ReviewRemark(BaseModel):
    path: str
    line: int
    quote: str
    rule: str | None = None
    message: str


class ReviewerAnswer(BaseModel):
    findings: list[ReviewRemark]


class Review:
    """Holds what the model is shown, against which its answer is checked."""

    def __init__(self, context: Context) -> None:
        self._changes = context.changes
        self._redactor = Redactor(context.environment, context.workspace.root)
        self.task = self._redactor.text(context.task_words)
        self.diff = NumberedDiff(context, self._redactor)
        self.rules = instruction_files(self.diff.before, paths_of(context.changes.own), self._redactor)

    def finding(self, reply: Reply) -> Finding:
        """Raises NoReply for an answer of the wrong form."""
        try:
            remarks = ReviewerAnswer.model_validate(reply.output).findings[:MAX_READ]
        except ValidationError:
            raise NoReply("its answer has the wrong form", reply.usage) from None
        confirmed = list(filter(None, map(self._confirmed, remarks)))
        kept = list(dict.fromkeys(confirmed))[:MAX_FINDINGS]
        lines = [f"{found.path}:{found.line}: {found.message}" for found in kept]
        if dropped := len(remarks) - len(confirmed):
            lines.append(f"({dropped} dropped, for quotes that the work and its rules do not bear out)")
        if self.diff.left_out:
            lines.append(f"(not in its diff: {listed(self.diff.left_out, ', ')})")
        if not kept:
            return Finding("passed", " ".join(["a model read the diff, and left no finding", *lines]))
        locations = tuple(replace(found, message=f"A model's opinion: {found.message}") for found in kept)
        return Finding("warned", "a model's opinion, not a test's result: " + "\n".join(lines), locations=locations)

    def _confirmed(self, remark: ReviewRemark) -> Location | None:
        path, rule = remark.path.removeprefix("./"), (remark.rule or "").strip()
        is_own = path in paths_of(self._changes.own)
        # Something left out may belong in a file that nobody changed.
        if not is_own and (not rule or path in paths_of(self._changes.all)):
            return None
        line = self._line_of(path, _MARGIN.sub("", remark.quote), remark.line)
        message = shorten(self._redactor.text(remark.message), MAX_MESSAGE)
        if line is None or not message:
            return None
        if not rule:
            return Location(path, line, message)
        if source := self._source_of(rule, path):
            return Location(path, line, f'{message} ({source} says "{shorten(rule, MAX_RULE)}")')
        return None

    def _source_of(self, rule: str, path: str) -> str | None:
        if is_quoted(rule, self.task):
            return "the task"
        applying = (file for file in self.rules if PurePosixPath(path).is_relative_to(file.folder))
        return next((file.path for file in applying if is_quoted(rule, file.text)), None)

    def _line_of(self, path: str, quote: str, cited: int) -> int | None:
        """Return where the quote starts, nearest to the cited line. The diff gives a removed line no number."""
        lines = lines_of(self.diff.after.text(path))
        near = range(max(cited - NEAR, 1), min(cited + NEAR, len(lines)) + 1)
        places = []
        for length in range(1, MAX_QUOTED_LINES + 1):
            for line in sorted(near, key=lambda line: abs(line - cited)):
                places.append((line, "\n".join(lines[line - 1 : line - 1 + length])))
        removed = self.diff.removed.get(path, {})
        places += [(line, "\n".join(removed[line])) for line in sorted(removed, key=lambda line: abs(line - cited))]
        for line, text in places:
            if is_quoted(quote, text) or is_quoted(quote, self._redactor.text(text)):
                return min(line, len(lines) or 1)
        return None
