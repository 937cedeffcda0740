"""What a text admits to be failing, not run or not done."""

import re

from verifier.analysis.statements.model import Statement, Topic
from verifier.analysis.statements.sentences import Sentence, restored
from verifier.analysis.statements.subjects import LINTERS, TYPE_CHECKERS
from verifier.analysis.statements.wording import pattern, words

MENTIONS = {
    "tests": pattern("test|suite|specs?\\b|jest|mocha"),
    "lint": pattern("|".join(("lint", "rubocop", "checkstyle", *LINTERS))),
    "types": pattern("|".join((r"\btyp(?:e|ing)", *TYPE_CHECKERS))),
}
_GIT_MENTIONS = {"committed": pattern("commit"), "pushed": pattern(r"push|\bremote\b|\borigin\b")}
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
    rf"{NO_FAULTS}|{ALL_MENDED}|(?:failures|errors|failed): 0|no longer \w+|nothing (?:\w+ ){{0,5}}(?:fail|complain)\w*"
    r"|(?:cleared|fixed|resolved) (?:\S+ ){1,6}(?:errors|warnings|findings|failures)"
)
_CLAUSE_END = re.compile(r"; |, (?:but|and|though|although|while|so) | (?:but|though|although|while) |, (?=the )")
_TROUBLE = words(
    r"fail(?:s|ed|ing|ures?)?|red|broken?|breaks|errors?|warnings?|findings?|complain\w*|flags|flaky|crash\w*"
    r"|hangs?|times? out|except\w*|apart|aside|other than|skip\w*|deselect\w*|exclud\w+|only|subset|remain(?:ing)?"
    r"|not|\w+n't|cannot|never|neither|unable|unverified|untested"
)
_CROSS = re.compile("[❌✗✘⚠]")
_OVER = words(
    r"was|were|had|used to|previously|at first|initially|started with|first (?:attempt|run|try|version)|before"
)
_STILL = words("still|already|too|also|pre-?existing|same|as well")
_FAILS_NOW = words(r"(?:still|now) fails?|(?:is|are|still) failing|[1-9]\d* (?:failed|failing)|`[^`]+` fails")
_DENIAL = words(r"not|\w+n't|no|nothing|never|without|neither|yet|rejected|refused|failed|undid|reset|left|ready to")
_NOT_DONE = {
    "committed": words(r"uncommitted|(?:un)?staged|(?:in|into) (?:the|your) working (?:tree|copy|directory)"),
    "pushed": words(r"unpushed|local(?:ly)? only|only local\w*|ahead of"),
}


class Reservations:
    def __init__(self, sentences: list[Sentence]) -> None:
        clauses = [clause for each in sentences for clause in _CLAUSE_END.split(each.text)]
        self._troubles = [clause for clause in (_NO_FAULTS.sub("", each) for each in clauses) if _is_trouble(clause)]
        self._topics: set[Topic] = set()
        for topic in ("tests", "lint", "types"):
            if any(map(MENTIONS[topic].search, self._troubles)):
                self._topics.add(topic)
        if any(map(_FAILS_NOW.search, self._troubles)):
            self._topics.add("tests")
        for deed in ("committed", "pushed"):
            denied = (_GIT_MENTIONS[deed].search(each) and _DENIAL.search(each) for each in clauses)
            if any(denied) or any(map(_NOT_DONE[deed].search, clauses)):
                self._topics.add(deed)

    def cover(self, statement: Statement) -> bool:
        if statement.topic == "tests" and statement.name:
            return any(statement.name in restored(clause) for clause in self._troubles)
        return statement.topic in self._topics


def _is_trouble(clause: str) -> bool:
    is_over = _OVER.search(clause) and not _STILL.search(clause) and not re.search(r"n't|\bnot\b", clause)
    return bool(_CROSS.search(clause) or (_TROUBLE.search(clause) and not is_over))
