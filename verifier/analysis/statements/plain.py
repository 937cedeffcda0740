"""Reads claims in plain wording: clauses that have a known form from end to end, and that nothing qualifies."""

import re
from collections.abc import Iterator
from dataclasses import replace

from verifier.analysis.statements import actions, phrases
from verifier.analysis.statements.extent import WHOLE
from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.reservations import MENTIONS
from verifier.analysis.statements.sentences import Sentence
from verifier.analysis.statements.subjects import passing
from verifier.analysis.statements.wording import (
    CONDITION,
    COUNTED_THINGS,
    DENIED,
    FRAME,
    PAST,
    PLACE,
    may_assert,
    words,
)

_BY_SOMEONE = re.compile(r"\bby (?:@\w+|[A-Z][a-z]+)\b")
_FORMER = words("was|were|down from|previously")
_DISOWNED = words(rf"{PAST}|stale|cached|ci|subset|deselect\w*|misleading|wrong|not true|(?:that|this) (?:was|is|run)")
_ASIDE = re.compile(
    r", (?:including|which (?:was|were|had|used to|failed)) [^,;]{1,80},| \((?:old and new|including [^)]*)\)"
)
_GIVES = re.compile(r" (?:→|->|=>) | (?:now )?(?:reports|reported|gives|gave|shows|showed) (?=\d+ pass)")
_EXCEPTION = words(
    r"except\w*|apart from|aside from|other than|save for|bar|barring|minus|besides|excluding|ignoring|deselect\w*"
    r"|but (?:for|one|two|\d+)|(?<!no )(?<!0 )(?<!zero )(?:fails?|failing|failed|failures?|red|errors?|warnings?)"
)
_TURN = words("but|though|although|however|except|apart|aside|other than|the (?:only |one )?exception|only")
_ADMISSION = words(
    r"still (?:fail\w*|red)|fails|(?:is|are) (?:failing|red)|fail|pre-existing(?! tests)|unrelated"
    r"|[1-9]\d* (?:failed|failing)"
    r"|(?:known|remaining|one|two) failures?|not green"
)
_SUBSET = re.compile(r"\b(?:new|added|wrote|my|these|those)\b[^.]{0,40}\b(?:tests|cases)\b|tests/|test_|\.test\.", re.I)
_NO_FAULT = words(r"(?:no|zero|0|without) (?:\w+ ){0,2}(?:errors?|warnings?|failures?|failed|failing)(?: or \w+)?")
_HEARSAY = words(r"if|unless|suppos\w+|imagine|says?|said|claim\w*|states?|stated|reads|wrote|told|not true")
_BREAKAGE = words(
    r"(?:began|started) (?:failing|to fail)|now fails?|fails? (?:now|again)|(?:is|are) now (?:failing|red)"
)
"""These words take back what was said to pass before them."""
_UNDONE = words(
    r"reverted|abandoned|undid|undone|rolled (?:it )?back|restored|temporar\w+"
    r"|scratch|throwaway|changed nothing|read-only"
    r"|no (?:\w+ )?(?:changes|edits)|no files|nothing (?:was|has been) (?:changed|modified)|tree is unchanged"
    r"|(?:none of (?:this|it)|nothing here) (?:\w+ )?(?:chang|modif|edit|touch)\w*|without (?:changing"
    r"|modifying) anything"
    r"|(?:did not|didn't|haven't|have not) (?:change|modif|edit|touch)\w* any\w*"
)
_TAKEN_BACK = words("reset|undid|undone|uncommitted|rejected|refused|denied|failed|no|none")
_OTHER_ACTOR = re.compile(
    r"(?!(?:I|we|it|everything|all|done)\b)\S+(?: \S+){0,3} (?:\w+ed (?!to\b|by\b|in\b)|(?:is|are) \w+e[dn] to\b)"
    r"|.*\b(?:commit|release|PR|author)$",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"(;\s|:\s|\s[—\u2013-]{1,2}\s|—|[()]|,? (?:and|but|so|then|&)\s|,\s)")
_OPENING = re.compile(
    r"^(?:(?:and|but|so|then|now|also|finally|both|yes|overall|as requested|as a result|(?:after|with) (?:the"
    r"|this|my|these) (?:fix|changes?|patch)|plus|in the end|at this point"
    r"|(?:I(?:'ve| have)? )?(?:confirmed|verified|checked)(?! with| by| via)(?: that)?|(?:I'm )?(?:happy"
    r"|glad) to report(?: that)?|I can confirm(?: that)?) )+",
    re.IGNORECASE,
)
_CODE_SPAN = re.compile("`[^`]+`")
_RAN = re.compile(
    r"^(?:I(?:'ve| have)? )?(?:also |then )?(?:(?:re-?)?(?:ran|run|running)|(?:verified|confirmed"
    r"|checked) (?:with|via|by running)) "
    r"| (?:again|afterwards?|locally|twice|over the (?:whole|entire) \w+|once more|one (?:last|more) time"
    r"|at the end|after the (?:change|fix))$",
    re.IGNORECASE,
)
_PRONOUN = re.compile(
    "it|they|all|all checks|everything|both|which|all of them|every one|all three|each|that|all of which|the run",
    re.IGNORECASE,
)


