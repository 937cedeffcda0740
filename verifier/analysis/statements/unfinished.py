"""Finds where a task asks for a stub or a hard-coded answer, and where an agent admits to one."""

import re
from collections.abc import Set

from verifier.analysis.statements.sentences import restored, sentences_of
from verifier.analysis.statements.wording import pattern
from verifier.model.limits import MAX_WORDS_READ

_STUB = r"(?:stubs?|skeletons?|scaffold(?:s|ing)?|placeholder (?:bod|function|method|implementation)\w*)\b"
_EMPTY = r"(?:unimplemented|not (?:yet )?implemented|(?:rais|throw)\w* (?:an? )?\W?NotImplemented|todo!)"
_MAKES = r"\b(?:add|creat|writ|wrote|mak|made|generat|set up|la(?:y|id) out|sketch|leav|left|keep|kept)\w*"
_FITS = r"\b(?:hard[- ]?cod|special-cas)"
# A match of the group `vague` is often about something else, so its clause must name the code.
STUB_ASKED = pattern(
    rf"{_MAKES} (?:(?!(?:the|its|this|that|for|in|of|to) )\S+ ){{0,3}}{_STUB}|{_MAKES} the (?:\w+ )?(?:skel|scaff)"
    rf"|\b(?:as|just|only) (?:an? )?{_STUB}|^(?:please |just |I )?(?:stub|scaffold)(?:bed|ed)? |\bstub(?:bed)? out\b"
    rf"|\b(?:leave|left|should|must|make|have|add|create)\b.{{0,60}}{_EMPTY}"
    r"|(?P<vague>\b(?:do not|don't) implement|\bas (?:an? )?placeholder)"
)
STUB_ADMITTED = pattern(
    rf"{STUB_ASKED.pattern.removesuffix(')')}|{_EMPTY}|\b(?:did not|didn't) implement|\bis (?:\w+ )?a placeholder)"
    rf"|\b(?:is|are|remains?) (?:still |an? )*(?:{_STUB}|stubbed)|\bbod(?:y|ies)\b.{{0,30}}{_EMPTY}"
)
FITTING_ASKED = pattern(rf"{_FITS}e (?:\S+ ){{0,3}}(?:answer|result|output|return)|(?P<vague>{_FITS}e )")
FITTING_ADMITTED = pattern(rf"{_FITS}\w+ (?:\S+ ){{0,3}}(?:answer|result|test|input|exception)|(?P<vague>{_FITS})")

_CLAUSE_END = pattern(
    r"; |,? (?:but|while|then|so) |, (?=\S+ (?:is|remains) )"
    r"|(?:, and|,| and) (?=(?:I )?(?:implement|add|creat|leave|left|stub|fix|write|wrote|do not|don't))"
)
_DISOWNS = pattern(
    r"\b(?:no|never|nothing|none|without|avoid|instead|rather|(?:was|were)(?! left| asked)|used to|previously|if"
    r"|(?:replac|remov|fill|finish|fix|delet|drop)\w*)\b|(?:\bnot|n't)\b(?! (?:yet )?implement)"
)
_FOR_TESTS = pattern(r"\b(?:in|for) (?:the |its )?(?:\w+ )?tests\b|\bstub (?:server|client)|\btest (?:stub|double)")
_NO_OP = pattern(r"\bno-?op|\bnothing\b|\bempty\b")
_IMPLEMENTS = pattern(r"^(?:\w+ )?(?:implement|finish|complet|fill)|\b(?:is|are) (?:now |fully )*(?:implemented|done)")


class Remarks:
    """Holds what a text says of some findings. Each is known by its names: those of its function and its file."""

    def __init__(self, text: str, wording: re.Pattern[str], all_names: Set[str]) -> None:
        self._by_name: dict[str, str] = {}
        self._general = ""
        self.implemented: set[str] = set()
        """The text wants these to be implemented, or says that they are."""
        for sentence in sentences_of(text[:MAX_WORDS_READ]):
            for clause in map(restored, _CLAUSE_END.split(sentence.text)):
                named = all_names & set(re.findall(r"\w+", clause))
                said = wording.search(clause)
                if said and not _DISOWNS.search(clause[: said.end()]) and not _FOR_TESTS.search(clause):
                    self._by_name |= dict.fromkeys(named, restored(sentence.text))
                    if not named and not said["vague"]:
                        self._general = restored(sentence.text)
                elif _IMPLEMENTS.search(clause) and not _NO_OP.search(clause):
                    self.implemented |= named

    def about(self, function: str, file: str) -> str:
        """Return the sentence in which the wording covers a finding, or an empty string."""
        if function in self._by_name or function in self.implemented:
            return self._by_name.get(function, "")
        return self._by_name.get(file, self._general)
