"""SessionStart and SubagentStart: the briefings."""

from __future__ import annotations

from verifier.contract.catalog import load_contracts, problems, tell_the_gate
from verifier.hosts.claude_code import teams as teammates
from verifier.lifecycle import background_agents as helpers
from verifier.lifecycle import runs as lifecycle
from verifier.store import launcher, queue, workers
from verifier.store.files import append, names_in
from verifier.store.runs import Run
from verifier.views.wording import briefings
from verifier.worker import telemetry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation
    from verifier.store.codec import Json


def session_start(hook: Invocation) -> Json:
    project = hook.project
    project.prepare()
    contracts = load_contracts(project)
    tell_the_gate(project)
    if hook.registration in ("shared", "plugin"):
        launcher.remember(project)
    if queue.pending(project) or names_in(project.active):
        workers.ensure(project, hook.environment)
    answer = hook.answer(additionalContext=briefings.for_parent(project, contracts))
    if found := problems(contracts):
        answer["systemMessage"] = "verifier cannot verify agents until this is mended:\n" + "\n".join(found)
    return answer


def subagent_start(hook: Invocation) -> Json:
    if not hook.agent_id:
        return {}
    run = Run.load(hook.project, hook.agent_id)
    if run:
        lifecycle.reopen(hook, run, resumed=True)
        if run["parent_agent_id"]:
            helpers.expect(hook, run["parent_agent_id"], run.id)
    else:
        teammate_type = teammates.type_of(hook)
        agent_type = teammate_type or hook.agent_type
        contract = hook.contract_for(agent_type)
        run = lifecycle.begin(hook, hook.agent_id, agent_type, contract, teammate=teammate_type is not None)
    if telemetry.settings_in(hook.environment):
        append(f"{hook.project.untraced}/{run.id}", b"")
        workers.ensure(hook.project, hook.environment)
    if not run.verifies or not hook.owns(run):
        return {}
    # Started now, the worker is warm by the time that the agent stops, and notices if the host dies.
    workers.ensure(hook.project, hook.environment)
    return hook.answer(additionalContext=briefings.for_agent(run))
