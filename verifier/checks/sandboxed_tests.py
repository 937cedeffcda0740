"""Warns of tests that the host's sandbox seems to stop. They fail at the start too, and so pass as old failures."""

import re
from typing import Literal

from verifier.checks.base import NOTHING_TO_SAY, Finding, StandingCheck, listed
from verifier.checks.context import Context

_BLOCKED = re.compile(
    r"Operation not permitted|Permission denied|Read-only file system|Network is unreachable|Connection refused"
    r"|name resolution|\bE(PERM|ACCES|ROFS|NETUNREACH|CONNREFUSED|AI_AGAIN)\b",
    re.IGNORECASE,
)


class SandboxedTests(StandingCheck):
    """Names the failing tests whose message is that of a refused call."""

    type: Literal["permissions"] = "permissions"
    host_title: str
    contract_file: str

    def evaluate(self, context: Context) -> Finding:
        failed = [case for run in context.suites.handed_in_runs for case in run.failed]
        blocked = sorted({case.id for case in failed if _BLOCKED.search(case.message)})
        if not blocked:
            return NOTHING_TO_SAY
        return Finding(
            "warned",
            f"the sandbox of {self.host_title} seems to stop {listed(blocked, ', ')}, so what that covers was not"
            f' tested. The user can widen the sandbox, or add "run_programs": "unsandboxed" to {self.contract_file}',
        )
