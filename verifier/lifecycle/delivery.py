"""The parent gets the verdict in place of the prose. An agent that arrives with no verdict gets one here."""

from __future__ import annotations

from verifier.contract.catalog import choose, load_contracts
from verifier.hosts.claude_code import rewake as letters
from verifier.hosts.claude_code.notifications import Notice, notices_in
from verifier.lifecycle import background_agents as helpers
from verifier.lifecycle import runs as lifecycle
from verifier.lifecycle import stopping
from verifier.store import verdicts, workers
from verifier.store.files import read_bytes
from verifier.store.project import safe_name, start_marker, user_folder
from verifier.store.runs import Run, session_runs
from verifier.store.workers import Abandoned
from verifier.views.wording import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation
    from verifier.store.codec import Json


def to_foreground(hook: Invocation, tool_input: Json) -> Json | None:
    """A headless host cannot withhold a background result, so the agent is moved to where it can."""
    if hook.on_terminal or not hook.project.settings["foreground"] or tool_input.get("run_in_background") is False:
        return None
    contracts = load_contracts(hook.project)
    # The host takes "Code Reviewer" for code-reviewer.
    names = (name for contract in contracts for name in contract["agents"])
    alike = next((name for name in names if _letters(name) == _letters(hook.spawned_type)), hook.spawned_type)
    contract = choose(contracts, hook.spawned_type, globs=False) or choose(contracts, alike)
    moves = contract and contract["verifies"] and contract["mode"] == "enforce"
    return tool_input | {"run_in_background": False} if moves else None


def _letters(name: str) -> str:
    return "".join(char for char in name.lower() if char not in " -_")


def after_agent_call(hook: Invocation) -> Json:
    """The call is to `Agent`, or to a skill that forks."""
    response = hook.event.get("tool_response")
    if not isinstance(response, dict) or not response.get("agentId"):
        return {}
    agent_id, is_skill = safe_name(response["agentId"]), hook.tool == "Skill"
    if response.get("background") or ("result" if is_skill else "content") not in response:
        if hook.agent_id:
            helpers.expect(hook, hook.agent_id, agent_id)
        return {}
    agent_type = "" if is_skill else str(response.get("agentType") or hook.spawned_type)
    verdict = _settle(hook, agent_id, agent_type, None, skip_handed_back=True)
    if verdict is None:
        return {}
    text = results.for_parent(hook.project, verdict, results.RESULT_LIMIT)
    replaced: Json = {"result": text} if is_skill else {"content": [{"type": "text", "text": text}]}
    return hook.answer(updatedToolOutput=response | replaced)


