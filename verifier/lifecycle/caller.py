"""Finds whose tool call this is, and what that agent may touch."""

from __future__ import annotations

import os

from verifier.contract.catalog import last_seen_files
from verifier.lifecycle import runs
from verifier.model.contract import MAIN, CompiledContract
from verifier.model.project import SETTINGS
from verifier.policy import AgentScope
from verifier.store.files import names_in
from verifier.store.folders import prepare

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from verifier.lifecycle.hook import Hook
    from verifier.model.project import Project
    from verifier.store.runs import AgentRun


def calling_run(hook: Hook) -> AgentRun | None:
    """Return the run of the calling agent. The main thread's is in memory only, under today's contract."""
    event = hook.event
    if event.agent_id:
        run = runs.find(hook, event.agent_id, event.agent_type)
        if run and hook.owns(run):
            return run
        return None
    contract = hook.contract_for(MAIN)
    if contract is None:
        return None
    contract.tripwires = ()
    return main_run(hook, contract)


def main_run(hook: Hook, contract: CompiledContract | None) -> AgentRun:
    """Return the run that holds the log and the counts of the main thread's calls, over all of the session's turns."""
    run = runs.new_run(hook, f"{MAIN}-{hook.event.session_id}", MAIN, contract)
    # With a fixed time, its counts go on from one call to the next.
    run.workspace, run.resumed_at = hook.project.root, 0
    try:
        if not os.path.isdir(run.folder):
            prepare(hook.project)
            os.makedirs(run.folder, 0o700, exist_ok=True)
    except OSError:  # It only holds the log.
        pass
    return run


def scope_of(hook: Hook, run: AgentRun) -> AgentScope:
    scope = AgentScope(workspace=run.workspace, has_contract=hook.would_bind)
    if hook.event.agent_id:
        scope.protected = _protected(hook, run)
        scope.depth = run.depth or 1
    return scope


def _protected(hook: Hook, run: AgentRun) -> list[str]:
    project = hook.project
    code = run.contract.code if run.contract else ()
    rules = [*_contract_paths(project, code), SETTINGS, *code]
    roots = list(dict.fromkeys((project.root, run.workspace)))
    inside = []
    for root in roots:
        inside += [f"{root}/{path}" for path in (*rules, *project.generated)]
    return [*inside, *hook.host.settings_files(roots, hook.environment), project.user_folder]


def _contract_paths(project: Project, code: Iterable[str]) -> list[str]:
    """Return the paths to protect in the folder of contracts.

    That is any JSON file, unless the project keeps things of its own there. Then it is the known contracts, and the
    verdict sees a new one.
    """
    folder = project.settings.contracts
    files = last_seen_files(project)
    for name in names_in(project.contracts):
        is_ours = any(f"{file}/".startswith(f"{folder}/{name}/") for file in (*files, *code))
        if files and not is_ours and not name.endswith((".md", ".schema.json")):
            return files
    return [f"{folder}/*.json"]
