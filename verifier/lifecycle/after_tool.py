"""Records a tool's result, applies the rules on output, and adds the verdicts that are due to the agent."""

from __future__ import annotations

import os
import time
from zlib import crc32

from verifier import policy
from verifier.errors import VerifierError
from verifier.lifecycle import caller
from verifier.lifecycle.tally import Tally
from verifier.model.event import Answer
from verifier.store import evidence
from verifier.store.files import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.tool_call import ToolCall
    from verifier.store.runs import AgentRun


def after_tool(hook: Hook) -> Answer:
    call, answer = hook.event.call, Answer()
    assert call
    if hook.event.results:
        from verifier.lifecycle.delivery import deliver

        answer = deliver(hook)
    elif hook.host.polls_results:
        from verifier.lifecycle.polling import await_checks, due_verdicts

        if hook.event.ends_wait:
            await_checks(hook)
        answer.context = due_verdicts(hook)
    try:
        run = caller.calling_run(hook)
    except (VerifierError, OSError):
        if answer.replacement or answer.context:  # A fault in the caller's record must not cost it a verdict.
            return answer
        raise
    if run is None:
        answer.context = "\n\n".join(filter(None, (answer.context, _try_result(hook, call, run)))) or None
        return answer
    rules = None
    if run.contract and run.enforced:
        rules = run.contract.policy
    try:
        _log(hook, call, run)
    except (VerifierError, OSError) as error:
        if policy.requires_audit(rules, call):
            answer.halt = f"{call.name} needs an audit trail, which cannot be written: {error}"
            return answer
    contexts = [answer.context, _try_result(hook, call, run)]
    if run.background_agents:
        from verifier.lifecycle.delivery import background_verdicts

        contexts.append(background_verdicts(hook, run))
    if rules and rules["after"]:
        from verifier.policy.output import after

        note, answer.redact = after(rules, call)
        contexts.append(note)
    answer.context = "\n\n".join(filter(None, contexts)) or None
    return answer


def _try_result(hook: Hook, call: ToolCall, run: AgentRun | None) -> str | None:
    line = call.command or call.powershell
    if "verifier" not in line or "try" not in line or call.interrupted or (run is None and _is_known(hook)):
        return None
    from verifier.analysis.shell.own_commands import asks_for_try
    from verifier.lifecycle.trying import try_work

    if not asks_for_try(line):
        return None
    return try_work(hook, call, run)


def _is_known(hook: Hook) -> bool:
    """Tell whether the agent has a run, for which another registration answers."""
    return os.path.isdir(f"{hook.project.runs}/{hook.event.agent_id}")


def _log(hook: Hook, call: ToolCall, run: AgentRun) -> None:
    # The same for two calls that differ only in how the agent describes them.
    fingerprint = crc32(encode([call.name, hook.host.essential_input(call)], sort_keys=True))
    with Tally(run) as tally:
        began, retries = tally.end(call, f"{fingerprint:08x}")
    latency = hook.event.duration_ms
    if latency is None and began:
        latency = round((time.time() - began) * 1000)
    if call.succeeded:
        result = "ok"
    elif call.interrupted:
        result = "interrupted"
    else:
        result = "error"
    status = {} if call.exit_status is None else {"exit_status": call.exit_status}
    evidence.record_call(run, "result", call, result=result, latency_ms=latency, retries=retries, **status)
    if call.kind == "hand-back" and call.succeeded and run.handed_back:
        with run.editing():
            run.delivered = True
