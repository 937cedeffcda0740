"""Holds the `flaky` check."""

from typing import Literal

from verifier.checks.base import NOTHING_TO_SAY, Finding, StandingCheck, listed
from verifier.checks.context import Context


class Flaky(StandingCheck):
    """Warns of the tests that passed only when they were run again."""

    type: Literal["flaky"] = "flaky"

    def evaluate(self, context: Context) -> Finding:
        flaky: list[str] = []
        for tree in (context, *context.other_trees):
            for suite in tree.suites:
                flaky += [test for run in suite.made_runs for test in run.flaky]
        if not flaky:
            return NOTHING_TO_SAY
        names = listed(dict.fromkeys(flaky))
        return Finding("warned", f"flaky: failed, then passed when the suite was run again: {names}")
