"""Compares versions of files by their words, to see whether tests merely follow a change in the code."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_TOKEN = re.compile(r"\w+|[=!<>]=+|&&|\|\||[<>!+*%-]")
# Changing one of these changes what a test demands, whatever the code does.
_LOGIC = re.compile(
    r"assert\w*|expect\w*|to[A-Z]\w*|raises|skip|true|false|True|False|None|null|nil|undefined|not|or|and|in|is|if"
    r"|else|try|except|catch|return|pass|Ok|Err|Some|any|all"
)


@dataclass(frozen=True, slots=True)
class WordChange:
    lost: frozenset[str]
    gained: frozenset[str]

    @classmethod
    def between(cls, old: Iterable[str], new: Iterable[str]) -> Self:
        was, now = _count_words(old), _count_words(new)
        return cls(frozenset(was - now), frozenset(now - was))

    @property
    def is_only_names(self) -> bool:
        """Tell whether names or words changed, and no number, operator or logic did."""
        words = self.lost | self.gained
        return bool(words) and all(word.isidentifier() and not _LOGIC.fullmatch(word) for word in words)

    def follows(self, code: "WordChange") -> bool:
        """Tell whether only names changed here, and the code lost and gained them too."""
        return self.is_only_names and self.lost <= code.lost and self.gained <= code.gained


def _count_words(texts: Iterable[str]) -> Counter[str]:
    return Counter(token for text in texts for token in _TOKEN.findall(text))
