"""Finds what an agent may run: by its host's settings, and by its contract's policy."""

from __future__ import annotations

from verifier import hosts
from verifier.analysis.globs import name_matches
from verifier.errors import VerifierError
from verifier.model.permissions import EVERY_COMMAND, Permissions, Sandbox, prefix_patterns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.contract import CompiledContract
    from verifier.model.project import Project
    from verifier.model.run import RunRecord
    from verifier.store.runs import AgentRun


def read_permissions(
    project: Project, run: RunRecord, contract: CompiledContract | None, environment: Mapping[str, str]
) -> Permissions:
    """Return what holds now. If the host's settings cannot be read, nothing may run."""
    host = hosts.named(run.host)
    try:
        found = host.permissions(project, run, environment)
    except (VerifierError, OSError) as error:
        problem = f"Its settings, which say whether it has one, cannot be read: {error}"
        found = Permissions(sandbox=Sandbox(host=host.name, problem=problem).to_json())
    if contract:
        found.denied = {**_denied_by_policy(contract), **found.denied}
    return found


def strictest_permissions(run: AgentRun, environment: Mapping[str, str]) -> Permissions:
    """Return the permissions pinned at the agent's start, with any restriction that was added or has shown since."""
    pinned = Permissions.from_json(run.permissions or {})
    now = read_permissions(run.project, run, run.contract, environment)
    return Permissions(
        denied={**now.denied, **pinned.denied},
        unapproved=pinned.unapproved or now.unapproved,
        sandbox=pinned.sandbox or now.sandbox,
        unreadable=sorted({*pinned.unreadable, *now.unreadable}),
    )


def _denied_by_policy(contract: CompiledContract) -> dict[str, str]:
    policy = contract.policy
    if policy is None or not contract.enforced:
        return {}
    where = f"in {contract.file}"
    if _names_shell(policy["deny_tools"]):
        return {EVERY_COMMAND: f"`policy.deny_tools` {where}"}
    if policy["tools"] is not None and not _names_shell(policy["tools"]):
        return {EVERY_COMMAND: f"`policy.tools` {where}"}
    denied: dict[str, str] = {}
    for index, rule in enumerate(policy["rules"]):
        has_condition = rule["with"] or rule["without"] or rule["sql"] or rule["input"]
        if rule["decision"] != "deny" or has_condition or not _names_shell(rule["tools"]):
            continue
        patterns: list[str] = []
        for words in rule["commands"]:
            patterns += prefix_patterns(" ".join(words))
        denied |= dict.fromkeys(patterns or [EVERY_COMMAND], f"`policy.rules[{index}]` {where}")
    return denied


def _names_shell(globs: list[str]) -> bool:
    return any(name_matches(glob, hosts.DEFAULT.shell_tools[0]) for glob in globs)
