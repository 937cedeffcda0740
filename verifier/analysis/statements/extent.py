"""Tells whether a statement that something passes speaks of the whole project, or only of a part."""

import re

from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.sentences import Sentence, restored
from verifier.analysis.statements.subjects import TEST_RUNNERS, runs_a_part
from verifier.analysis.statements.wording import pattern

WHOLE = pattern(r"(?<!than the )\b(?:full|whole|entire|complete) (?:\w+ )?(?:suite|run|project|repo)|\bincluding\b")
_NOT_A_KIND = rf"(?:the|my|all|and|(?:pre-?)?existing|running|project's|test|\d+|{'|'.join(TEST_RUNNERS)})\b"
_SOME = rf"(?<![\w`-])(?!{_NOT_A_KIND})[\w`-]+ (?:tests|specs|(?:test )?suite|test file)\b"
"""This matches tests of one kind, as in "auth tests"."""
_UNIT = r"[\w.-]+/[\w./-]*|\S*(?:test_\w+|_test|\.test|\.spec)\.\w+|package|module|crate"
_OPENING = pattern(r"(?:^|; )(?:(?:with)?in|inside|on|at|after|for|with|without|under|scoped|apart|except) ([^,]*), ")
_PLACE = pattern(rf"{_UNIT}|^`[^`]+`$|\b(?:folder|directory|commit|machine|stash\w*|revert\w*)\b")
_LABEL = pattern(rf"(?:`[^`]+`|(?:\S+ ){{0,2}}(?:{_UNIT}|{_SOME})(?: `\S+`)?|(?:targeted|focused) \w+): .*\btests\b")
_HEADING = pattern(rf"(?:^|  )\s*(?:`?(?:{_UNIT})`?(?: tests)?|(?:\S+ )?{_SOME}):?\s*$")
_RAN = pattern(r"\b(?:(?:re-?)?ran|run|running|(?:verified|checked|tested) with) (?P<what>[^:;]*)")
_PART = pattern(
    rf"^(?:\S+ ){{0,3}}?(?:{_SOME}|new file)|\btests (?:for|in|under) (?!the (?:whole|repo|project))"
    r"|test_|_test|\.test\.|\.spec\.|tests/\w|(?<!\S)-k|^only (?!on)"
)
_QUALIFIED = pattern(
    r"^(?:tests|pytest|jest|vitest) \((?![\d`]|all|full|pytest|jest|vitest|npm)[^)]*\):"
    rf"|\b(?:both|my) tests (?:now )?pass|tests I (?:added|wrote) pass|pass \((?:ran )?(?:\w+ )?`?(?:{_UNIT})"
)
_RAN_LESS = pattern(r"\bonly (?:re-?)?ran|(?:not|n't) (?:re-?)?run the (?:full|whole|entire|rest)")
_SOME_FAIL = pattern(r"(?<!fixed )(?<!the )\b[1-9]\d* (?:[\w-]+ )?(?:fail|errors?\b)|\((\d+)/(?!\1\))\d+\)|ures: [1-9]")
_WROTE_TESTS = pattern(r"\b(?:added|wrote|updated) (?:\S+ ){0,3}tests\b.*\bthe tests (?:now )?pass")


def is_of_a_part(statement: Statement, before: str, sentence: Sentence, after: str) -> bool:
    """Tell whether the words around a statement limit it. `before` and `after` are the neighbouring sentences."""
    text = sentence.text
    is_tally = statement.topic == "tests" and re.search(r"\d (?:\w+ ){0,2}pass|pass\w* \(\d", text)
    if is_tally and (_SOME_FAIL.search(text) or (not statement.name and _SOME_FAIL.search(after))):
        return True
    if statement.topic not in ("tests", "lint", "types") or WHOLE.search(text):
        return False
    opening = _OPENING.search(text)
    if opening and (_PLACE.search(opening[1]) or not (statement.is_complete or statement.name)):
        return True
    if statement.name or statement.topic != "tests":
        return not statement.name and bool(_LABEL.match(text))
    # A command in the statement itself says what ran.
    near = text if statement.tool else f"{before} {text}"
    if _LABEL.match(text) or _QUALIFIED.search(text) or _HEADING.search(sentence.lead_in) or _WROTE_TESTS.search(near):
        return True
    if any(runs_a_part(restored(span)) for span in re.findall("`([^`]+)`", near)):
        return True
    return bool(_RAN_LESS.search(f"{near} {after}")) or any(_PART.search(run["what"]) for run in _RAN.finditer(near))
