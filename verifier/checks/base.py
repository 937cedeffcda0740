"""What every check is: a model whose fields are its configuration, with one method that judges."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

from pydantic import Field, ValidationError, field_validator

from verifier.analysis.globs import path_matcher
from verifier.analysis.selectors import is_selector, selectors_in
from verifier.checks.context import Context
from verifier.errors import ConfigError
from verifier.execution.model import Program
from verifier.model.strict import Strict

MAX_LISTED = 10
MAX_LOCATIONS = 200


@dataclass(frozen=True, slots=True)
class Location:
    path: str
    """From the top of the workspace."""
    line: int
    message: str


@dataclass(frozen=True, slots=True)
class Finding:
    """What a check found. A check that cannot judge raises CannotJudge instead."""

    status: Literal["passed", "failed", "warned", "skipped"]
    message: str
    """What is so, in words that the agent can act on."""
    counts: dict[str, int] | None = field(default=None, kw_only=True)
    log: str | None = field(default=None, kw_only=True)
    ran_on: str = field(default="local", kw_only=True)
    ran_programs: bool = field(default=True, kw_only=True)
    """False if a check that may run programs needed none."""
    locations: tuple[Location, ...] = field(default=(), kw_only=True)
    """The lines that the message is about."""


class Check(Strict):
    """The first line of a subclass's docstring tells the agent what will be checked."""

    runs_programs: ClassVar[bool] = False
    """These checks are slow: they go last, and are skipped once another check has failed."""
    needs_start: ClassVar[bool] = False
    """Whether it compares the workspace with the one that the agent started from."""
    literal_fields: ClassVar[tuple[str, ...]] = ()
    """Fields in which a text such as `$.x` is no claim."""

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

    def program_for(self, context: Context) -> Program | None:
        """The command from the contract that this check runs, if it runs one."""
        return None

    def needs_transcript(self, context: Context) -> bool:
        """Whether it reads the agent's tool calls. A check from another package is taken to, unless it says not."""
        return not type(self).__module__.startswith(f"{__package__}.")

    @property
    def label(self) -> str:
        return self.name or self.type

    @property
    def selectors(self) -> list[str]:
        """The claims that this check compares."""
        return [selector for key, value in self if key not in self.literal_fields for selector in selectors_in(value)]

    def without_claims(self) -> Self | None:
        """This check for work that has no report. None if it needs a claim."""
        fields = self.model_dump(by_alias=True, exclude_unset=True)
        for key, value in list(fields.items()):
            if key in self.literal_fields or not any(selectors_in(value)):
                continue
            literals = [item for item in value if not is_selector(item)] if isinstance(value, list) else []
            if literals:
                fields[key] = literals
            else:
                del fields[key]
        try:
            return self.model_validate(fields)
        except ValidationError:
            return None

    def for_words(self) -> Self | None:
        """This check for work that has words in place of a report."""
        return self.without_claims()

    @property
    def budget(self) -> float:
        """The most seconds that this check's programs may take together."""
        return 0


class TimedCheck(Check):
    """A check that starts a process."""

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


def listed(items: Iterable[str], separator: str = "; ") -> str:
    """The first few items, and how many more there are."""
    found = list(items)
    more = [f"and {len(found) - MAX_LISTED} more"] if len(found) > MAX_LISTED else []
    return separator.join(found[:MAX_LISTED] + more)
