"""Finds out whether a contract has agents, and which tools they need to meet it."""

from collections.abc import Iterator
from pathlib import Path

from verifier import hosts
from verifier.analysis.globs import name_matches
from verifier.analysis.selectors import is_selector
from verifier.checks.tool_used import ToolUsed
from verifier.contract.catalog import choose
from verifier.contract.model import Contract
from verifier.model.contract import MAIN, CompiledContract
from verifier.model.diagnosis import Diagnosis, ToolNeed
from verifier.model.project import Project
from verifier.model.strict import as_list
from verifier.store.user_files import suggest
from verifier.views.overview import list_agents

RECENT_RUNS = 500


def known_types(project: Project) -> tuple[set[str], list[Diagnosis]]:
    """Return the known agent types, and a diagnosis for each definition that cannot be read.

    Agents of plugins and SDK programs are known only once they have run.
    """
    defined: set[str] = set()
    unreadable: list[Diagnosis] = []
    # A committed contract may name the agents of a host that only others use.
    for host in hosts.ALL:
        names, diagnoses = host.agent_types(Path(project.root))
        defined.update(names)
        unreadable += diagnoses
    seen = {agent.agent_type for agent in list_agents(project, limit=RECENT_RUNS)}
    return {MAIN, *defined, *seen}, list(dict.fromkeys(unreadable))


def uncovered(project: Project, catalog: list[CompiledContract]) -> Iterator[Diagnosis]:
    """Yield warnings about the agents that can write, and that no contract verifies."""
    root = Path(project.root)
    used = hosts.in_use(root)
    shared: list[str] = []
    writers: list[str] = []
    for host in used:
        shared += host.writing_agents(root, personal=False)
        writers += host.writing_agents(root, personal=True)
    names_by_fix: dict[str, list[str]] = {}
    for name in dict.fromkeys(writers):
        chosen = choose(catalog, name)
        if chosen and (chosen.verifies or chosen.problem):
            continue
        if chosen:
            fix = f'Add "checks" to {chosen.file}, which holds only rules.'
        elif name in shared:
            fix = 'Add each to "agents" in a contract. A starter with no "agents" binds them all.'
        else:
            fix = 'Add each to "agents" in a contract. The starter leaves out agents defined outside the project.'
        names_by_fix.setdefault(fix, []).append(name)
    for fix, names in names_by_fix.items():
        yield Diagnosis("warned", f"No contract verifies these agents, which can write: {', '.join(names)}.", fix)


def diagnose(
    compiled: CompiledContract, contract: Contract, catalog: list[CompiledContract], known: set[str], project: Project
) -> Iterator[Diagnosis]:
    used = hosts.in_use(Path(project.root))
    unmatched = [glob for glob in compiled.agents if not any(name_matches(glob, name) for name in known)]
    for glob in unmatched:
        message = f"{glob!r} matches no agent that is defined or has run."
        fix = f"Define it in {Path(used[0].agent_file(glob)).parent}/, or correct the name: {suggest(glob, known)}"
        if unmatched == compiled.agents and ":" not in glob:
            yield Diagnosis("failed", message, fix)
        else:
            yield Diagnosis("warned", message, fix)
    for name in sorted(known.difference(compiled.agents)):
        chosen = choose(catalog, name)
        if chosen and chosen.problem and chosen.file == compiled.file:
            yield Diagnosis("failed", f"{chosen.problem}.", "An exact name beats a glob.")

    def is_bound(name: str) -> bool:
        chosen = choose(catalog, name)
        return chosen is not None and chosen.file == compiled.file

    needs = list(_needs(contract, is_starter=bool(compiled.extension or contract.starter)))
    for host in used:
        yield from host.diagnose_agents(Path(project.root), is_bound, needs, compiled.policy)


def _needs(contract: Contract, *, is_starter: bool) -> Iterator[ToolNeed]:
    for check in contract.checks:
        lists_changes = check.type == "changes" and check.selectors and check.when == "always"
        if is_starter:  # it lets an agent change nothing
            lists_changes = False
        if isinstance(check, ToolUsed):
            yield from (ToolNeed(check.label, glob=glob) for glob in as_list(check.tool) if not is_selector(glob))
        elif check.type in ("commands_ran", "commit"):
            yield ToolNeed(check.label, "shell")
        elif check.type == "urls_fetched":
            yield ToolNeed(check.label, "fetch")
        elif check.type == "fails_before" or lists_changes:
            yield ToolNeed(check.label, "write")
    yield from (ToolNeed("a tripwire", glob=wire.unused) for wire in contract.tripwires if wire.unused)