def from_helpers(hook: Invocation, parent: Run, *, only_rejections: bool = False) -> str | None:
    """The verdicts that a subagent is owed on its background agents."""
    ended = helpers.take_ended(hook, parent)
    settled = (_settle(hook, run.id, run["agent_type"], None, skip_handed_back=True) for run in ended)
    found = [each for each in settled if each and not (only_rejections and each["status"] == "verified")]
    # A rule's note may share the hook's context.
    return results.attached(hook.project, found, results.CONTEXT_LIMIT // 2) if found else None


def after_failed_agent_call(hook: Invocation) -> Json:
    """The event does not name the agent, so it is found by the call that spawned it."""
    error = str(hook.event.get("error") or "")
    for run in reversed(session_runs(hook.project, hook.session_id)):
        if not run["tool_use_id"] and not run["delivered"]:
            lifecycle.introduce(hook, run)
        if run["tool_use_id"] == hook.event.get("tool_use_id", "") or f"'{run.id}'" in error:
            cause = "It was interrupted." if hook.event.get("is_interrupt") else error.partition("\n")[0]
            return _attach(hook, [_settle(hook, run.id, run["agent_type"], f"The agent's call failed. {cause}")])
    return {}


def after_task_output(hook: Invocation) -> Json:
    """A parent can fetch a background agent's prose itself."""
    run = Run.load(hook.project, safe_name(hook.tool_input.get("task_id")))
    finished = run is not None and run["state"] == "finished"
    return _attach(hook, [_settle(hook, run.id, "", None)]) if run and finished else {}


def user_prompt(hook: Invocation) -> Json:
    prompt = str(hook.event.get("prompt") or "")
    notices = notices_in(prompt)
    settled = [_settle_notice(hook, notice) for notice in notices]
    if len(notices) == 1 and settled[0] and _can_withhold(hook, notices[0]):
        text = results.for_parent(hook.project, settled[0], results.CONTEXT_LIMIT)
        if letters.send(hook, prompt, text):
            withheld = {"decision": "block", "reason": text.partition("\n")[0]}
            return withheld | hook.answer(suppressOriginalPrompt=True)
    return _attach(hook, settled)


def rewake(hook: Invocation) -> str | None:
    """The twin of `user_prompt` that can wake the parent. It gives the text that `user_prompt` hands it."""
    prompt = str(hook.event.get("prompt") or "")
    notices = notices_in(prompt)
    return letters.receive(hook, prompt) if len(notices) == 1 and _can_withhold(hook, notices[0]) else None


def _can_withhold(hook: Invocation, notice: Notice) -> bool:
    # Only the main thread of a terminal can be woken; anywhere else, a blocked notice leaves the parent with nothing.
    if not hook.on_terminal or hook.agent_id or not notice.stands_alone:
        return False
    try:
        run = Run.load(hook.project, notice.agent_id)
    except Exception:
        return False
    return run is not None and run.verifies and run.enforced and not run["parent_agent_id"] and hook.owns(run)


def _settle_notice(hook: Invocation, notice: Notice) -> Json | None:
    cause = None if notice.status == "completed" else f"The host reports the agent as {notice.status}."
    return _settle(hook, notice.agent_id, "", cause, skip_handed_back=notice.is_hand_back, may_be_late=True)


def _settle(
    hook: Invocation,
    agent_id: str,
    agent_type: str,
    cause: str | None,
    *,
    skip_handed_back: bool = False,
    may_be_late: bool = False,
) -> Json | None:
    """The final verdict of an agent that has ended, or None if its prose is to go through."""
    run = None
    try:
        run = lifecycle.find(hook, agent_id, agent_type)
        if run is None or (skip_handed_back and run["handed_back"]):
            return None
        if may_be_late and run["late_notice"] and run["state"] != "finished":
            run.update(late_notice=False)
            resumed = "The agent was resumed after this result, so nothing vouches for it. A new verdict will follow."
            return verdicts.unjudged(run, "incomplete", resumed) if run.verifies and run.enforced else None
        return _final_verdict(hook, run, cause)
    except Abandoned:
        raise
    except Exception as error:
        run = run or _stand_in(hook, agent_id, agent_type)
        return verdicts.unjudged(run, "error", str(error)) if run.verifies and run.enforced else None


def _final_verdict(hook: Invocation, run: Run, cause: str | None) -> Json | None:
    while True:
        if run["state"] == "running" and (cause or not run.verifies):
            stopping.end_early(hook, run, cause or "")
        elif run["state"] == "running":
            stopping.submit(hook, run, "late")
        if not (run.verifies and run.enforced):
            return None
        verdict = workers.await_verdict(run, run["job"], hook.environment, hook.abandoned)
        if verdict["final"]:
            run.update(delivered=True, late_notice=False)
            return verdict


def _stand_in(hook: Invocation, agent_id: str, agent_type: str) -> Run:
    """A run in memory, for an agent whose record can be neither read nor written."""
    started_as = read_bytes(start_marker(user_folder(hook.environment), hook.project, agent_id)) or b""
    agent_type = started_as.decode(errors="replace") or agent_type
    contract = hook.contract_for(agent_type) if agent_type else None
    return Run(hook.project, agent_id, {"agent_type": agent_type, "session_id": hook.session_id}, contract)


def _attach(hook: Invocation, settled: list[Json | None]) -> Json:
    found = [verdict for verdict in settled if verdict]
    return hook.answer(additionalContext=results.attached(hook.project, found)) if found else {}
