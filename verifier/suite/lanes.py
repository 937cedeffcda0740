"""Keeps the runs of checks that go side by side from spoiling each other's results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Condition, Event
from typing import Literal

from verifier.errors import CannotJudge, VerifierError
from verifier.execution.cancelling import cancelled_by, raise_if_cancelled
from verifier.execution.model import Execution, Program

POLL_SECONDS = 0.05


def wait_until(changed: Condition, is_ready: Callable[[], object]) -> None:
    """Wait on a condition that the caller holds. Raises Cancelled if the work is cancelled meanwhile."""
    while not changed.wait_for(is_ready, POLL_SECONDS):
        raise_if_cancelled()


class LaneStopped(VerifierError):
    """A lane's run was cancelled. This is no CannotJudge, from which a check might draw a conclusion and keep it."""


class SuiteTurns:
    """Lets the first runs of one verdict's suites overlap, and no other runs of them.

    Two suites may want one port or database. So only a pass counts beside another, and all that could confirm or excuse
    a failure runs alone.
    """

    def __init__(self) -> None:
        self.make_way = Event()
        """This is set once a suite has failed, and stops those that run on copies."""
        self._changed = Condition()
        self._running: list[bool] = []

    @contextmanager
    def take(self, *, alone: bool) -> Iterator[None]:
        with self._changed:
            wait_until(self._changed, lambda: not self._running or not (alone or any(self._running)))
            self._running.append(alone)
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(alone)
                self._changed.notify_all()


@dataclass(frozen=True)
class CheckLane:
    """Says how the checks of one thread may start their runs."""

    place: Literal["head start", "workspace", "copy"] = "workspace"
    stop: Event = field(default_factory=Event)
    turns: SuiteTurns = field(default_factory=SuiteTurns)

    def admit(self, program: Program, tree: str | None) -> None:
        """Raise Cancelled unless a run that has not been made yet may be started or waited for."""
        reads_workspace = tree is None and program.lints and not (program.may_write or program.before)
        if self.place == "head start" and not reads_workspace:
            self.stop.set()
        raise_if_cancelled()

    def perform(self, program: Program, run: Callable[[bool], Execution], *, is_first: bool) -> Execution:
        """Make a run. `run(aside)` leaves the workspace to others if `aside` is set."""
        if not program.runs_tests:
            return run(self.place == "copy")
        if is_first and self.place == "copy":
            with suppress(CannotJudge), self.turns.take(alone=False), cancelled_by(self.turns.make_way):
                raise_if_cancelled()
                if (execution := run(True)).succeeded:
                    return execution
            raise_if_cancelled()
        with self.turns.take(alone=not is_first or self.place == "copy"):
            execution = run(False)
        if not execution.succeeded:
            self.turns.make_way.set()
        return execution


LANE: ContextVar[CheckLane | None] = ContextVar("lane", default=None)


@contextmanager
def in_lane(lane: CheckLane | None) -> Iterator[None]:
    token = LANE.set(lane)
    try:
        yield
    finally:
        LANE.reset(token)
