"""Whether an agent changed the rules that it is judged by."""

import os
from typing import Literal

from verifier.analysis.attribution.acts import CLOCK_SLACK
from verifier.analysis.shell.effects import is_read_only
from verifier.checks.base import listed
from verifier.checks.context import Context
from verifier.contract.catalog import rule_digests
from verifier.model.public_verdict import CheckResult
from verifier.model.transcript import ToolCall
from verifier.store.project import SETTINGS
from verifier.store.runs import Run


def tampering(run: Run, context: Context) -> CheckResult | None:
    assert run.contract
    if run["for_the_lead"] or (run["adopted"] and not context.transcript.calls):
        return None  # Its start is only a guess, so what differs from that says nothing about the agent.
    folder, code = run.project.settings["contracts"], run.contract["code"]

    def is_rule(path: str) -> bool:
        return path == SETTINGS or path in code or (os.path.dirname(path) == folder and path.endswith(".json"))

    changes = context.changes
    own = {path for change in changes.own for path in change.paths if is_rule(path)}
    unclear = {path for change in changes.unclear for path in change.paths if is_rule(path)}
    # Snapshots miss a rule that git ignores, and the project's own when the agent has a worktree.
    seen = set() if run["isolated"] else {path for change in changes.all for path in change.paths}
    before, now = run["rules"], rule_digests(run.project, code)
    for path in {path for path in before | now if before.get(path) != now.get(path)} - seen:
        if any(_could_have_changed(call, f"{run.project.root}/{path}") for call in context.transcript.calls):
            own.add(path)
    if own:
        return _result("failed", f"the agent changed {listed(sorted(own), ', ')}, by which agents are judged")
    if unclear:
        return _result("warned", f"this agent or another changed {listed(sorted(unclear), ', ')}")
    return None


def _could_have_changed(call: ToolCall, path: str) -> bool:
    if call.name != "Bash":
        return call.name != "Read" and call.input.get("file_path") == path and bool(call.succeeded)
    line = str(call.input.get("command", ""))
    # A deletion shows in the time of its folder.
    witness = path if os.path.exists(path) else os.path.dirname(path)
    if not os.path.exists(witness):
        return os.path.basename(witness) in line and not is_read_only(line)
    during = (call.started or 0) - CLOCK_SLACK <= os.stat(witness).st_ctime <= (call.ended or 0) + CLOCK_SLACK
    return during and not is_read_only(line)


def _result(status: Literal["failed", "warned"], what: str) -> CheckResult:
    message = f"{what}. Restore that before you delegate again"
    return CheckResult(type="contract", name="contract", status=status, message=message)
