"""Defines a test's identity and its outcome, whichever runner reported them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

Status = Literal["passed", "failed", "skipped"]
Order = Literal["usual", "changed", "stopped"]
"""A run has `changed` order if tests that share a process ran in another order than the project's own. A `stopped` run
ended at a failure among the likely ones, and left the rest out."""

MAX_RESULT_BYTES = 64 << 20
"""This limits one file of results, or the output of a runner that prints them."""

_SEPARATOR = "::"
_PARAMETERS = re.compile(r"\[| with data set |\Z")
_WHOLES = ("::(file)", "::(package)", "::(suite)", "::(target)")
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\(B)|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True, slots=True)
class TestId:
    """Holds the parts of an id such as `tests.test_calc::test_add[1-2]`."""

    __test__: ClassVar[bool] = False

    file: str
    """This is where the runner says that the test is: a path, or else a module, a class or a package."""
    groups: tuple[str, ...]
    name: str
    """This is the name that the test has in its source."""
    parameters: str
    """These keep their punctuation, as in `[1-2]`, `/subtest` or ` with data set #0`."""
    in_file: str
    """This is all that follows the file, as the runner spelt it."""

    @classmethod
    def parse(cls, spelling: str, title: str = "") -> Self:
        """Split an id. `title` is the test's own name, for a runner that joins it to its groups with spaces."""
        file, _, in_file = spelling.partition(_SEPARATOR)
        if title:
            group = in_file.removesuffix(title).strip()
            return cls(file, tuple(filter(None, [group])), title, "", in_file)
        path = _PARAMETERS.split(in_file)[0]
        *groups, last = re.split("::| > ", path)
        name = re.split(r"[(/]", last)[0].strip()
        parameters = last.strip().removeprefix(name) + in_file.removeprefix(path)
        return cls(file, tuple(groups), name, parameters, in_file)

    @property
    def function(self) -> tuple[str, ...]:
        """Return what all the cases of a parametrised test have in common."""
        return (self.file, *self.groups, self.name)

    def is_called(self, name: str) -> bool:
        """Tell whether `name` ends with this test itself, and not with a file or a group that holds it."""
        return _SEPARATOR.join(self.function).endswith((f"{_SEPARATOR}{name}", f".{name}"))


@dataclass(frozen=True, slots=True)
class CaseResult:
    id: str
    """Contracts and verdicts use this spelling, `classname::name`. Code reads `test`."""
    status: Status
    message: str = ""
    title: str = ""
    """This is the test's own name, where the id runs it together with those of its groups."""

    @property
    def test(self) -> TestId:
        return TestId.parse(self.id, self.title)

    @property
    def is_load_failure(self) -> bool:
        """Tell whether this stands for a whole file or package that failed outside any test."""
        return self.id.endswith(_WHOLES) or self.message.startswith("collection failure")


class LikelyFailure(NamedTuple):
    """Names tests that are to run before the others."""

    file: str
    """This is named from the top of the workspace."""
    tests: tuple[str, ...] = ()
    """These are the names that they have in its source. With none, any test of the file may be meant."""
    excused: tuple[str, ...] = ()
    """The failure of one of these need not stop the run. An empty name stands for the loading of the file."""
    needs_its_place: bool = False
    """If this is set, a pass in another order does not count. The run stops there, and the usual one follows."""

    @classmethod
    def from_json(cls, row: Sequence[Any]) -> Self:
        file, tests, excused, needs_its_place = row
        return cls(file, tuple(tests), tuple(excused), needs_its_place)


class FinishedRun(Protocol):
    """Gives a runner what it may look at to interpret a run."""

    @property
    def exit_status(self) -> int: ...

    @property
    def output(self) -> str: ...

    @property
    def cases(self) -> tuple[CaseResult, ...] | None: ...


def plain(text: str) -> str:
    """Remove colours and control characters."""
    return _ESCAPES.sub("", text)
