"""Holds the `files_exist` check."""

import codecs
import json
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NoReturn

import regex
from pydantic import Field, field_validator

from verifier.analysis.patterns import PATTERN_SECONDS
from verifier.analysis.schemas import JsonSchema, violations
from verifier.analysis.selectors import BadClaim, Values, is_selector
from verifier.checks.base import MAX_LISTED, Check, Finding, listed
from verifier.checks.context import Context
from verifier.checks.support.reading import File, read_claimed
from verifier.errors import CannotJudge
from verifier.model.strict import as_list


class FilesExist(Check):
    """Each of these paths must be a regular file in the workspace, with the content that is asked for."""

    type: Literal["files_exist"]
    paths: Values
    allow_empty: bool = False
    """Accept a file that holds nothing, or only whitespace."""
    contains: Values = Field(default=[])
    """Regular expressions that each file must match. Text that a selector takes from the report is sought as it is."""
    json_schema: JsonSchema | None = Field(default=None, alias="schema")
    """A JSON Schema that each file must be valid against."""

    @field_validator("contains")
    @classmethod
    def _compiles(cls, contains: str | list[str]) -> str | list[str]:
        for pattern in as_list(contains):
            try:
                if not is_selector(pattern):
                    regex.compile(pattern)
            except regex.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return contains

    def evaluate(self, context: Context) -> Finding:
        paths = list(dict.fromkeys(context.texts(self.paths)))
        if not paths:
            return Finding("skipped", "no files to look at")
        patterns: list[str] = []
        for source in as_list(self.contains):
            texts = context.texts(source)
            if is_selector(source):
                texts = [regex.escape(text, literal_spaces=True) for text in texts]
            patterns += texts
        problems: list[str] = []
        for path in paths:
            try:
                problems += self._problems(read_claimed(context, path), patterns)
            except BadClaim as error:
                problems.append(str(error))
        if problems:
            return Finding("failed", listed(problems))
        return Finding("passed", f"found {listed(paths, ', ')}")

    def _problems(self, file: File, patterns: list[str]) -> Iterator[str]:
        if not self.allow_empty and file.content is not None and not file.content.removeprefix(codecs.BOM_UTF8).strip():
            yield f"{file.path} is empty"
            return
        for pattern in patterns:
            if not _matches(pattern, file):
                yield f"{file.path} has nothing that matches `{pattern}`{file.encoding_hint}"
        if self.json_schema is None:
            return
        try:
            found = islice(violations(self.json_schema, json.loads(file.text, parse_constant=_refuse)), MAX_LISTED)
            yield from (f"{file.path} does not match its schema at {violation}" for violation in found)
        except ValueError as error:
            yield f"{file.path} is not JSON: {error}{file.encoding_hint}"
        except RecursionError:
            raise CannotJudge(f"{file.path} is nested too deeply to check") from None


def _matches(pattern: str, file: File) -> bool:
    try:
        return bool(regex.search(pattern, file.text, regex.MULTILINE, timeout=PATTERN_SECONDS))
    except TimeoutError:
        raise CannotJudge(f"`{pattern}` took more than {PATTERN_SECONDS} s on {file.path}; simplify it") from None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")
