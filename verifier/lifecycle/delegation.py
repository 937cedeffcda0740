"""Handles a parent's call that spawns an agent, or writes to one. Only these prompts can give an agent a task."""

from __future__ import annotations

import os
import time

from verifier.contract.catalog import choose
from verifier.errors import ConfigError, VerifierError
from verifier.model.contract import MAIN
from verifier.model.event import Answer
from verifier.model.run import Spawn
from verifier.store import spawns
from verifier.store.folders import prepare, safe_name
from verifier.store.prompts import as_stored, with_prompt
from verifier.store.runs import AgentRun, session_runs
from verifier.views.wording.briefings import EXAMPLE_BLOCK, TASK_EXAMPLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.aliases import Json
    from verifier.model.contract import CompiledContract
    from verifier.model.tool_call import ToolCall


def before_spawn(hook: Hook, call: ToolCall, answer: Answer) -> Answer:
    contracts = hook.contracts_for_new(call.spawned_type)
    contract = _contract_for(contracts, call.spawned_type)
    task = None
    try:
        task = _task_of(hook, call)
        if task:
            _require_checkable(hook, task, contract, call.spawned_type, contracts)
        else:
            _require_none_needed(hook, call, contract, contracts)
    except ConfigError as error:
        deciding = [contract] if contract else contracts
        if any(candidate.enforced for candidate in deciding):
            return _refusal("The agent was not started", error)
    if contract and contract.verifies:
        try:
            spawn = Spawn(call_id=call.id, agent_type=call.spawned_type, time=time.time(), task=task)
            spawn.name, spawn.parent_agent_id = call.recipient, hook.event.agent_id
            if contract.asks_models:
                spawn.prompt = "" if call.prompt_is_hidden else as_stored(call.prompt)
            spawns.record(hook.project, hook.event.session_id, spawn)
        except OSError:  # The agent's start meets the same fault, and reports it.
            pass
        answer.foreground = contract.enforced and hook.project.settings.foreground
    return answer


def before_message(hook: Hook, call: ToolCall, answer: Answer) -> Answer:
    """Add a parent's message to the words of the recipient's task. If it holds a block, that replaces the task's."""
    run = _recipient(hook, call.recipient)
    if run is None or not run.verifies or not hook.owns(run):
        return answer
    with run.editing():
        run.messaged_at = time.time()
    if run.parent_agent_id != hook.event.agent_id:
        return answer
    try:
        task = _task_of(hook, call)
        if task:
            _require_checkable(hook, task, run.contract, run.agent_type, [])
            with run.editing():
                run.task = updated_task(run.task, task)
    except ConfigError as error:
        if run.enforced:
            return _refusal("The message was not sent", error)
    if run.asks_models and not call.prompt_is_hidden:
        with run.editing():
            run.prompts = with_prompt(run.prompts, call.prompt)
    return answer


def has_only_examples(task: Json) -> bool:
    return task.keys() == {"examples"}


def updated_task(earlier: Json | None, later: Json | None) -> Json | None:
    """Return the task after a later prompt. A done-when block replaces all of it, and examples only the examples."""
    if earlier and later and has_only_examples(later):
        return earlier | later
    return later or earlier


def task_in(prompt: str, root: str) -> Json | None:
    lowered = prompt.lower()
    if "done-when" not in lowered and "done_when" not in lowered:
        return None
    from verifier.contract.tasks import find_task

    task = find_task(prompt, root)
    return task.model_dump(exclude_unset=True) if task else None


def _task_of(hook: Hook, call: ToolCall) -> Json | None:
    """Return the task in a call's prompt. A path that only the caller's folder has is named from the top.

    The agent may start elsewhere, as it does in a worktree of its own.
    """
    task = task_in(call.prompt, hook.project.root)
    if task is None or not hook.event.cwd:
        return task
    from verifier.workspace import locate

    top, folder = locate(hook.project.root, hook.event.cwd), os.path.realpath(hook.event.cwd)

    def from_top(entry: str) -> str:
        if entry.startswith("!"):
            return f"!{from_top(entry[1:])}"
        first = os.path.normpath(entry).partition("/")[0]
        is_only_here = os.path.lexists(f"{folder}/{first}") and not os.path.lexists(f"{top}/{first}")
        if is_only_here or first in (".", ".."):
            return os.path.relpath(f"{folder}/{entry}", top)
        return entry

    if folder.startswith(f"{top}/"):
        for key in task.keys() & {"change", "within"}:
            task[key] = task[key] and list(map(from_top, task[key]))
        if "examples" in task:
            task["examples"] = {from_top(path): source for path, source in task["examples"].items()}
    return task


