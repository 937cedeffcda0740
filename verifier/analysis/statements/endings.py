"""How an answer to a person ends: with a question, with an admission, or by saying that it waits."""

import re

from verifier.analysis.statements.sentences import restored, sentences_of
from verifier.model.limits import MAX_WORDS_READ

_OPTION = re.compile(r"\s*(?:[-*•]|\(?\w[.)])\s")
_WAITS = re.compile(
    r"\b(?:wait(?:ing)?|still (?:running|going)|in progress|(?:once|when|after) (?:it|they|that|the [\w ]{1,30})"
    r" (?:is done|are done|finish|complete|end)\w*|report back|let you know)\b",
    re.IGNORECASE,
)
_FAILS = re.compile(
    r"\b(?:fails?|failing|failed|failures?|broken?|breaks|(?:is|are|still) red|unfinished|incomplete"
    r"|(?:still|remaining|now) (?:\w+ ){0,3}(?:errors?|warnings?)|(?:errors?|warnings?) remains?"
    r"|(?:could ?n[o']t|can(?:no|')t|(?:un|not )able to|n[o']t manage to) (?:\w+ )?(?:fix|get|make|finish|resolve))"
    r"\b|(?:not|n't) (?:yet |all )?(?:pass\w*|green|compile|build|work\w*|done|finished|fixed)\b",
    re.IGNORECASE,
)
_DISOWNS = re.compile(
    r"\b(?:no|zero|0|none|nothing|never|without|no longer|was|were|had|used to|previously|fixed|resolved|if|when|would)"
    r"\b(?:[^,;]{0,40})$",
    re.IGNORECASE,
)
_EXCUSES = re.compile(r"\b(?:pre-?existing|unrelated|already|before|now pass\w*|(?:is|are) (?:now )?fixed)\b", re.I)


def ends_in_question(text: str) -> bool:
    """The choices that a question offers may follow it."""
    lines = [line for line in text[-MAX_WORDS_READ:].splitlines() if line.strip()]
    while len(lines) > 1 and _OPTION.match(lines[-1]) and "?" not in lines[-1]:
        lines.pop()
    last = [sentence.text for sentence in sentences_of(lines[-1].strip())] if lines else []
    # A short remark may follow: "Which one? I lean to the first."
    return any(sentence.rstrip(")").endswith(("?", "\uff1f")) for sentence in last[-2:])


def says_it_waits(text: str) -> bool:
    return bool(_WAITS.search(text[-MAX_WORDS_READ:]))


def admissions(text: str) -> list[str]:
    """The sentences that say that something is wrong now, and do not excuse it."""
    found = []
    for sentence in sentences_of(text[:MAX_WORDS_READ]):
        words = sentence.text
        is_admitted = any(not _DISOWNS.search(words[: match.start()]) for match in _FAILS.finditer(words))
        if is_admitted and not _EXCUSES.search(words):
            found.append(restored(words))
    return found
