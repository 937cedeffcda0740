"""Whose tool call this is, and what that agent may touch."""

from __future__ import annotations

import os

from verifier.contract.catalog import MAIN
from verifier.lifecycle import runs as lifecycle
from verifier.policy import Site
from verifier.store.project import SETTINGS, user_folder
from verifier.store.runs import Run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation


def caller(hook: Invocation) -> Run | None:
    """The run of the agent that makes the call. The main thread's is in memory only, under today's contract."""
    if hook.agent_id:
        run = lifecycle.find(hook, hook.agent_id, hook.agent_type)
        return run if run and hook.owns(run) else None
    contract = hook.contract_for(MAIN)
    if contract is None:
        return None
    record = {"agent_type": MAIN, "state": "running", "workspace": hook.project.root, "session_id": hook.session_id}
    run = Run(hook.project, f"{MAIN}-{hook.session_id}", record, contract | {"tripwires": []})
    try:
        if not os.path.isdir(run.folder):
            hook.project.prepare()
            os.makedirs(run.folder, 0o700, exist_ok=True)
    except OSError:  # It only holds the log.
        pass
    return run


def site(hook: Invocation, run: Run) -> Site:
    return Site(
        hook.project.root,
        run["workspace"],
        _protected(hook, run) if hook.agent_id else [],
        (run["depth"] or 1) if hook.agent_id else 0,
        lambda agent_type: hook.contract_for(agent_type) is not None,
    )


def _protected(hook: Invocation, run: Run) -> list[str]:
    project, environment = hook.project, hook.environment
    code = run.contract["code"] if run.contract else ()
    rules = [f"{project.settings['contracts']}/*.json", SETTINGS, *code]
    settings = [".claude/settings.json", ".claude/settings.local.json"]
    host_folder = environment.get("CLAUDE_CONFIG_DIR") or f"{environment.get('HOME', '')}/.claude"
    roots = dict.fromkeys((project.root, run["workspace"]))
    inside = [f"{root}/{path}" for root in roots for path in (*rules, *settings, *project.generated)]
    return [*inside, f"{host_folder}/settings.json", user_folder(environment)]
