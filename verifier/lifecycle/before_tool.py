"""Applies steering, tripwires and policy. Hooks run in parallel, so each call is decided from its own input."""

from __future__ import annotations

import time

from verifier import policy
from verifier.errors import ConfigError, VerifierError
from verifier.lifecycle import caller, runs
from verifier.lifecycle.tally import Tally
from verifier.model.contract import MAIN
from verifier.model.event import Answer
from verifier.redaction.patterns import redact
from verifier.store import evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.tool_call import ToolCall
    from verifier.store.runs import AgentRun

MAX_SUMMARY = 200
REPORTED = "Your report has been judged and delivered, so this call was not run. Stop now."
PAUSED = "You are paused, so this call was not run. Make it again: it will wait until you are resumed."


def before_tool(hook: Hook) -> Answer:
    call, run, news = hook.event.call, None, None
    assert call
    try:
        run = caller.calling_run(hook)
        if run and run.hold:
            from verifier.lifecycle.holding import wait_in_call

            waited = wait_in_call(hook, run, call)
            if waited.send_back:
                return waited
            news = waited.context
        if hook.event.agent_id and run:
            _bring_up_to_date(hook, call, run)
        elif run and run.contract and run.contract.judges_turns:
            from verifier.lifecycle.turns import record_start

            record_start(hook)
        answer = _decide(hook, call, run)
    except Exception as error:
        if hook.abandoned() or not _fails_closed(hook, call, run):
            raise
        reason = f"verifier could not apply its policy, so this call is refused: {error}"
        if hook.event.agent_id:
            return Answer(permission="deny", reason=reason)
        # The main thread has a person to ask, and must stay able to mend the fault.
        return Answer(permission="ask", reason=reason)
    if news and not answer.halt:
        answer.context = "\n\n".join(filter(None, (news, answer.context)))
    if (call.kind == "spawn" or call.prompt) and _goes_ahead(answer):
        from verifier.lifecycle.delegation import before_message, before_spawn

        delegate = before_spawn if call.kind == "spawn" else before_message
        answer = delegate(hook, call, answer)
    if run and run.contract and run.contract.examines and _goes_ahead(answer):
        from verifier.lifecycle.examining import start_examiner

        try:
            start_examiner(hook, call, run)
        except (VerifierError, OSError):  # The verdict will ask, and this must not cost the call its answer.
            pass
    return answer


def _goes_ahead(answer: Answer) -> bool:
    return answer.permission != "deny" and not answer.halt


def _bring_up_to_date(hook: Hook, call: ToolCall, run: AgentRun) -> None:
    keeps_verdict = run.hold or _has_reported(run) or (run.handed_back and call.kind == "hand-back")
    if run.state == "finished" and not run.halted and not keeps_verdict:
        runs.go_on(hook, run)
    if run.may_be_in_workflow:
        from verifier.lifecycle.workflows import apply_spawn_rules

        apply_spawn_rules(hook, run)
    try:
        runs.record_metadata(hook, run)
    except OSError:  # This is only logging.
        pass


def _has_reported(run: AgentRun) -> bool:
    """Tell whether the agent's parent holds its verdict, and will be given no other."""
    return run.enforced and run.handed_back and run.delivered


def _decide(hook: Hook, call: ToolCall, run: AgentRun | None) -> Answer:
    if hook.event.agent_id and "verifier" in f"{call.name} {call.command} {call.powershell}":
        from verifier.lifecycle.authority import refusal

        if reason := refusal(hook, call):
            return Answer(permission="deny", reason=reason)
    if run is None:
        return Answer()
    if run.paused and not _wait_until_resumed(hook, run):
        return Answer(permission="deny", reason=PAUSED)
    if run.halted:
        return _halt(hook, run)
    if call.message is not None:
        from verifier.lifecycle.stopping import hand_back

        return hand_back(hook, run, call.message)
    if call.kind == "hand-back" and hook.event.agent_id:
        from verifier.lifecycle.stopping import give_output

        return give_output(hook, run, call)
    if _has_reported(run) and call.kind != "read":
        return Answer(permission="deny", reason=REPORTED)
    halt, messages = _count(run, call)
    if halt:
        with run.editing():
            run.halted = halt
        return _halt(hook, run)
    answer = _apply_policy(hook, call, run)
    if messages or run.messages:
        from verifier.store.steering import take_messages
        from verifier.views.wording.briefings import redirection

        if unread := messages + take_messages(run):
            answer.context = redirection(unread)
    return answer


def _count(run: AgentRun, call: ToolCall) -> tuple[str | None, list[str]]:
    """Count the call. Return why a tripwire halts the agent, and what the tripwires tell it."""
    try:
        with Tally(run) as tally:
            tally.begin(call)
            if run.contract and run.contract.tripwires and call.kind != "hand-back":
                from verifier.lifecycle.tripwires import trip

                return trip(run, tally, call.contract_name)
    except OSError:
        pass
    return None, []


def _apply_policy(hook: Hook, call: ToolCall, run: AgentRun) -> Answer:
    contract = run.contract
    if contract is None:
        _log(hook, call, run, Answer())
        return Answer()
    if contract.policy_lost and call.kind != "hand-back":
        raise ConfigError(contract.problem)
    answer = policy.decide(contract.policy, call, caller.scope_of(hook, run), hook.event.permission_mode)
    failure = _log(hook, call, run, answer)
    if not run.enforced:
        return Answer()
    if failure and policy.requires_audit(contract.policy, call):
        return Answer(permission="deny", reason=f"{call.name} needs an audit trail, which cannot be written: {failure}")
    return answer


def _log(hook: Hook, call: ToolCall, run: AgentRun, answer: Answer) -> OSError | None:
    # Redact first: a secret that is cut in two is no longer recognised.
    summary = redact(hook.host.summarize(call)[: MAX_SUMMARY * 40], eager=True)[:MAX_SUMMARY]
    decided = {}
    if answer.permission:
        decided = {"reason": redact(answer.reason or "", eager=True), "enforced": run.enforced}
    try:
        evidence.record_call(run, "call", call, summary=summary, decision=answer.permission, **decided)
    except OSError as error:
        return error
    return None


def _wait_until_resumed(hook: Hook, run: AgentRun) -> bool:
    deadline = time.monotonic() + hook.project.settings.pause_seconds
    while run.paused and not run.halted:
        if time.monotonic() > deadline or hook.abandoned():
            return False
        time.sleep(0.05)
        run.refresh()
    return True


def _halt(hook: Hook, run: AgentRun) -> Answer:
    from verifier.lifecycle.submission import end_early

    reason = f"The agent was halted: {run.halted}"
    try:
        end_early(hook, run, reason)
    except OSError:  # Delivery will end the run.
        pass
    return Answer(halt=reason)


def _fails_closed(hook: Hook, call: ToolCall, run: AgentRun | None) -> bool:
    if call.kind == "hand-back":
        return False
    agent_type = hook.event.agent_type if hook.event.agent_id else MAIN
    contract = run.contract if run else hook.contract_for(agent_type)
    if contract is None or not contract.enforced:
        return False
    return contract.policy_lost or (contract.policy is not None and contract.policy["on_error"] != "allow")
