"""Finds the report in what an agent hands back."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

MAX_REPORT_BYTES = 1_000_000
MAX_NESTING = 64
MAX_BRACES = 200_000
MAX_REREADS = 50
"""Each failed attempt to parse an object costs a pass over the text before it."""
_LENIENT = json.JSONDecoder(strict=False)
# How far to look on either side of an object for signs of what it is.
_SURROUNDINGS = 80

# A brace that opens JSON, or an attempt at it: single quotes, a bare key, a comment. Not `${name:-x}`.
_OPENING = re.compile(r"""\{(?<!\$\{)(?=\s*+(?:["'“}]|/[/*]|\w++[ \t]*+:|\Z))""")
# Matches up to the next brace outside a string, or the next fence. It never backtracks, so it takes linear time.
_TO_BRACE = re.compile(r'(?>(?:[^{}"\n]++|"(?>(?:[^"\\\n]++|\\.)*)"?|\n(?![ \t]*+(?:```|~~~)))*)')
_NEXT_FIELD = re.compile(r'\s*+,\s*+"\w++"\s*+:')
_KEY = re.compile(r"""(?<!\w)(\w++)["'”]?\s*+:""")
_BEFORE_VALUE = re.compile(r'(?:[\[,]|"\s*:)\s*\Z')
_BEFORE_BLOCK = re.compile(r"(?:\n|:[*_]*|(?:```|~~~)\w*)[ \t]*\Z")
_BEFORE_CODE_SPAN = re.compile(r"[^\s:`][ \t]*\(?`\Z")
_SENTENCE_GOES_ON = re.compile(r"[`.,;)]* +[^\W\d]")
_OPEN_FENCE = re.compile(r"(?:```|~~~)[`~]*\w*\Z")
_SURROGATE = re.compile("[\ud800-\udfff]")


class NoReport(Exception):
    """There is no usable report. The message is written for the agent."""


@dataclass(frozen=True, slots=True)
class _Candidate:
    """Holds text that looks like a JSON object, with a little of what surrounds it."""

    before: str
    source: str
    after: str
    start: int

    @property
    def is_broken(self) -> bool:
        try:
            json.loads(self.source, strict=False)
        except (ValueError, RecursionError):
            return True
        return False

    @property
    def is_set_apart(self) -> bool:
        if not self.source.endswith("}"):
            return True  # cut off, so what follows it says nothing
        in_sentence = "\n" not in self.source and _SENTENCE_GOES_ON.match(self.after)
        return not in_sentence and bool(_BEFORE_BLOCK.search(self.before) or not self.after.strip())

    @property
    def is_mention(self) -> bool:
        """Tell whether the object is only mentioned in prose: `{}`, a code span, or invalid JSON in mid-sentence."""
        if _BEFORE_CODE_SPAN.search(self.before):
            return True
        return not self.is_set_apart and (self.source == "{}" or self.is_broken)

    def is_meant_for(self, schema: dict[str, Any]) -> bool:
        """Tell whether the object is an attempt at a report: it gives up, is cut off, or has the schema's keys."""
        required, properties = set(schema.get("required", ())), schema.get("properties", {})
        known = required.union(properties)
        if not known or not self.source.endswith("}"):
            return True
        try:
            fields = json.loads(self.source, strict=False)
        except (ValueError, RecursionError):
            fields = dict.fromkeys(_KEY.findall(self.source), "")
        if isinstance(fields.get("blocked"), str) or "task_items" in fields:
            return True
        has_most_required = 2 * len(required.intersection(fields)) > len(required)
        # Part of a report counts if it has words, which may take the earlier one back. `files` is in much other JSON.
        texts = [key for key, field in properties.items() if isinstance(field, dict) and field.get("type") == "string"]
        has_words = not texts or any(key in fields for key in texts)
        return has_most_required or (has_words and 0 < len(fields) <= 2 * len(known.intersection(fields)))


def find_report(text: str) -> dict[str, Any]:
    return split_report(text)[0]


def holds_report(text: str, schema: dict[str, Any]) -> bool:
    """Tell whether the text has an object that is meant as a report, be it valid or not."""
    if text.count("{") > MAX_BRACES:
        return True
    return any(not found.is_mention and found.is_meant_for(schema) for found in _whole_candidates(text))


def split_report(text: str, schema: dict[str, Any] | None = None) -> tuple[dict[str, Any], str]:
    """Return the last JSON object in the text, fenced or bare, and the rest of the text.

    An object that has little in common with the schema is an example, and counts only if there is nothing better.
    If the one that is meant as the report is broken or invalid, no earlier one stands in for it.
    """
    if text.count("{") > MAX_BRACES:
        raise NoReport(f"the message has more than {MAX_BRACES:,} opening braces; send the report without the data")
    report = example = mention = None
    for candidate in _whole_candidates(text):
        if candidate.is_mention:
            mention = candidate
        elif candidate.is_meant_for(schema or {}):
            report = candidate
        else:
            example = candidate
    if last := report or example or mention:
        before, after = text[: last.start].rstrip(), text[last.start + len(last.source) :].lstrip()
        if fence := _OPEN_FENCE.search(before[-_SURROUNDINGS:]):
            before, after = before.removesuffix(fence[0]), after.lstrip("`~")
        return _parse(last.source), f"{before.rstrip()}\n\n{after.strip()}".strip()
    raise NoReport("the message holds no JSON object")


def _whole_candidates(text: str) -> Iterator[_Candidate]:
    """Yield the candidates without the pieces of a broken object, whose end could only be guessed."""
    follows_broken = False
    for candidate in _candidates(text):
        if follows_broken and _BEFORE_VALUE.search(candidate.before):
            continue
        if not candidate.is_mention:
            follows_broken = candidate.is_broken
        yield candidate


def _candidates(text: str) -> Iterator[_Candidate]:
    end, rereads = 0, 0
    while opening := _OPENING.search(text, end):
        start = opening.start()
        end = _end_of_object(text, start)
        if rereads < MAX_REREADS:
            # Agents put raw line breaks in strings, which the search for braces takes for a string that was cut off.
            rereads += 1
            with suppress(ValueError, RecursionError):
                parsed_end = _LENIENT.raw_decode(text, start)[1]
                closed_too_soon = _NEXT_FIELD.match(text, parsed_end)
                if not closed_too_soon:
                    end = parsed_end
                rereads -= 1
        yield _Candidate(_before(text, start), text[start:end], text[end : end + _SURROUNDINGS], start)


def _before(text: str, position: int) -> str:
    if position > _SURROUNDINGS:
        return text[position - _SURROUNDINGS : position]
    return "\n" + text[:position]


def _end_of_object(text: str, start: int) -> int:
    """Return the offset at which the braces balance.

    An object that is never closed ends at a fence, or where another one begins.
    """
    depth, position = 1, start + 1
    while depth and (skipped := _TO_BRACE.match(text, position)):
        position = skipped.end()
        if text.startswith("}", position):
            closed_too_soon = depth == 1 and _NEXT_FIELD.match(text, position + 1)
            if not closed_too_soon:
                depth -= 1
        elif text.startswith("{", position) and not _begins_another(text, skipped):
            depth += 1
        else:
            break
        position += 1
    return position


def _begins_another(text: str, skipped: re.Match[str]) -> bool:
    """Tell whether the brace after the skipped text starts a line, in a place where JSON has no value."""
    return text[skipped.end() - 1] == "\n" and not _BEFORE_VALUE.search(skipped[0].rstrip()[-_SURROUNDINGS:])


def _parse(source: str) -> dict[str, Any]:
    if len(source.encode(errors="replace")) > MAX_REPORT_BYTES:
        raise NoReport(f"the report is larger than {MAX_REPORT_BYTES:,} bytes; put long text in a file and name it")
    too_deep = NoReport(f"the report is nested more than {MAX_NESTING} levels deep")
    try:
        report = json.loads(source, strict=False, parse_constant=_finite, parse_float=_finite)
    except json.JSONDecodeError as error:
        near = source[max(error.pos - 30, 0) : error.pos + 30]
        raise NoReport(
            f"the report is not valid JSON: {error.msg}: line {error.lineno} column {error.colno}, near {near!r}"
        ) from None
    except ValueError:
        raise NoReport("the report holds a number with too many digits") from None
    except RecursionError:
        raise too_deep from None
    if _nesting(report) > MAX_NESTING:
        raise too_deep
    # Half of a surrogate pair cannot be written as UTF-8, so it would break whatever prints or stores the report.
    whole: dict[str, Any] = json.loads(_SURROGATE.sub("\ufffd", json.dumps(report, ensure_ascii=False)))
    return whole


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise NoReport(f"the report is not valid JSON: {number[:30]} is not a finite number")
    return value


def _nesting(report: dict[str, Any]) -> int:
    depth = 0
    level: list[Any] = [report]
    while level:
        depth += 1
        items: list[Any] = []
        for value in level:
            items += value.values() if isinstance(value, dict) else value
        level = [item for item in items if isinstance(item, dict | list)]
    return depth
