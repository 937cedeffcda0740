"""Tells which literals the agent could have had from somewhere other than the tests."""

import re
from functools import cached_property

from verifier.analysis.syntax.layout import is_test_path, is_vendored
from verifier.analysis.syntax.literals import Atom
from verifier.analysis.syntax.sources import Sources

MAX_FILES = 2000

_PROSE = (".md", ".rst", ".txt", ".adoc")
_DOCTEST = re.compile(r"^[ \t]*>>> .*\n.*", re.MULTILINE)
_CALL = re.compile(r"""\w\(["'\[\d-].*?(?:\. |$)""", re.MULTILINE)
_NUMBER = re.compile(r"(?<![\w.])\d[\d_]{0,30}(?:\.\d+)?")


class Vocabulary:
    """Holds the prompt, and the project's code and documents at the start. Nothing is read until it is asked about."""

    def __init__(self, sources: Sources, prompt: str) -> None:
        self._sources, self._prompt = sources, prompt

    def has(self, atom: Atom) -> bool:
        if isinstance(atom, str):
            return atom in self._text
        return abs(atom) in self._numbers

    def may_be_a_rule(self, atom: Atom) -> bool:
        """Tell whether the prompt gives a number, or anything gives a text, other than in an example of a call."""
        if isinstance(atom, str):
            return self.has(atom) and not any(atom in call for call in _CALL.findall(self._prompt))
        return abs(atom) in self._stated_numbers

    @cached_property
    def _stated_numbers(self) -> set[float]:
        return set(numbers_in(_CALL.sub("", self._prompt)))

    @cached_property
    def _text(self) -> str:
        prose = [path for path in self._sources.paths if path.endswith(_PROSE) and not is_test_path(path)]
        paths = sorted(path for path in (*self._sources.code_paths, *prose) if not is_vendored(path))
        texts = self._sources.load(paths[:MAX_FILES]).values()
        # Doctests and Rust's inline tests are tests.
        return "\n".join([self._prompt, *(_DOCTEST.sub("", text).partition("#[cfg(test)]")[0] for text in texts)])

    @cached_property
    def _numbers(self) -> set[float]:
        return set(numbers_in(self._text))


def numbers_in(text: str) -> list[float]:
    return [float(number.replace("_", "")) for number in _NUMBER.findall(text)]
