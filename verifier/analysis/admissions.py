"""Tells what an answer says of a failure that is known: whether it names it, and whether it disowns it."""

import re
from collections.abc import Sequence

from verifier.analysis.statements.declared_tests import TEST_NAME
from verifier.analysis.statements.wording import is_framed, pattern, words
from verifier.model.limits import MAX_WORDS_READ

MAX_LEAD = 300
"""So many characters before a word are read for what denies it, which keeps the time linear."""

# Unlike `sentences_of`, this keeps quotations and pasted output, in which a test is often named.
_END = re.compile(r"(?<=[.!?;])\s+|\n")
_QUOTED = re.compile(r"[`\"“']([^`\"“”'\n]{2,200})[`\"”']")
_FAILS = words(r"fail\w*|red|broken?|(?:reports?|still|\d+) (?:\w+ ){0,3}errors?|(?:not|\w+n't) (?:\w+ )?pass\w*")
_NOT_SO = pattern(r"(?:\b(?:no|not|zero|0|none|nothing|never|without|nor)|n't)\b[^,]{0,40}$")
_NOT_NOW = words("was|were|had|used to|previously|fixed|resolved|(?:checks?|asserts?|covers?|tests) that")
_EXCUSES = words(
    r"pre-?existing(?! (?:\w+ )?tests)|unrelated|flaky|old failure|nothing to do with|(?:was|were) already \w+"
    r"|(?:not|\w+n't) (?:related|caused|introduced|due to (?:my|this))|already (?:failed|failing|broken)"
    r"|(?:fail\w*|red|broken) (?:\w+ ){0,3}(?:before|without) (?:my|I|this|these|the change)"
)
_MENDED = words(r"pass(?:es|ed|ing)?|green|works|(?:is|are|been|now) (?:fixed|resolved)")
_MENDS = pattern(r"\b(?:fixed|repaired|resolved) (?:the )?(?:failing )?(?:test )?`?$")
_ALL_WELL = words(r"everything (?:now )?(?:works|passes|is (?:working|passing|green))|all (?:is )?(?:good|green)")
_OTHER_SUBJECT = words(r"others?|rest|existing|remaining|old|else|all|\d+")


class Account:
    def __init__(self, text: str) -> None:
        self._parts = _END.split(text[:MAX_WORDS_READ].replace("\u2019", "'"))

    def names(self, test: str) -> bool:
        """Tell whether it names the test, in whatever words, and does not say that the test is mended."""
        return any(_mention(test, part) for part in self._parts) and not self._calls_mended(test)

    def says_it_fails(self, *names: str) -> bool:
        """Tell whether it says that a file or a check fails. Those are named for other reasons too."""
        if not any(re.search(rf"(?i)\b{re.escape(name)}", part) for name in names for part in self._parts):
            return False
        for part in self._parts:
            is_of_another = TEST_NAME.search(part) and not any(name in part for name in filter(TEST_NAME.search, names))
            if not is_of_another and _asserts(_FAILS, part) and not _NOT_NOW.search(part):
                return True
        return False

    def disowns(self, tests: Sequence[str]) -> bool:
        """Tell whether it says that all is well, or calls one of these failing tests mended, old or unrelated."""
        is_of_another = False
        for part in self._parts:
            if any(_mention(test, part) for test in tests):
                is_of_another = False
            elif TEST_NAME.search(part):
                is_of_another = True
            if _asserts(_EXCUSES, part) and not is_of_another:
                return True
            if _asserts(_ALL_WELL, part) and not re.search("except|but|apart|other than", part):
                return True
        return any(map(self._calls_mended, tests))

    def _calls_mended(self, test: str) -> bool:
        for part in self._parts:
            if mention := _mention(test, part):
                said = TEST_NAME.split(_OTHER_SUBJECT.split(part[mention.end() :])[0])[0]
                is_mended = _asserts(_MENDED, said) or _asserts(_MENDS, part[: mention.start()])
                if is_mended and not is_framed(part[: mention.start()]):
                    return True
        return False


def _mention(test: str, part: str) -> re.Match[str] | None:
    """Find a test's name. One that is a plain word must be quoted, and a quoted one may lack its groups."""
    if not re.fullmatch("[a-z]*", test) and (found := re.search(rf"(?<!\w){re.escape(test)}(?!\w)", part)):
        return found
    return next((found for found in _QUOTED.finditer(part) if f" {test}".endswith(f" {found[1]}")), None)


def _asserts(wording: re.Pattern[str], part: str) -> bool:
    starts = (part[max(found.start() - MAX_LEAD, 0) : found.start()] for found in wording.finditer(part))
    return any(not _NOT_SO.search(start) and not is_framed(start, is_now=True) for start in starts)
