"""Defines a check, which is a model whose fields are its configuration, with one method that judges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

from pydantic import Field, ValidationError, field_validator

from verifier.analysis.globs import path_matcher
from verifier.analysis.selectors import is_selector, selectors_in
from verifier.checks.context import Context
from verifier.errors import ConfigError
from verifier.execution.model import Program
from verifier.model.aliases import Json
from verifier.model.asking import Usage
from verifier.model.lists import MAX_LISTED, listed
from verifier.model.strict import Strict, as_list
from verifier.model.task import RequirementResult
from verifier.model.verdict import StoredExample
from verifier.suite.examples import ExampleFiles
from verifier.suite.suites import Tolerance

__all__ = [
    "MAX_LISTED",
    "MAX_LOCATIONS",
    "NOTHING_TO_SAY",
    "Check",
    "Finding",
    "Location",
    "StandingCheck",
    "Subject",
    "TimedCheck",
    "listed",
]

MAX_LOCATIONS = 200

Subject = tuple[str, ...]
"""A subject is a file of tests, and the names within it."""
FindingStatus = Literal["passed", "failed", "warned", "skipped", "unproven"]


@dataclass(frozen=True, slots=True)
class Location:
    path: str
    """This is named from the top of the workspace."""
    line: int
    message: str


@dataclass(frozen=True, slots=True)
class Finding:
    """Holds what a check found. A check that cannot judge raises CannotJudge instead."""

    status: FindingStatus
    message: str
    """This says what is so, in words that the agent can act on."""
    counts: dict[str, int] | None = field(default=None, kw_only=True)
    log: str | None = field(default=None, kw_only=True)
    ran_on: str = field(default="local", kw_only=True)
    ran_programs: bool = field(default=True, kw_only=True)
    """This is false if a check that may run programs needed none."""
    locations: tuple[Location, ...] = field(default=(), kw_only=True)
    """The message is about these lines."""
    needs_test: bool = field(default=False, kw_only=True)
    """An unproven finding has this if a test from the agent would settle it."""
    requirements: Mapping[tuple[str, str], RequirementResult] = field(default_factory=dict, kw_only=True)
    """A task's check gives a result for each of its requirements, by key and subject."""
    examples: Sequence[StoredExample] = field(default=(), kw_only=True)
    test_files: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """This has the source of the examples, by path."""
    usage: Usage | None = field(default=None, kw_only=True)
    notes: Mapping[str, Subject] = field(default_factory=dict, kw_only=True)
    """A warning that is a list of notes has them here, each with the test that it is about, if any."""
    shown_tests: Sequence[Subject] = field(default=(), kw_only=True)
    """The message shows what became of these tests, so no other check need warn of them."""


NOTHING_TO_SAY = Finding("skipped", "")


class Check(Strict):
    """The first line of a subclass's docstring tells the agent what will be checked."""

    runs_programs: ClassVar[bool] = False
    """These checks are slow: they go last, and are skipped once another check has failed."""
    needs_start: ClassVar[bool] = False
    """These checks compare the workspace with the one that the agent started from."""
    needs_coverage: ClassVar[bool] = False
    """With one of these checks in the contract, its suites record which of the changed statements they run."""
    literal_fields: ClassVar[tuple[str, ...]] = ()
    """In these fields, a text such as `$.x` is no claim."""

    type: str
    name: str | None = None
    """What the verdict calls this check. Defaults to its type."""
    severity: Literal["error", "warn"] = "error"
    """With `warn`, a failure is shown to the parent but does not reject."""
    when: Literal["always", "changed", "affected"] = "always"
    """With `changed`, run only if the agent changed the workspace or makes the claim that this check compares.
    `affected` also skips it if the changes cannot reach the part of the repository in its `cwd`."""
    under: list[str] = Field(default=[])
    """Globs, as in .gitignore. Skip it unless the agent changed a path that matches."""

    @field_validator("under")
    @classmethod
    def _under_holds_globs(cls, globs: list[str]) -> list[str]:
        try:
            path_matcher(globs)
        except ConfigError as error:
            raise ValueError(str(error)) from None
        return globs

    def evaluate(self, context: Context) -> Finding:
        raise NotImplementedError

    def program_for(self, report: Json) -> Program | None:
        """Return the command from the contract that this check runs, if it runs one."""
        return None

    def tolerance(self, report: Json) -> Tolerance | None:
        """Return the failing tests that this check lets pass, if it chooses them."""
        return None

    def example_files(self, context: Context) -> ExampleFiles | None:
        """Return the test files that this check lays over the work, if it has any."""
        return None

    @property
    def file_claims(self) -> object:
        """Return the selectors of the report's list of changed files, if this check reads one."""
        return None

    def needs_transcript(self, context: Context) -> bool:
        """Tell whether it reads the agent's tool calls. One from another package is taken to, unless it says not."""
        return not type(self).__module__.startswith(f"{__package__}.")

    @property
    def label(self) -> str:
        return self.name or self.type

    @property
    def selectors(self) -> list[str]:
        """Return the claims that this check compares."""
        return [selector for key, value in self if key not in self.literal_fields for selector in selectors_in(value)]

    def without_claims(self) -> Self | None:
        """Return this check for work that has no report, or None if it needs a claim."""
        fields = self.model_dump(by_alias=True, exclude_unset=True)
        for key, value in list(fields.items()):
            if key in self.literal_fields or not any(selectors_in(value)):
                continue
            if literals := [item for item in as_list(value) if not is_selector(item)]:
                fields[key] = literals
            else:
                del fields[key]
        try:
            return self.model_validate(fields)
        except ValidationError:
            return None

    def for_words(self) -> Self | None:
        """Return this check for work that has words in place of a report."""
        return self.without_claims()

    @property
    def budget(self) -> float:
        """Return the most seconds that this check's programs may take together."""
        return 0


class StandingCheck(Check):
    """Is added by the engine, and named by no contract. With `NOTHING_TO_SAY` it leaves no trace in the verdict."""

    @property
    def selectors(self) -> list[str]:
        return []


class TimedCheck(Check):
    """Starts a process, under a time limit."""

    runs_programs: ClassVar[bool] = True
    most_runs: ClassVar[int] = 1

    timeout: float = Field(default=600, gt=0, le=14_400)
    """Seconds for one run, after which its whole process group is killed and the check is an error."""
    cwd: str = "."
    """The folder to run in, relative to the workspace."""
    env: dict[str, str] = {}
    """Variables to add to the environment."""

    @property
    def budget(self) -> float:
        return self.timeout * self.most_runs
