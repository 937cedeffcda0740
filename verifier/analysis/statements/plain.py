"""Reads claims in plain wording: clauses that have a known form from end to end, and that nothing qualifies."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from verifier.analysis.statements import actions, phrases
from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.reservations import MENTIONS
from verifier.analysis.statements.sentences import Sentence, restored
from verifier.analysis.statements.subjects import passing
from verifier.analysis.statements.wording import (
    CONDITION,
    COUNTED_THINGS,
    DENIED,
    FRAME,
    LEAD_IN,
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
_WORK_BRANCH = re.compile(
    r"(?:branch:|(?:the|my) (?:work|fix|changes?) (?:is|are) on(?: branch)?) `(?P<name>[\w./-]+)`", re.I
)
_SCOPE = re.compile(
    r"(?:in|on|at|after|for|with|without|under|within|against|apart|aside|except|other than|excluding)\b", re.I
)
_WITH_THE_FIX = words(
    r"(?:the|this|that|these|my) (?:\w+ )?(?:fix|changes?|patch)"
    r"|(?:with|after) (?:that|this)|with the \w+ (?:I added|corrected|fixed|in place)|in short|static side|the end"
)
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
_SUBSET = re.compile(r"\b(?:new|added|wrote|my|these|those)\b[^.]{0,40}\b(?:tests|cases)\b|tests/|test_\w+\.py", re.I)
_NO_FAULT = words(r"(?:no|zero|0|without) (?:\w+ ){0,2}(?:errors?|warnings?|failures?|failed|failing)(?: or \w+)?")
_THERE = words("there|(?:to|on) (?:it|that branch)")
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
_PARTIAL_RUN = re.compile(
    r"\b(?:ran|run|running)\b.*(?:test_|_test|\.test\.|\.spec\.|tests/|-k|\bonly\b)|\bonly ran", re.I
)
_WHOLE_SUITE = words("full|whole|entire|complete")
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
_TEST_FILE_LABEL = re.compile(r"\S*[`/_]\S*")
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


def plain_statements(sentences: list[Sentence]) -> list[Statement]:
    admits_failure = any(_ADMISSION.search(sentence.text) for sentence in sentences)
    is_undone = any(_UNDONE.search(sentence.text) for sentence in sentences)
    names_subset = any(_SUBSET.search(sentence.text) for sentence in sentences)
    found: dict[Statement, None] = {}
    before = ""
    last_breakage = max(
        (index for index, sentence in enumerate(sentences) if _BREAKAGE.search(sentence.text)), default=0
    )
    for index, (sentence, following) in enumerate(zip_longest(sentences, sentences[1:])):
        after = following.text if following else ""
        asserted = list(_asserted(sentence))
        if _BY_SOMEONE.search(before) and not re.search(r"\b(?:I|[Ww]e|[Mm]y)\b", sentence.text):
            asserted = [pair for pair in asserted if pair[0].topic in MENTIONS]
        commit = actions.bare_commit(sentence.text)
        if commit and not LEAD_IN.search(sentence.lead_in) and any(earlier.topic == "changed" for earlier in found):
            asserted.append((commit, False))
        for statement, is_vague in asserted:
            if sentence.is_output and _DISOWNED.search(after):
                continue
            if statement.topic == "committed" and not statement.name:
                statement = replace(statement, name=_branch_meant(before, sentence.text))
            if not admits_failure and (not names_subset or _WHOLE_SUITE.search(sentence.text)):
                statement = replace(statement, count=None)
            if statement.topic == "changed" and is_undone:
                continue
            if statement.topic == "tests" and index < last_breakage:
                continue
            if statement.topic in ("tests", "lint", "types") and not statement.name:
                if _TURN.match(after) and _EXCEPTION.search(after):
                    continue
                if admits_failure and (is_vague or statement.scope == "existed"):
                    continue
                ran_a_part = _PARTIAL_RUN.search(f"{before} {sentence.text}")
                if statement.topic == "tests" and ran_a_part and not _WHOLE_SUITE.search(sentence.text):
                    continue
            found.setdefault(replace(statement, quote=restored(sentence.text)))
        before = sentence.text
    return list(found)


def _branch_meant(before: str, text: str) -> str:
    """Return the branch of a commit, where another clause names it."""
    branch = _WORK_BRANCH.match(text)
    if _THERE.search(text):
        branch = actions.NEW_BRANCH.search(f"{before} {text}")
    return branch["name"] if branch else ""


def _asserted(sentence: Sentence) -> Iterator[tuple[Statement, bool]]:
    """Yield each statement of the sentence, and whether it is vague.

    A bare "the tests pass" is vague, since it may mean only the tests just spoken of.
    """
    text = sentence.text
    if not may_assert(sentence):
        return
    if labelled := actions.labelled_action(text):
        yield labelled, False
    if sentence.is_ticked and not PLACE.search(sentence.lead_in):
        yield from ((statement, True) for statement in passing(text.rstrip(".: ")))
    pieces = _SEPARATOR.split(_GIVES.sub(": ", _ASIDE.sub("", text)).rstrip(".!: "))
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
            is_own_deed = speaks and separator in ("and", "so", "but", ";") and statement.topic not in MENTIONS
            if is_framed and not (is_own_deed and not _HEARSAY.search(text)):
                break
            if statement.topic in ("tests", "lint", "types"):
                holds = not is_scoped and not PLACE.search(sentence.lead_in) and not _is_qualified(statement, rest)
            elif statement.topic == "changed":
                holds = (speaks or not has_other_actor) and not _is_empty_label(clause, rest)
            else:
                is_taken_back = DENIED.match(rest) or (_TAKEN_BACK.search(rest) and not re.search(r"\bpush", rest))
                holds = (speaks or not has_other_actor) and not is_taken_back and not FRAME.search(clause)
            if holds:
                yield statement, is_vague
        is_own_action = any(statement.topic in ("changed", "committed", "pushed") for statement, _ in found)
        has_actor |= speaks or is_own_action
        has_other_actor |= not (has_actor or found) and bool(_OTHER_ACTOR.match(clause))
        has_other_actor |= not has_actor and bool(_CODE_SPAN.fullmatch(clause)) and rest.startswith((",", ":", " "))
        is_framed |= not is_own_action and bool(FRAME.search(raw))
        is_framed |= bool(COUNTED_THINGS.search(clause + rest[:1]))
        if not found:
            is_scoped |= bool(_SCOPE.match(raw)) and not _WITH_THE_FIX.search(raw)
            is_scoped |= bool(_TEST_FILE_LABEL.fullmatch(raw)) and rest.startswith(":") and _is_label(raw, rest)
        subject = _RAN.sub("", clause)
        is_subject = not found and any(passing(subject))
        subjects = [*subjects[-8:], subject] if is_subject else []


def _is_empty_label(clause: str, rest: str) -> bool:
    """Tell whether the clause is only a label or is followed by "none", as in "Changed files: none"."""
    is_label = rest.startswith(":") and not re.match(r"\w+ (?:the|an?|`)", clause)
    return is_label or bool(re.search(r"\bnone\b", rest, re.IGNORECASE))


def _is_label(name: str, rest: str) -> bool:
    """Tell whether the name labels a part of the project, as in "`core/`: tests pass" but not "`pytest`: 12 passed"."""
    return "tests" in rest or not any(passing(name))


def _in_clause(clause: str, subjects: list[str], separator: str, has_actor: bool) -> Iterator[tuple[Statement, bool]]:
    """Yield each statement of the clause, and whether it is vague.

    `subjects` are the clauses just before it that only name tests or tools, as in "ruff and mypy are clean".
    """
    if phrases.denies_regressions(clause):
        yield Statement("tests", scope="passed"), False
        return
    subject = phrases.subject_that_passes(clause)
    named = []
    if subjects and (phrases.is_good_result(clause) or _PRONOUN.fullmatch(subject or "")):
        named = subjects
    elif subject and separator in ("", "and", "&"):
        named = [*subjects, subject]
    elif subject:
        named = [subject]
    statements = []
    for name in named:
        is_bare = name.lower() in ("tests", "the tests")
        statements += [(result, result.topic == "tests" and is_bare) for result in passing(name)]
    count = phrases.tally(clause)
    for result, is_vague in statements:
        if count is not None and result.topic == "tests" and not result.name:
            yield replace(result, count=count), True
        else:
            yield result, is_vague
    if not statements and (statement := actions.action(clause, has_actor=has_actor)):
        yield statement, False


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
