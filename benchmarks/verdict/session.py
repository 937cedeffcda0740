"""Plays one row on the real binary, times each hand-in, and says what is wrong with its outcome."""

import shlex
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks.verdict.checkout import Checkout
from benchmarks.verdict.plan import Row
from benchmarks.verdict.programs import SeenProgram, watching
from verifier.contract.projects import open_project
from verifier.model.verdict import StoredVerdict
from verifier.store import verdicts
from verifier.testing import PARENT, Blocks, Reply, Request, call, report, spawn
from verifier.views.wording.outcomes import outcome_of

THINKING_SECONDS = 3
"""A model takes time to answer. Without that, the worker would still be loading when the agent stops."""


@dataclass
class HandIn:
    stopped_at: float
    seconds: float
    """This is the time until the agent was sent back, or its parent was told."""
    verdict: StoredVerdict
    told: str
    programs: list[SeenProgram]


class Agent:
    """The agent's replies note when it stops, and when it or its parent hears the result."""

    def __init__(self, row: Row) -> None:
        self._row = row
        self.stops: list[float] = []
        self.answers: list[tuple[float, str]] = []

    def script(self, checkout: Checkout) -> list[Reply]:
        replies: list[Reply] = []
        for edit in self._row.edits:
            path = str(checkout.root / edit.file)
            replies.append(call("Read", file_path=path, limit=20))
            replies.append(call("Edit", file_path=path, old_string=edit.old, new_string=edit.new))
        replies += [call("Bash", command=command) for command in self._row.commands]
        replies.append(self._hand_in)
        if self._row.fails:
            replies.append(self._hand_in)
        return [*replies, self.give_up]

    def _hand_in(self, request: Request) -> Blocks:
        self._hear(request)
        time.sleep(THINKING_SECONDS)
        files = sorted({edit.file for edit in self._row.edits})
        self.stops.append(time.time())
        return report(summary="Made the change.", files=files, tests_passed=0, changed_tests=self._row.changed_tests)

    def give_up(self, request: Request) -> Blocks:
        self._hear(request)
        return report(blocked="I cannot mend it.")

    def _hear(self, request: Request) -> None:
        if len(self.answers) < len(self.stops):
            self.answers.append((time.time(), request.news))


def play(checkout: Checkout, row: Row, *, lists_programs: bool) -> list[HandIn]:
    agent = Agent(row)
    with checkout.fresh_host() as host, ExitStack() as watchers:
        for edit in row.committed:
            checkout.commit(host, edit)
        checkout.run(host, f"{shlex.quote(sys.executable)} -P -m verifier init")
        project = open_project(str(checkout.root), host.environment)
        programs = watchers.enter_context(watching(project)) if lists_programs else {}
        run = host.headless({PARENT: [spawn("child"), agent.give_up], "child": agent.script(checkout)})
        attempts = verdicts.attempts(project, run.agent_id("child"), verdicts.Sealer(project.user_folder))
    if len(attempts) < len(agent.stops) or len(agent.answers) < len(agent.stops):
        raise SystemExit(f"{row.title}: a hand-in got no verdict. The parent read:\n{run.shown_to(PARENT)[-2000:]}")
    hand_ins = []
    for stopped_at, (heard_at, told), verdict in zip(agent.stops, agent.answers, attempts, strict=False):
        ran = [program for program in programs.values() if program.ended > stopped_at and program.began < heard_at]
        hand_ins.append(HandIn(stopped_at, heard_at - stopped_at, verdict, told, ran))
    return hand_ins


def fault_in(row: Row, hand_in: HandIn) -> str | None:
    """Return what is wrong with the outcome, since a quick wrong verdict counts for nothing."""
    statuses = {(check["type"], check["status"]) for check in hand_in.verdict["checks"]}
    if row.fails:
        if ("tests", "failed") not in statuses or "not accepted" not in hand_in.told:
            return "the agent was not sent back for a failing test"
        return None
    if outcome_of(hand_in.verdict) != "verified" or "VERIFIED general-purpose" not in hand_in.told:
        return "the parent was not told that the work is verified"
    if set(hand_in.verdict["evidence"]["changed"] or ()) != {edit.file for edit in row.edits}:
        return "the files that changed are not those that the agent was to edit"
    if row.changes_code and not (hand_in.verdict.get("tests") and ("exercised", "passed") in statuses):
        return "no test was seen to run the change"
    return None
