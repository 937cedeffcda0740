"""Defines what an agent owes, and the rules that it works under."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializeAsAny, model_validator

from verifier.analysis.schemas import JsonSchema
from verifier.checks.base import Check
from verifier.checks.support.programs import SuiteCheck
from verifier.contract.policy import Policy
from verifier.model.contract import MAIN
from verifier.model.limits import LONGEST_WAIT, MAX_REDIRECT
from verifier.model.policy import CompiledTeam, CompiledTripwire
from verifier.model.strict import Strict


class Tripwire(Strict):
    """Redirects or halts an agent by itself. It has one of `calls`, `seconds` and `repeats`."""

    calls: int | None = Field(default=None, ge=1)
    """Trips at the first tool call past this many."""
    unused: str | None = None
    """With `calls`: trips only if no tool that matches this glob has succeeded by then."""
    seconds: float | None = Field(default=None, gt=0)
    """Trips at the first tool call after this long."""
    repeats: int | None = Field(default=None, ge=1)
    """Trips once the same call has failed this many times with no file edited in between."""
    action: Literal["redirect", "halt"] = "redirect"
    message: str | None = Field(default=None, max_length=MAX_REDIRECT)
    """What the agent is told, after the cause."""

    @model_validator(mode="after")
    def _has_one_trigger(self) -> Self:
        if [self.calls, self.seconds, self.repeats].count(None) != 2 or (self.unused and not self.calls):
            raise ValueError("give exactly one of calls, seconds and repeats; unused goes with calls")
        return self

    def compiled(self) -> CompiledTripwire:
        return {
            "calls": self.calls,
            "unused": self.unused,
            "seconds": self.seconds,
            "repeats": self.repeats,
            "action": self.action,
            "message": self.message,
        }


class Team(Strict):
    """Checks for agent teams. Each refuses at most `max_attempts` - 1 times."""

    task: JsonSchema | None = None
    """A new task's `subject` and `description` must match this JSON Schema."""
    completed: bool = False
    """A task cannot be completed until the checks pass."""
    idle: bool = False
    """A teammate cannot go idle until the checks pass."""

    def compiled(self) -> CompiledTeam:
        return {"task": self.task, "completed": self.completed, "idle": self.idle}


class Setup(Strict):
    """Installs the project's dependencies on a member of the pool. What it makes is kept for later jobs."""

    run: list[str] = Field(min_length=1)
    """The program and its arguments, run at the top of the workspace. No shell reads them."""
    inputs: list[str] = Field(default=[])
    """Globs for files whose change makes it run again, besides those in `run` and the usual manifests."""
    timeout: float = Field(default=900, gt=0, le=14_400)


class Contract(Strict):
    """What a subagent must hand in, how that is checked, and what it may do meanwhile."""

    editor_schema: str | None = Field(default=None, alias="$schema")
    """For editors: a file made by `verifier schema`."""
    extends: Literal["starter"] | None = None
    """Begin with the starter, as it resolves when an agent starts. `checks` adds to it, and other keys replace its."""
    without: list[str] = Field(default=[])
    """With `extends`: the names or types of the starter's checks to drop."""
    name: str = ""
    """Defaults to the file's stem."""
    description: str = ""
    version: int = Field(default=1, ge=1)
    """Yours to count. Verdicts record it."""
    agents: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)
    """Globs on the agent type. An exact name beats a glob. `main` is the main thread. With `extends`, the default is
    every agent that can write."""
    mode: Literal["enforce", "observe"] = "enforce"
    """`observe` records verdicts, but never blocks, denies or replaces."""
    report: JsonSchema | None = None
    """The JSON Schema of the report."""
    checks: list[SerializeAsAny[Check]] = []
    max_attempts: int = Field(default=3, ge=1)
    """The first try included. The host allows no more than 9."""
    task: Literal["optional", "required"] = "optional"
    """With `required`, a spawn whose prompt has no done-when block is refused."""
    show_answer: bool = False
    """If an agent changed nothing, its words outside the report follow its verdict, marked as unverified."""
    run_programs: Literal["if_permitted", "always", "unsandboxed"] | None = None
    """`if_permitted`, the default of a starter, runs only what the agent may run. `always`, the default of other
    contracts, runs the checks even if it has no shell. Both stay inside the host's sandbox. `unsandboxed` does not."""
    run_tests: Literal["all", "affected"] = "all"
    """With `affected`, a suite runs only the tests that the change can reach through imports. The verdict says so."""
    policy: Policy | None = None
    tripwires: list[Tripwire] = []
    team: Team | None = None
    setup: Setup | None = None
    pass_env: list[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]] = Field(default=[])
    """The names of the variables that travel to a member of the pool. No others do."""
    starter: str | None = None
    """A digest of what an earlier `init` wrote. While it matches, the file is read as one that extends the starter."""

    @model_validator(mode="after")
    def _drops_from_something(self) -> Self:
        if self.without and not self.extends:
            raise ValueError('without: it drops checks of the starter, so it needs "extends": "starter"')
        return self

    @model_validator(mode="after")
    def _fits_in_a_hook(self) -> Self:
        # Few of a repository's parts are affected at once, and a wait that does run out is an error.
        # A timeout that nobody chose is left out, since the starter has as many checks as the project calls for.
        timed = [check for check in self.checks if "timeout" in check.model_fields_set]
        certain = sum(check.budget for check in timed if check.when != "affected" and not check.under)
        if certain > LONGEST_WAIT:
            raise ValueError(f"the checks may take {certain:.0f} s, and the limit is {LONGEST_WAIT}; lower a timeout")
        return self

    @property
    def budget(self) -> float:
        return min(sum(check.budget for check in self.checks), LONGEST_WAIT)

    @property
    def verifies(self) -> bool:
        """Tell whether its agents get a verdict. Those of a contract that holds only rules get none."""
        return self.report is not None or bool(self.checks)

    @property
    def judges_turns(self) -> bool:
        """Tell whether it judges the main agent's turns. With `team`, its checks are for that agent's tasks instead."""
        return MAIN in self.agents and bool(self.checks) and self.team is None

    @property
    def names_tests(self) -> bool:
        """Tell whether one of its suites gives a result for each test."""
        return any(isinstance(check, SuiteCheck) and check.names_tests for check in self.checks)

    @property
    def report_schema(self) -> dict[str, Any]:
        return self.report or {"type": "object"}