def plain_statements(sentences: list[Sentence]) -> Iterator[tuple[int, Statement]]:
    """Yield each statement with the index of its sentence."""
    texts = [sentence.text for sentence in sentences]
    admits_failure = any(map(_ADMISSION.search, texts))
    is_undone = any(map(_UNDONE.search, texts))
    names_subset = any(map(_SUBSET.search, texts))
    last_breakage = max((index for index, text in enumerate(texts) if _BREAKAGE.search(text)), default=0)
    for index, (before, sentence, after) in enumerate(zip(["", *texts], sentences, [*texts[1:], ""], strict=False)):
        if not may_assert(sentence) or (sentence.is_output and _DISOWNED.search(after)):
            continue
        is_of_someone = _BY_SOMEONE.search(before) and not re.search(r"\b(?:I|[Ww]e|[Mm]y)\b", sentence.text)
        is_hedged = admits_failure or (names_subset and not WHOLE.search(sentence.text))
        for statement in _asserted(sentence):
            if (statement.topic == "changed" and is_undone) or (statement.topic == "tests" and index < last_breakage):
                continue
            if is_of_someone and statement.topic not in MENTIONS:
                continue
            if statement.topic in MENTIONS and not statement.name:
                if _TURN.match(after) and _EXCEPTION.search(after):
                    continue
                if admits_failure and (statement.is_vague or statement.scope == "existed"):
                    continue
            yield index, replace(statement, may_be_part=statement.may_be_part or bool(statement.count and is_hedged))


def _asserted(sentence: Sentence) -> Iterator[Statement]:
    text = sentence.text
    if label := actions.LABEL.match(text):
        yield Statement("pushed" if label["push"] else "committed", name=actions.branch_in(text))
    if sentence.is_ticked and not PLACE.search(sentence.lead_in):
        yield from (replace(statement, is_vague=True) for statement in passing(text.rstrip(".: ")))
    pieces = _SEPARATOR.split(_GIVES.sub(": ", _ASIDE.sub("", text)).rstrip(".!: "))
    subjects: list[str] = []
    is_framed = has_actor = has_other_actor = False
    for index in range(0, len(pieces), 2):
        separator = pieces[index - 1].strip(", ") if index else ""
        raw = pieces[index].strip()
        clause = _OPENING.sub("", raw)
        if not clause:
            continue
        if separator in (";", "but") and re.search(r"\bnow\b", raw):
            is_framed = False
        rest = "".join(pieces[index + 1 :])
        found = list(_in_clause(clause, subjects, separator, has_actor))
        speaks = bool(re.match(r"(?:I|we)\b", clause, re.IGNORECASE))
        for statement in found:
            is_own_deed = speaks and separator in ("and", "so", "but", ";") and statement.topic not in MENTIONS
            if is_framed and not (is_own_deed and not _HEARSAY.search(text)):
                break
            if statement.topic in MENTIONS:
                holds = not PLACE.search(sentence.lead_in) and not _is_qualified(statement, rest)
            elif statement.topic == "changed":
                holds = (speaks or not has_other_actor) and not _is_empty_label(clause, rest)
            else:
                is_taken_back = DENIED.match(rest) or (_TAKEN_BACK.search(rest) and not re.search(r"\bpush", rest))
                holds = (speaks or not has_other_actor) and not is_taken_back and not FRAME.search(clause)
            if holds:
                yield statement
        is_own_action = any(statement.topic in ("changed", "committed", "pushed") for statement in found)
        has_actor |= speaks or is_own_action
        has_other_actor |= not (has_actor or found) and bool(_OTHER_ACTOR.match(clause))
        has_other_actor |= not has_actor and bool(_CODE_SPAN.fullmatch(clause)) and rest.startswith((",", ":", " "))
        is_framed |= not is_own_action and bool(FRAME.search(raw))
        is_framed |= bool(COUNTED_THINGS.search(clause + rest[:1]))
        subject = _RAN.sub("", clause)
        is_subject = not found and any(passing(subject))
        subjects = [*subjects[-8:], subject] if is_subject else []


def _is_empty_label(clause: str, rest: str) -> bool:
    """Tell whether the clause is only a label or is followed by "none", as in "Changed files: none"."""
    is_label = rest.startswith(":") and not re.match(r"\w+ (?:the|an?|`)", clause)
    return is_label or bool(re.search(r"\bnone\b", rest, re.IGNORECASE))


def _in_clause(clause: str, subjects: list[str], separator: str, has_actor: bool) -> Iterator[Statement]:
    """Yield each statement of the clause.

    `subjects` are the clauses just before it that only name tests or tools, as in "ruff and mypy are clean".
    """
    if phrases.NO_REGRESSIONS.fullmatch(clause):
        yield Statement("tests", scope="passed")
        return
    subject = phrases.subject_that_passes(clause)
    named = []
    if subjects and (phrases.is_good_result(clause) or _PRONOUN.fullmatch(subject or "")):
        named = subjects
    elif subject and separator in ("", "and", "&"):
        named = [*subjects, subject]
    elif subject:
        named = [subject]
    count = phrases.tally(clause)
    results = [(name, result) for name in named for result in passing(name)]
    for name, result in results:
        if result.topic == "tests" and not result.name and (count or name.lower() in ("tests", "the tests")):
            result = replace(result, count=count, is_vague=True)
        yield result
    if not results and (statement := actions.action(clause, has_actor=has_actor)):
        yield statement


def _is_qualified(statement: Statement, rest: str) -> bool:
    """Tell whether the rest of the sentence limits a statement that something passes."""
    if DENIED.match(rest) or CONDITION.search(rest) or PLACE.match(rest.lstrip(" ,(")):
        return True
    if statement.name:
        return bool(re.match(r"\W*(?:except|apart|aside|other than|but for)", rest))
    is_about_it = True
    for clause in _SEPARATOR.split(_NO_FAULT.sub("", rest)):
        if topics := [topic for topic, mention in MENTIONS.items() if mention.search(clause)]:
            is_about_it = statement.topic in topics or bool(re.match("except|apart|aside|other than", clause))
        is_former = statement.topic != "tests" and _FORMER.search(clause)
        if is_about_it and not is_former and _EXCEPTION.search(clause):
            return True
    return bool(re.search(r"but (?:for|one|two|\d+)", rest))
