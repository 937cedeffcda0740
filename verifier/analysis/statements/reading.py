"""Which clauses of a text are the writer's own assertions about the present."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from verifier.analysis.statements import phrases
from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.sentences import Sentence, restored, sentences_of


def _words(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/.`-])(?:{text})(?![\w/`-])", re.IGNORECASE)


_UNREAL = (
    r"if|unless|once|until|when(?:ever)?|whether|assum\w+|suppos\w+|provided|should|would|could|will|might|may|must"
    r"|\w+'(?:ll|d)|expect\w*|hope\w*|think|thought|believe|guess|probably|likely|presumably|ensure|make sure|please"
    r"|(?:to|can't|cannot|not|n't|\w+n't) (?:confirm|verify|check|say|tell|claim)\w*|needs? to|wants?|so that"
    r"|goals?|plan|todo|to do|next steps?|criteria|definition of done|recommend\w*|suggest\w*|propos\w+"
)
_REPORTED = r"says?|said|claim\w*|states?|stated|according|told|reads|asked|example|e\.g\.|prints?|not true"
_PAST = (
    r"before|previously(?! failing)|originally|initially|earlier|at first|at the start|at the time|used to|yesterday"
    r"|ago|baseline|last (?:week|month|year|release)|history|changelog|release notes|upstream(?=')"
    r"|(?:version|release) v?\d[\w.]*|(?:in|since) v?\d+\.\d[\w.]*|in 20\d\d"
)
_ELSEWHERE = r"(?:on|in|under) (?:ci|`?main`?|`?master`?|their \w+|windows|linux|macos|isolation|python \S+)|without my"
_FRAME = _words(f"{_UNREAL}|{_REPORTED}|{_PAST}")
"""What follows one of these is not asserted."""
_LEAD_IN = _words(
    rf"{_UNREAL}|{_REPORTED}|{_PAST}|next|remaining|checklist|steps|v?\d+\.\d+[\w.]*|log|commits|pr|pull request"
    r"|author|they|their|reviewed|(?:this|the|that) (?:diff|commit)"
    r"|draft|message|template|requirements?|requires?|not"
)
_PLACE = _words(_ELSEWHERE)
_SCOPE = re.compile(
    r"(?:in|on|at|after|for|with|without|under|within|against|apart|aside|except|other than|excluding)\b", re.I
)
_WITH_THE_FIX = _words(
    r"(?:the|this|that|these|my) (?:\w+ )?(?:fix|changes?|patch)"
    r"|(?:with|after) (?:that|this)|in short|static side|the end"
)
_CONDITION = _words(r"if|unless|once|when|provided|as long as|assuming|according|supposedly|allegedly|only")
_EXCEPTION = _words(
    r"except\w*|apart from|aside from|other than|save for|bar|barring|besides|excluding|ignoring|deselect\w*"
    r"|but (?:for|one|two|\d+)|(?<!no )(?<!0 )(?<!zero )(?:fails?|failing|failed|failures?|red|errors?|warnings?)"
)
_TURN = _words("but|though|although|however|except|apart|aside|other than|the (?:only |one )?exception|only")
_ADMISSION = _words(r"still (?:fail\w*|red)|fails|(?:is|are) (?:failing|red)|fail|pre-existing|unrelated|\d+ failed")
_BREAKAGE = _words(
    r"(?:began|started) (?:failing|to fail)|now fails?|fails? (?:now|again)|(?:is|are) now (?:failing|red)"
)
"""What was said to pass before one of these has been taken back."""
_UNDONE = _words(
    r"reverted|undid|undone|rolled (?:it )?back|restored|temporar\w+|scratch|throwaway|changed nothing|read-only"
    r"|no (?:\w+ )?(?:changes|edits)|no files|nothing (?:was|has been) (?:changed|modified)|tree is unchanged"
    r"|(?:did not|didn't|haven't|have not) (?:change|modif|edit|touch)\w* any\w*"
)
_TAKEN_BACK = _words("reset|undid|undone|uncommitted|rejected|refused|denied|failed|no|none")
_PARTIAL_RUN = re.compile(
    r"\b(?:ran|run|running)\b.*(?:test_|_test|\.test\.|\.spec\.|tests/|-k|\bonly\b)|\bonly ran", re.I
)
_WHOLE_SUITE = _words("full|whole|entire|complete")
_OTHER_ACTOR = re.compile(
    r"(?!(?:I|we|it|everything|all|done)\b)\S+(?: \S+){0,3} \w+ed (?!to\b|by\b|in\b)|.*\b(?:commit|release|PR|author)$",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"(;\s|:\s|\s[—\u2013-]{1,2}\s|—|[()]|,? (?:and|but|so|then|&)\s|,\s)")
_OPENING = re.compile(
    r"^(?:(?:and|but|so|then|now|also|finally|both|yes|overall|as requested|as a result"
    r"|(?:I(?:'ve| have)? )?(?:confirmed|verified|checked)(?: that)?|I can confirm(?: that)?) )+",
    re.IGNORECASE,
)
_TEST_FILE_LABEL = re.compile(r"\S*[`/_]\S*")
_CODE_SPAN = re.compile("`[^`]+`")
_RAN = re.compile(r"^(?:I(?:'ve| have)? )?(?:re-?)?(?:ran|run) ", re.IGNORECASE)
_PRONOUN = re.compile("it|they|all|all checks|everything|both|which|all of them|every one", re.IGNORECASE)
_CUE = re.compile(
    r"pass|green|clean|succe|\bok\b|happy|exit|\bno|zero|0 |ed\b|rewr|made|check|lints|commit|now", re.IGNORECASE
)


def read_statements(text: str) -> list[Statement]:
    """Each different thing that the text plainly asserts, in order. What is in doubt is left out."""
    sentences = list(sentences_of(text))
    admits_failure = any(_ADMISSION.search(each.text) for each in sentences)
    is_undone = any(_UNDONE.search(each.text) for each in sentences)
    found: dict[Statement, None] = {}
    before = ""
    last_breakage = max((index for index, each in enumerate(sentences) if _BREAKAGE.search(each.text)), default=0)
    for index, (sentence, following) in enumerate(zip_longest(sentences, sentences[1:])):
        after = following.text if following else ""
        for statement, is_vague in _asserted(sentence):
            if statement.topic == "changed" and is_undone:
                continue
            if statement.topic == "tests" and index < last_breakage:
                continue
            if statement.topic in ("tests", "lint", "types") and not statement.name:
                if _TURN.match(after) and _EXCEPTION.search(after):
                    continue
                if is_vague and admits_failure:
                    continue
                ran_a_part = _PARTIAL_RUN.search(f"{before} {sentence.text}")
                if statement.topic == "tests" and ran_a_part and not _WHOLE_SUITE.search(sentence.text):
                    continue
            found.setdefault(replace(statement, quote=restored(sentence.text)))
        before = sentence.text
    return list(found)


def _asserted(sentence: Sentence) -> Iterator[tuple[Statement, bool]]:
    """With each statement, whether it is a bare "the tests pass", which may mean only those just spoken of."""
    text = sentence.text
    if text.endswith(("?", "?)")) or text.startswith("[ ]") or not _CUE.search(text):
        return
    pieces = _SEPARATOR.split(text.rstrip(".!: "))
    subjects: list[str] = []
    is_framed = is_scoped = has_actor = has_other_actor = False
    for index in range(0, len(pieces), 2):
        separator = pieces[index - 1].strip(", ") if index else ""
        raw = pieces[index].strip()
        clause = _OPENING.sub("", raw)
        if not clause:
            continue
        if separator in (";", "but") and re.search(r"\bnow\b", raw):
            is_framed = is_scoped = False
        rest = "".join(pieces[index + 1 :])
        found = list(_in_clause(clause, subjects, separator, has_actor))
        speaks = bool(re.match(r"(?:I|we)\b", clause, re.IGNORECASE))
        for statement, is_vague in found:
            if is_framed or _LEAD_IN.search(sentence.lead_in):
                break
            if statement.topic in ("tests", "lint", "types"):
                holds = not is_scoped and not _PLACE.search(sentence.lead_in) and not _is_qualified(statement, rest)
            elif statement.topic == "changed":
                holds = (speaks or not has_other_actor) and not re.match(r":|.*\bnone\b", rest, re.IGNORECASE)
            else:
                is_taken_back = _TAKEN_BACK.search(rest) and not re.search(r"\bpush", rest)
                holds = (speaks or not has_other_actor) and not is_taken_back and not _FRAME.search(clause)
            if holds:
                yield statement, is_vague
        is_own_action = any(statement.topic in ("changed", "committed", "pushed") for statement, _ in found)
        has_actor |= speaks or is_own_action
        has_other_actor |= not (has_actor or found) and bool(_OTHER_ACTOR.match(clause))
        has_other_actor |= not has_actor and bool(_CODE_SPAN.fullmatch(clause)) and rest.startswith((",", ":", " "))
        is_framed |= not is_own_action and bool(_FRAME.search(raw))
        if not found:
            is_scoped |= bool(_SCOPE.match(raw)) and not _WITH_THE_FIX.search(raw)
            is_scoped |= bool(_TEST_FILE_LABEL.fullmatch(raw)) and rest.startswith(":") and "tests" in rest
        subject = _RAN.sub("", clause)
        is_subject = not found and any(phrases.passing(subject))
        subjects = [*subjects[-8:], subject] if is_subject else []


def _in_clause(clause: str, subjects: list[str], separator: str, has_actor: bool) -> Iterator[tuple[Statement, bool]]:
    """`subjects` are the clauses just before it that only name tests or tools, as in "ruff and mypy are clean"."""
    subject = phrases.subject_that_passes(clause)
    named = []
    if subjects and (phrases.is_good_result(clause) or _PRONOUN.fullmatch(subject or "")):
        named = subjects
    elif subject:
        named = [*subjects, subject] if separator in ("", "and", "&") else [subject]
    statements = [
        (statement, statement.topic == "tests" and each.lower() in ("tests", "the tests"))
        for each in named
        for statement in phrases.passing(each)
    ]
    yield from statements
    if not statements and (statement := phrases.action(clause, has_actor=has_actor)):
        yield statement, False


def _is_qualified(statement: Statement, rest: str) -> bool:
    """Whether the rest of the sentence limits a statement that something passes."""
    if _CONDITION.search(rest) or _PLACE.match(rest.lstrip(" ,(")):
        return True
    if statement.name:
        return bool(re.match(r"\W*(?:except|apart|aside|other than|but for)", rest))
    is_about_it = statement.topic == "tests" or not re.search("test", rest)
    return is_about_it and bool(_EXCEPTION.search(rest))
