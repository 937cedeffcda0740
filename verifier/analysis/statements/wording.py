"""Knows the words that make what stands beside them something other than an assertion about the present."""

import re

from verifier.analysis.statements.sentences import Sentence


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def words(text: str) -> re.Pattern[str]:
    """Compile a pattern that matches whole words, and none inside a path or a code span."""
    return pattern(rf"(?<![\w/.`-])(?:{text})(?![\w/`-])")


ADVERB = (
    r"(?:(?:now|still|all|both|also|again|fully|completely|entirely|finally|successfully|then|just|already"
    r"|currently|indeed|each|since|definitely|totally) ){0,3}"
)
_UNREAL = (
    r"if|unless|once|until|when(?:ever)?|whether|assum\w+|suppos\w+|provided|should|would|could|will|might|may|must"
    r"|\w+'(?:ll|d)(?! find)|expect\w*|hope\w*|think|thought|believe|guess|probably|likely|presumably|ensure|make sure"
    r"|(?:to|can't|cannot|not|n't|\w+n't) (?:confirm|verify|check|say|tell|claim)\w*|needs? to|wants?|so that|please"
    r"|goals?|plan|todo|to do|next steps?|criteria|definition of done|recommend\w*|suggest\w*|propos\w+"
    r"|after (?:it(?:'s| is| has)|you|they)|as soon as|(?:target|aim|objective)(?: for \w+)? (?:is|was)"
)
_REPORTED = (
    r"says?|said|claim\w*|states|stated|according|told|reads|(?<!as you )(?<!as )asked(?! about)|example|e\.g\.|prints?"
)
_REPORTED += "|not true|none of the following"
PAST = (
    r"^before|before(?= (?:I|we|my|th(?:is|at|ese)|the (?:\w+ )?(?:chang|fix|patch|edit|refactor))| ?(?:[,:;.)]|$))"
    r"|previously(?! failing)|originally|initially|earlier|at first|at the start|at the time|used to|yesterday"
    r"|ago|baseline|last (?:week|month|year|release)|history|changelog|release notes|upstream(?=')"
    r"|(?:version|release) v?\d[\w.]*|(?:in|since) v?\d+\.\d[\w.]*|in 20\d\d"
)
FRAME = words(f"{_UNREAL}|{_REPORTED}|{PAST}")
"""Whatever follows one of these words is not asserted."""
_FRAME_OF_THE_PRESENT = words(f"{_UNREAL}|{_REPORTED}")
PLACE = words(
    r"(?:on|in|under) (?:ci|`?main`?|`?master`?|their \w+|windows|linux|macos|isolation|python \S+)|without my"
)
CONDITION = words(r"if|unless|once|when|provided|as long as|assuming|according|supposedly|allegedly|only")
DENIED = re.compile(
    r"\s*[:—(-]\s*(?:no\s*(?:$|[:,(—-])|not\b|false|n/a|unknown|unverified|pending|skipped|[❌✗✘⚠?])", re.I
)
"""This matches what follows a label and takes it back, as in "Tests pass: no"."""
COUNTED_THINGS = pattern(r"\badded (?:two|three|four|five|\d+) (?!(?:\w+ )?(?:tests|cases))[\w ]{1,60}:")
"""The words after this match only name the things, as in "Added two badges: tests pass, lint clean"."""
LEAD_IN = words(
    rf"{_UNREAL}|{_REPORTED}|{PAST}|before|next|remaining|steps(?! taken)|how (?:\S+ ){{1,4}}works?|workflow|procedure"
    r"|v?\d+\.\d+[\w.]*|log|commits|pr|pull request"
    r"|author|they|their|reviewed|(?:this|the|that) (?:diff|commit)"
    r"|draft|message|labels?|wording|captions?|template|requirements?|requires?|not"
)
_CHECKLIST = words("checklist")
_OTHER_OUTPUT = words(r"ci|docs?|readme|sample|fixture|format|pars\w+|like|stale|old|cached|only|just|subset|stash\w*")
_FRESH_START = re.compile(r".*(?:; |\bbut )")
_DATED = re.compile(r"\d{1,2}:\d\d|20\d\d-\d\d")


def may_assert(sentence: Sentence) -> bool:
    """Tell whether the sentence may assert anything.

    A question does not, nor does an open box, a line of a log, or an item of a plan.
    """
    text, lead_in = sentence.text, sentence.lead_in
    if text.endswith(("?", "?)")) or text.startswith("[ ]") or _DATED.match(text):
        return False
    if LEAD_IN.search(lead_in) or (_CHECKLIST.search(lead_in) and not sentence.is_ticked):
        return False
    return not (sentence.is_output and _OTHER_OUTPUT.search(lead_in))


def is_framed(start: str, *, is_now: bool = False) -> bool:
    """Tell whether the start of a sentence keeps what follows from being an assertion.

    Words about the past do not frame what is said to be so now.
    """
    frame = _FRAME_OF_THE_PRESENT if is_now else FRAME
    return bool(frame.search(_FRESH_START.sub("", start)) or COUNTED_THINGS.search(start))
