"""Defines the places in the code that a run is asked about, its answer, and how one language is measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from verifier.runners.model import FinishedRun


class Probe(NamedTuple):
    """Marks the start of a statement, or of the expression that is the body of a lambda or an arrow function."""

    path: str
    """This is named from the top of the workspace."""
    line: int
    """This is counted from 1."""
    column: int
    """This is counted from 0, in bytes of UTF-8, after any byte order mark."""


class Witness(NamedTuple):
    """Names a test that ran some changed code."""

    path: str
    """This is the file of that code, named from the top of the workspace."""
    test_file: str
    """This is named from the top too."""
    test: str = ""
    """This is the name that the test has in its source. It is empty if only the file is known."""


@dataclass(frozen=True, slots=True)
class Coverage:
    ran: frozenset[Probe] = frozenset()
    missed: frozenset[Probe] = frozenset()
    """These are known not to have run. Nothing is known of a probe that is in neither set."""
    witnesses: frozenset[Witness] = frozenset()

    def __or__(self, other: "Coverage") -> "Coverage":
        ran = self.ran | other.ran
        return Coverage(ran, (self.missed | other.missed) - ran, self.witnesses | other.witnesses)


class Meter:
    """Measures the code of one language, in one run of a test command and in the processes that it starts."""

    files: ClassVar[str]
    """This regular expression finds the paths of that language."""

    def __init__(self, probes: Sequence[Probe], runner: str, root: Path, cwd: Path, scratch: Path) -> None:
        """`runner` is the name of the test runner, and `scratch` an empty folder that the run may write to."""
        self.probes, self.runner = probes, runner
        self.root, self.cwd, self.scratch = root, cwd, scratch

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that make the run record its coverage."""
        raise NotImplementedError

    def read(self) -> Coverage:
        """Return what the run recorded. A record that is missing or broken shows nothing, and is no error."""
        raise NotImplementedError

    def witnesses(self) -> Iterable[Witness]:
        """Return the tests that were the first to reach a probe, as far as they are known."""
        return ()

    def saw_all(self, run: FinishedRun) -> bool:
        """Tell whether the run ended in a way that leaves the record whole. If not, nothing counts as missed."""
        return True

    def may_have_broken(self, run: FinishedRun) -> bool:
        """Tell whether measuring may be why the run did not succeed. If so, it is made again, unmeasured."""
        return False
