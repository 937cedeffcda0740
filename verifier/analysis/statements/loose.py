"""Reads claims in free wording, which are known by a subject with a word of success after it.

These patterns would misread a caveat, so they count only in a text that has no reservation on their topic.
"""

import re
from collections.abc import Iterator

from verifier.analysis.statements.loose_actions import loose_actions
from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.reservations import ALL_MENDED, NO_FAULTS
from verifier.analysis.statements.sentences import Sentence
from verifier.analysis.statements.subjects import passing
from verifier.analysis.statements.wording import CONDITION, DENIED, PLACE, is_framed, may_assert, pattern

MAX_SUBJECT_WORDS = 5
MAX_SUBJECTS = 10

_WORD = re.compile(r"`[^`]+`|[\w'#/-]+(?:\.[\w/-]+)*")
_MAY_NAME_A_CHECK = pattern(r"test|suite|spec|lint|typ|\brun\b|`|mypy|pyright|tsc|ruff|flake8|jest|mocha|clippy|vet")
_IDENTIFIER = re.compile(r"`([a-z]\w*[_A-Z]\w+)`")
# Each subject is replaced by this mark, and then the marks are looked for.
_MARK = "§"
_START = (
    r"(?:(?:^|[,;:(—\u2013|] ?)(?:with |both )?"
    r"|\b(?:and|but|so|now|then|in place|got|that|ran|re-?ran|running|run of|leaves|leaving|yes) )"
    r"(?:(?:a|all|the|my|remaining|fresh|final|last|local|clean|full|complete) )*"
)
_LIST = r"(?P<list>§(?:(?:,? (?:and|&|plus) |, )(?:the )?§)*)"
_STOP = (
    r"and|but|or|not|\w+n't|never|was|were|had|to|that|which|who|in|on|for|of|from|by|if|when|can|could|should|would"
    r"|will|must|may|might|needs?|an?|the|has to|no|only|mostly"
    r"|almost|nearly|sometimes|usually|partly|otherwise|itself to"
)
_FILLER = (
    rf"(?: \([^()]{{0,40}}\)|[:,]| [—\u2013→-]| back to| continues? to| to(?= pass\b)"
    r"| (?:on|across|over) the (?:whole|entire) \w+"
    rf"| (?!(?:{_STOP})\b)[\w']+){{0,5}}?"
)
_SUCCESS = (
    rf"(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|succeed(?:s|ed)?|success(?:ful(?:ly)?)?|ok|happy|satisfied|{NO_FAULTS}"
    r"|exit(?:s|ed)? (?:with )?(?:code |status )?(?:0|zero)"
    r"|(?:reports|finds|found|flags|shows|has|back with) (?:none|nothing(?: more| left)?(?: to \w+(?: about)?)?)"
    r"|accepts the (?:\w+ )?(?:code|codebase|project)"
    rf"|(?P<all>\d+) ?/ ?(?P=all)|{ALL_MENDED})(?![\w'-])"
)
_PRONOUN = r"(?:it|they|all(?: three| four| of them| \d+)?|both|everything|each|which|every one)"
_THEY_PASS = f"{_PRONOUN}{_FILLER} {_SUCCESS}"
_FAULTS = r"(?:errors?|issues|warnings?|problems|findings|violations?|offen[cs]es|failures?)"
_FORMS = [
    pattern(rf"{_START}{_LIST}{_FILLER} \(?{_SUCCESS}"),
    pattern(rf"\b(?:ran|re-?ran|run|running) {_LIST}[^§;.]{{0,60}}?(?:[,:;.—] ?| )(?:and )?{_THEY_PASS}"),
    pattern(rf"\b(?:against|with|via) {_LIST}, {_THEY_PASS}"),
    pattern(rf"\bwith {_LIST} (?:passing|green|clean)"),
    pattern(rf"\bnothing in {_LIST} (?:fails|is failing)"),
    pattern(
        rf"\b(?:clears|cleared|fixed|resolved) (?:all|every|the last)(?: of| the| \d+| outstanding)* {_LIST} {_FAULTS}"
    ),
    pattern(rf"(?<!not )\b(?:no|zero|0) (?:(?:more|remaining|outstanding) )?{_LIST} {_FAULTS}"),
    pattern(rf"\b(?:no|zero|0) (?:more |remaining )?{_FAULTS}(?: left| remain\w*)? (?:in|from|under|with) {_LIST}"),
    pattern(rf"\b(?:takes|took|brings|brought) {_LIST} from \d+ \w+ (?:down )?to (?:zero|0|none)"),
]
_TICKED = pattern(rf"{_LIST}(?: \([^()]*\))?:?")
_WHOLE = (
    r"no|zero|0|all|every(?:thing|where)?|\d[\d.]*\w*|full|me|flying|maven|gradle|strict|§|only the usual"
    r"|(?:the |a |my |this |these )?(?:whole|entire|full|board|repo|repository|project|codebase|tree|final|last|fresh"
    r"|end|fix|changes?|patch|branch|machine|rest)"
)
# After the word of success: anything but an object, or a phrase that limits it to a part or a place.
_UNLIMITED = pattern(
    rf"\s*(?:$|[,;:.!()—\u2013-]|(?:and|but|so|now|again|too|here|both|once|twice|as|after\w*|\w+ly|either|left"
    r"|every time|any ?more|remain\w*|anywhere|everywhere|overall|throughout|this time|end to end|from start to"
    r"|all \d+|under (?:maven|gradle)|without)\b"
    rf"|(?:in|on|for|with|under|across|over|at|about|against) (?:{_WHOLE})(?!\w))"
)


