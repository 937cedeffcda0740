"""Briefs a session or an agent as it starts. A session also starts afresh with settings that have changed."""

from __future__ import annotations

from verifier.contract.catalog import choose, load_contracts, problems, vanished_notice
from verifier.contract.projects import contracts_left_behind, remember_settings
from verifier.errors import VerifierError
from verifier.lifecycle import background_agents, runs
from verifier.model.contract import MAIN
from verifier.model.event import Answer
from verifier.store import queue, spawns, telemetry, workers
from verifier.store.files import append, names_in
from verifier.store.folders import prepare
from verifier.store.installation import write_launcher
from verifier.store.runs import AgentRun
from verifier.views.wording import briefings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook


def session_start(hook: Hook) -> Answer:
    from verifier.store.ignore_files import keep_out_of_packages

    project = hook.project
    prepare(project)
    contracts = load_contracts(project, hook.host)
    remember_settings(project)
    if hook.registration in ("shared", "plugin"):
        write_launcher(project)
    if queue.pending(project) or names_in(project.active):
        workers.ensure(project, hook.environment)
    vanished = next((f"{vanished_notice(contract)}." for contract in contracts if contract.has_vanished), None)
    parts = (briefings.for_parent(project, contracts, hook.host), briefings.for_main(choose(contracts, MAIN)), vanished)
    notices = [vanished, contracts_left_behind(project)]
    if found := problems(contracts):
        notices.append("verifier cannot verify agents until this is mended:\n" + "\n".join(found))
    try:
        hook.host.keep_registration(project)
        if contracts:
            notices += keep_out_of_packages(project)
    except (VerifierError, OSError) as error:  # This must not cost the parent its briefing.
        notices.append(f"verifier: {error}")
    return Answer(context="\n\n".join(filter(None, parts)) or None, notice="\n".join(filter(None, notices)) or None)


def settings_change(hook: Hook) -> Answer:
    hook.host.keep_registration(hook.project)
    return Answer()


def agent_start(hook: Hook) -> Answer:
    agent_id = hook.event.agent_id
    if not agent_id:
        return Answer()
    run = AgentRun.load(hook.project, agent_id)
    if run:
        runs.reopen(hook, run, resumed=True)
        if run.parent_agent_id and not run.is_polled:
            background_agents.expect(hook, run.parent_agent_id, run.id)
    else:
        run = _begin(hook, agent_id)
    if telemetry.settings_in(hook.environment):
        append(f"{hook.project.untraced}/{run.id}", b"")
        workers.ensure(hook.project, hook.environment)
    if not run.verifies or not hook.owns(run):
        return Answer()
    # Started now, the worker is warm by the time that the agent stops, and notices if the host dies.
    workers.ensure(hook.project, hook.environment)
    # Which of the calls started this agent is not known yet.
    spawned = spawns.of_session(hook.project, run.session_id)
    has_task = bool(run.task or run.may_be_in_workflow) or any(spawn.task for spawn in spawned)
    return Answer(context=briefings.for_agent(run, may_have_task=has_task))


def _begin(hook: Hook, agent_id: str) -> AgentRun:
    prepare(hook.project)  # Loading the contracts then leaves their cache, which the policy reads.
    teammate, agent_type = hook.event.teammate, hook.event.agent_type
    # A contract for a teammate's own name goes before one for its type.
    if teammate and hook.contract_for(teammate, globs=False):
        agent_type = teammate
    run = runs.new_run(hook, agent_id, agent_type, choose(hook.contracts_for_new(agent_type), agent_type))
    run.is_teammate, run.teammate_name = teammate is not None, teammate
    return runs.begin(hook, run)