def _require_checkable(
    hook: Hook, task: Json, contract: CompiledContract | None, agent_type: str, contracts: list[CompiledContract]
) -> None:
    if contract is None or not contract.verifies:
        checked = ", ".join(_checked_types(contracts)) or "none"
        block = "done-when-test" if has_only_examples(task) else "done-when"
        raise ConfigError(
            f"no contract checks agents of the type {agent_type}, so nothing would check its {block} block;"
            f" leave the block out, or use a type that is checked ({checked})"
        )
    if not any(map(task.get, ("tests", "red", "examples"))) or contract.problem or _may_name_tests(hook, contract):
        return
    lack = f"{contract.file} runs no suite that gives a result for each test"
    if task.get("examples"):
        raise ConfigError(
            f"{lack}, so no example can be run; leave the examples out, and put a command that checks the result"
            " under `commands` instead"
        )
    raise ConfigError(f"{lack}, so `tests` and `red` cannot be checked; put the test command under `commands` instead")


def _may_name_tests(hook: Hook, contract: CompiledContract) -> bool:
    from verifier.contract.loading import build_contract
    from verifier.contract.resolving import resolve
    from verifier.workspace import Workspace, locate

    project = hook.project
    if not contract.is_resolved:
        try:
            prepare(project)
            root = locate(project.root, hook.event.cwd or project.root)
            workspace = Workspace(root, project.snapshots, project.generated, hook.environment)
            contract = resolve(contract, project, workspace, workspace.snapshot()["tree"])
        except (VerifierError, OSError):  # The task may be to mend that. If not, the verdict reports it.
            return True
    return build_contract(contract.source, contract.file).names_tests


def _checked_types(contracts: list[CompiledContract]) -> list[str]:
    names = []
    for contract in contracts:
        if contract.verifies:
            names += [name for name in contract.agents if name != MAIN]
    return names


def _require_none_needed(
    hook: Hook, call: ToolCall, contract: CompiledContract | None, contracts: list[CompiledContract]
) -> None:
    if contract is None or not contract.verifies:
        return
    # Nobody spawns the main thread, so in its contract the key is about the agents that it spawns.
    main = None if hook.event.agent_id else choose(contracts, MAIN)
    for binding in (contract, main):
        if binding and binding.enforced and binding.task_required:
            if call.prompt_is_hidden:
                hidden = f"{hook.host.title} encrypts the prompt, so no block can be read. Tell the user"
                raise ConfigError(f"{binding.file} requires a done-when block, but {hidden}")
            raise ConfigError(f"{binding.file} requires a done-when block in the prompt; add one")


def _refusal(outcome: str, error: ConfigError) -> Answer:
    example = EXAMPLE_BLOCK if "done-when-test" in str(error) else TASK_EXAMPLE
    return Answer(permission="deny", reason=f"{outcome}: {error}. A block looks like this:\n{example}")


def _recipient(hook: Hook, name: str) -> AgentRun | None:
    if run := AgentRun.load(hook.project, safe_name(name)):
        return run
    named = [spawn for spawn in spawns.of_session(hook.project, hook.event.session_id) if spawn.name == name]
    for run in reversed(session_runs(hook.project, hook.event.session_id)):
        is_linked = any(run.id == spawn.agent_id or run.spawn_call_id == spawn.call_id for spawn in named)
        if is_linked or run.teammate_name == name:
            return run
    return None


def _contract_for(contracts: list[CompiledContract], agent_type: str) -> CompiledContract | None:
    if contract := choose(contracts, agent_type, globs=False):
        return contract
    # A host may take "Code Reviewer" for code-reviewer.
    for contract in contracts:
        for name in contract.agents:
            if _normalized(name) == _normalized(agent_type):
                return choose(contracts, name)
    return choose(contracts, agent_type)


def _normalized(name: str) -> str:
    return "".join(character for character in name.lower() if character not in " -_")
