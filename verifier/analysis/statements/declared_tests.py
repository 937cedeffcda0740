"""Finds the tests that a text says were removed, changed or skipped."""

import re
from collections.abc import Iterator

from verifier.analysis.statements.sentences import Sentence, restored, sentences_of
from verifier.model.declarations import Declarations

MAX_CHARACTERS = 100_000
_PART = r"[\w./:\[\]-]"
TEST_NAME = re.compile(
    rf"(?<!{_PART}){_PART}*(?:test_|_test\b|[tT]est[A-Z]|[a-z]Tests?\b|\.(?:test|spec)\.|\.snap\b){_PART}*"
)

# "Fixed" is left out: it is what one says of a test that the code now passes.
_EDITS = (
    "removed|deleted|dropped|changed|updated|rewrote|rewritten|adjusted|replaced|renamed|corrected|regenerated|edited"
)
_SKIPS = r"skipped|disabled|xfailed|(?:marked|marks)\b(?=.*\b(?:skip|xfail|ignore))"
_VERB = re.compile(rf"\b(?:(?P<skip>{_SKIPS})|{_EDITS}|modified|now (?:expects|asserts))\b", re.IGNORECASE)
_PASSIVE = re.compile(r"\b(?:was|were|is|are|been)(?: \w+)? $|: $", re.IGNORECASE)
_UNREAL = re.compile(r"\b(?:not|never|no|none|nothing|without|if|should|could|would|will|can)\b|n't\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r";|\s[—\u2013-]\s|—|,? (?:but|because|since|so|which|to (?:make|get|fix|pass|satisfy))\b")
_OTHER_VERB = re.compile(
    r"(?:,| and) (?:\w+ed|ran|kept|left|made|now|wrote|all)\b|\b(?:pass(?:es)?|fails?|untouched)\b"
)
_ABOUT_TESTS = re.compile(r"\b(?:tests?|specs?|snapshots?|fixtures?|assertions?|cases?)\b", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`]+)`")


def declared_in(text: str) -> Declarations:
    found: list[tuple[str, bool]] = []
    for sentence in sentences_of(text[:MAX_CHARACTERS]):
        found += _declared(sentence)
    return Declarations(
        tests=tuple(name for name, is_skip in found if not is_skip),
        skipped=tuple(name for name, is_skip in found if is_skip),
    )


def _declared(sentence: Sentence) -> Iterator[tuple[str, bool]]:
    if sentence.text.endswith("?"):
        return
    clauses = _CLAUSE_END.split(sentence.text)
    if not _VERB.search(clauses[0]) and _ABOUT_TESTS.search(sentence.lead_in):
        # An item under "Removed tests:".
        clauses[0] = f"{sentence.lead_in} {clauses[0]}"
    for clause in clauses:
        for verb in _VERB.finditer(clause):
            before, after = clause[: verb.start()], clause[verb.end() :]
            if _UNREAL.search(before) or _UNREAL.match(after.lstrip()):
                continue
            is_passive = _PASSIVE.search(before) or verb[0].startswith("now ")
            subject = before if is_passive else _object(after)
            for name in _names(subject):
                yield name, bool(verb["skip"])


def _object(words: str) -> str:
    """Return the object in the words after a verb.

    In "updated calc.py and test_add passes", the test is not what was updated.
    """
    other = _OTHER_VERB.search(words)
    if other is None:
        return words
    if other[0].startswith((",", " and")):
        return words[: other.start()]
    return words[: other.start()].rpartition(" and ")[0]


def _names(words: str) -> list[str]:
    spans = [restored(span) for span in _CODE_SPAN.findall(words)]
    outside = _CODE_SPAN.sub(" ", words)
    if not _ABOUT_TESTS.search(outside):
        spans = [span for span in spans if TEST_NAME.search(span)]
    bare = (word.strip(",()").rstrip(".:") for word in outside.split())
    return [*spans, *filter(TEST_NAME.fullmatch, bare)]
