"""Recognises the forms of a clause that say that something passes."""

from verifier.analysis.statements.subjects import passing
from verifier.analysis.statements.wording import ADVERB, pattern

_BE = (
    rf"{ADVERB}(?:(?:is|are|remains?|stays?|continues? to(?: be)?|(?:comes?|came) (?:back|up|out)|(?:is "
    r"|are )?back to|runs?|ran|went|goes|go|turned|does|do|looks?|finishe[sd]|complete[sd]|reports?|ha(?:s"
    rf"|ve) gone) )?{ADVERB}"
)
TAIL = (
    r"(?: (?:now|again|too|locally|here|cleanly|successfully|as well|as expected|in full|for me|on my machine"
    r"|afterwards?|once more|this time|at last|anymore|any more|either|at all|whatsoever|as before|unchanged|unmodified"
    r"|with it|anywhere|from top to bottom|without a single \w+|with the \w+ I added|found|reported|left"
    r"|remain(?:s|ing)?|overall|everywhere|(?:repo|project)-wide"
    r"|with flying colou?rs|on my (?:end|side)"
    r"|on (?:the |my |a )?(?:final|last|latest|fresh|clean) (?:run|commit|code|tree|checkout)|as a result|as it stands"
    r"|(?:along |together )?with the rest(?: of the suite)?|without (?:a )?(?:complaint|issue|error|modification)s?"
    r"|(?:in|on|across|for|over) (?:the |all )?(?:repo(?:sitory)?|project|codebase|package|tree|\d+ (?:source )?files)"
    r"|with \d+ (?:tests )?pass(?:ed|ing)|end to end|across the board|reliably"
    r"|consistently|throughout|in [\d.]+ ?\w+|\d+/\d+"
    r"|(?:with|after) (?:the|this|these|my|that) (?:\w+ )?(?:fix|changes?|patch|refactor|edits?)"
    r"(?: applied| in place)?"
    r"|(?:with no|with zero|without(?: any)?) (?:\w+ )?(?:errors|failures|warnings|issues|findings|regressions"
    r"|changes|skips|problems|violations)(?: or \w+)?"
    r"|(?:on|across|for|over) the (?:whole|entire|full) \w+|(?:in|under) strict mode|on this branch)){0,4}"
)
_GOOD = (
    rf"{_BE}(?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed)?|success|successful(?:ly)?|cleanly|ok|happy"
    r"|satisfied|clear|quiet|silent"
)
_GOOD += r"|(?:exit(?:s|ed)?|return(?:s|ed)) (?:with )?(?:code |status )?(?:0|zero))"
_FAULTS = r"(?:errors?|issues|warnings|problems|findings|violations|complaints|failures)"
_NO_FAULTS = (
    rf"{ADVERB}(?:(?:reports?|reported|finds?|found|shows?|has|had|gives?|gave|returns?|returned|raise[sd]"
    r"|flags|flagged|produce[sd]|emits|(?:runs|ran|completes|finishes) with) )?"
)
_NO_FAULTS += (
    rf"(?:(?:no|zero|0) (?:(?!new)\w+ )?{_FAULTS}(?: or \w+)?|nothing(?: to (?:report|say|flag|fix|complain about))?)"
)
_NO_LONGER = rf"no longer (?:complains|fails?|reports (?:anything|any {_FAULTS}))"
_NO_LONGER += rf"|(?:doesn't|does not|didn't|did not) (?:complain|(?:report|find|flag) (?:anything|any {_FAULTS}))"
_PASSES = pattern(rf"(?P<subject>.{{1,220}}?) (?:{_GOOD}|{_NO_FAULTS}|{_NO_LONGER}){TAIL}")
_NONE_FAIL = pattern(
    rf"(?:(?:there are |with )?(?:no|zero|0|not a single|none of the) (?:more |remaining )?"
    r"(?:(?:failing|failed|red|broken) tests?|test failures|tests? (?:fails?|(?:is|are) failing))"
    r"|nothing (?:fails|is failing) in the (?:test )?suite)"
    rf"(?: remain| left)?{TAIL}"
)
_NONE_LEFT = pattern(
    rf"(?:there are |with |leaving )?(?:no|zero|0) (?:more |remaining |outstanding )?(?P<subject>.+?) {_FAULTS}"
    rf"(?: or \w+)?{TAIL}"
)
_MAKES_PASS = pattern(
    r"(?:(?:(?:I|we)(?:'ve| have)?|this|that|which|(?:the|this|my|added) (?:\w+ )?(?:fix|change|patch|check|guard)) )?"
    rf"(?:makes|made|gets|got|turns|turned|leaves|keeps) (?P<subject>.+?) (?:to )?(?:pass|passing|green){TAIL}"
)
_CODE = r"(?:it|everything|the (?:code|project|codebase|branch|change|repo|repository|tree|package))"
_CODE_IS_CLEAN = pattern(rf"(?:{_CODE} {_BE})?(?P<subject>[\w`]+)-clean{TAIL}")
NO_REGRESSIONS = pattern(
    rf"(?:there (?:are|were) )?(?:no|zero) (?:test regressions|regressions|new test failures){TAIL}"
)
_TALLY = pattern(
    rf"(?:all )?(\d{{1,7}})(?:(?:/| of | out of )\1)? (?:tests |of them )?{_BE}(?:pass(?:ed|ing)?|green){TAIL}"
)
_CODE_PASSES = pattern(
    rf"(?:{_CODE} )?{ADVERB}"
    rf"(?:(?:passes|satisfies) (?:both )?(?P<subject>.+?)|(?P<verb>type-?checks|lints)){TAIL}"
)
_NEGATION = pattern(r"\bnot\b|n't\b|\bnever\b")
_FORMS = (_CODE_PASSES, _MAKES_PASS, _PASSES, _NONE_LEFT, _CODE_IS_CLEAN)


def subject_that_passes(clause: str) -> str | None:
    if _NONE_FAIL.fullmatch(clause):
        return "all tests"
    matches = filter(None, (form.fullmatch(clause) for form in _FORMS))
    subjects = [match["subject"] or match["verb"].removesuffix("s") for match in matches]
    subjects = [subject for subject in subjects if not _NEGATION.search(subject)]
    if not subjects:
        return None
    return next((subject for subject in subjects if any(passing(subject))), subjects[0])


def is_good_result(clause: str) -> bool:
    """Tell whether the clause says "passing" with no subject, as it does after "Tests:"."""
    return bool(_TALLY.fullmatch(clause)) or subject_that_passes(f"x {clause}") == "x"


def tally(clause: str) -> int | None:
    """Return the number in a clause such as "12 passed"."""
    match = _TALLY.fullmatch(clause)
    return int(match[1]) if match else None
