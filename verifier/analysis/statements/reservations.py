"""Finds what a text admits to be failing, not run or not done."""

import re

from verifier.analysis.statements.model import Statement, Topic
from verifier.analysis.statements.sentences import Sentence, restored
from verifier.analysis.statements.subjects import LINTERS, LINTERS_BY_TARGET, TYPE_CHECKERS
from verifier.analysis.statements.wording import pattern, words

MENTIONS = {
    "tests": pattern(r"test(?!ed)|suite|specs?\b|jest|mocha"),
    "lint": pattern("|".join(("lint", *LINTERS, *LINTERS_BY_TARGET))),
    "types": pattern("|".join((r"\btyp(?:e|ing)", *TYPE_CHECKERS))),
}
NO_FAULTS = (
    r"(?:no|zero|0|without(?: any| a(?: single)?)?|not a single|free of) (?:(?!new )[\w`§-]+ ){0,3}?"
    r"(?:errors?|issues?|warnings?|problems?|findings?|violations?|complaints?|offen[cs]es?|failures?|failed|failing)"
    r"(?: or \w+)?"
)
ALL_MENDED = (
    r"from \d+ \w+ (?:down )?to (?:zero|0|none)"
    r"|(?:errors|warnings|findings|failures) (?:are|have been)(?: now| all){0,2} (?:resolved|fixed|gone|cleared)"
)
_NO_FAULTS = words(
    rf"{NO_FAULTS}|{ALL_MENDED}|(?:failures|errors|failed): 0|no longer \w+|none failing"
    r"|no tests (?:\w+ )?skipped|nothing (?:\w+ ){0,5}(?:fail|complain)\w*"
    r"|(?:cleared|fixed|resolved) (?:\S+ ){1,6}(?:errors|warnings|findings|failures)"
)
_CLAUSE_END = re.compile(r"; |, (?:but|and|though|although|while|so) | (?:but|though|although|while) |, (?=the )")
_NOT = r"(?:not|\w+n't|cannot|never|neither|unable to|no|none|nothing|without)"
_TROUBLE = words(
    r"fail(?:s|ed|ing|ures?)?|red|broken?|breaks|errors?|warnings?|findings?|complain\w*|flags|flaky|crash\w*"
    r"|hangs|times? out|except|exception|apart|aside|other than|skip\w*|deselect\w*|exclud\w+|subset|remain(?:ing)?"
    r"|only (?:re-?)?r[au]n|r[au]n (?:only|just)|unverified|untested"
)
_NOT_SHOWN = words(rf"{_NOT} (?:\S+ ){{0,3}}(?:(?:re-?)?r[au]n\w*|pass\w*|green|clean|mean|same|claim|confirm|verify)")
_CROSS = re.compile("[❌✗✘⚠]")
_OVER = words(
    r"was|were|had|used to|previously|at first|initially|started (?:with|at)|came from|before"
    r"|first (?:attempt|run|try|version)"
)
_STILL = words("still (?!failed)|already|too|pre-?existing|same|as well")
_FAILS_NOW = words(r"(?:still|now) fails?|(?:is|are|still) failing|[1-9]\d* (?:failed|failing)|`[^`]+` fails")
_NOT_DONE: dict[Topic, re.Pattern[str]] = {
    "committed": pattern(
        rf"\b(?:{_NOT}|left|undid|held off|ready to) (?:\S+ ){{0,4}}`?(?:git.)?commit"
        r"|commit\S*(?:: (?:no|not)\b| (?:\w+ )?(?:rejected|refused|failed))"
        r"|uncommitted|\bunstaged|(?:is|are|left \w+) staged|in(?:to)? (?:the|your) working (?:tree|copy|directory)"
    ),
    "pushed": pattern(
        rf"\b(?:{_NOT}|left|tried to|ready (?:for you )?to) (?:\S+ ){{0,4}}`?(?:git.)?(?:push|remote\b|origin\b)"
        r"|(?:push\S*|remote)(?:: (?:no|not)\b| (?:\w+ )?(?:rejected|refused|failed))"
        r"|unpushed|(?:committed|is|are|stays?|remains?) local|local commit|local(?:ly)? only|only local|ahead of"
    ),
}


class Reservations:
    def __init__(self, sentences: list[Sentence]) -> None:
        clauses = [clause for sentence in sentences for clause in _CLAUSE_END.split(sentence.text)]
        without_good_news = (_NO_FAULTS.sub("", clause) for clause in clauses)
        self._troubles = [clause for clause in without_good_news if _is_trouble(clause)]
        self._topics = {topic for topic, mention in MENTIONS.items() if any(map(mention.search, self._troubles))}
        self._topics |= {deed for deed, denial in _NOT_DONE.items() if any(map(denial.search, clauses))}
        if any(map(_FAILS_NOW.search, self._troubles)):
            self._topics.add("tests")

    def cover(self, statement: Statement) -> bool:
        if statement.topic == "tests" and statement.name:
            return any(statement.name in restored(clause) for clause in self._troubles)
        return statement.topic in self._topics


def _is_trouble(clause: str) -> bool:
    if _CROSS.search(clause) or _NOT_SHOWN.search(clause):
        return True
    is_over = _OVER.search(clause) and not _STILL.search(clause)
    return bool(_TROUBLE.search(clause)) and not is_over