def loose_statements(sentences: list[Sentence]) -> Iterator[tuple[int, Statement]]:
    run = ""
    for index, sentence in enumerate(sentences):
        if not may_assert(sentence) or sentence.is_output or PLACE.search(sentence.lead_in):
            continue
        for statement in (*_results(sentence, run), *loose_actions(sentence.text)):
            yield index, statement
        run = sentence.text if re.search(r"\b(?:[Rr]an|[Rr]e-?ran)\b", sentence.text) else ""


def _results(sentence: Sentence, run: str) -> Iterator[Statement]:
    """Yield the results that the sentence states.

    `run` is the sentence before, if that tells of a run to which this one may refer.
    """
    text = sentence.text
    if run and re.match(rf"(?i)(?:{_PRONOUN}|no|zero) ", text):
        text = f"{run} {text}"
    marked, subjects = _mark_subjects(text)
    if not 0 < len(subjects) <= MAX_SUBJECTS or re.match("`[^`]+`: ", marked):
        return
    matches = [match for form in _FORMS for match in form.finditer(marked)]
    if sentence.is_ticked and (ticked := _TICKED.fullmatch(marked)):
        matches.append(ticked)
    for match in matches:
        rest = marked[match.end() :]
        is_now = " now" in match[0] or rest.startswith(" now")
        if is_framed(marked[: match.end()], is_now=is_now) or not _UNLIMITED.match(rest):
            continue
        if DENIED.match(rest) or CONDITION.search(rest.replace("only the usual", "")) or PLACE.search(rest):
            continue
        yield from subjects[marked.count(_MARK, 0, match.start("list")) : marked.count(_MARK, 0, match.end("list"))]


def _mark_subjects(text: str) -> tuple[str, list[Statement]]:
    """Return the text with a mark for each run of words that names tests or a checker, and what each stands for."""
    text = text.replace(_MARK, " ")
    spans = list(_WORD.finditer(text))
    pieces: list[str] = []
    subjects: list[Statement] = []
    done = 0
    for index, first in enumerate(spans):
        if first.start() < done:
            continue
        for last in reversed(spans[index : index + MAX_SUBJECT_WORDS]):
            if subject := _subject(text[first.start() : last.end()], text[last.end() :]):
                pieces += [text[done : first.start()], _MARK]
                subjects.append(subject)
                done = last.end()
                break
    return "".join([*pieces, text[done:]]), subjects


def _subject(phrase: str, rest: str) -> Statement | None:
    if (name := _IDENTIFIER.fullmatch(phrase)) and re.match(r":?(?: now)? pass\w*(?:$|[.,;]| now| again| and)", rest):
        # In Rust and Java, a test's name need not say that it is one.
        return Statement("tests", name=name[1])
    if not _MAY_NAME_A_CHECK.search(phrase) and " " in phrase:
        return None
    return next(passing(phrase), None)
