"""Loads a project's contracts, and chooses the one that binds an agent.

They are cached, so that only a miss imports the models.
"""

from __future__ import annotations

import os

from verifier import hosts
from verifier.analysis.globs import name_matches
from verifier.model.contract import MAIN, CompiledContract
from verifier.model.project import SETTINGS
from verifier.store.files import names_in, read_bytes, read_cache, remove, write_cache
from verifier.store.installation import installation_stamp
from verifier.store.migrations import upgrade_contract

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from verifier.model.host import HostAdapter
    from verifier.model.project import Project


def load_contracts(project: Project, host: HostAdapter = hosts.DEFAULT) -> list[CompiledContract]:
    """Return the project's contracts, with a starter bound to the agents that can write now, on this host too."""
    contracts = recall_contracts(project)
    if any(contract.binds_writers and not contract.has_vanished for contract in contracts):
        _bind_writers(project, contracts, host)
        _remember_agents(project, contracts)
    return contracts


def recall_contracts(project: Project) -> list[CompiledContract]:
    """Return the contracts, with no look for new agents. If git has taken them all away, they are those last seen."""
    from zlib import crc32

    files = _json_files(project)
    cached = read_cache(project.compiled_contracts)
    if not files and not cached:
        return _for_none(project)
    is_emptied = not files and os.path.isdir(project.contracts) and not names_in(project.contracts)
    key = [installation_stamp(), is_emptied, {file: [len(data), crc32(data)] for file, data in files.items()}]
    contracts = [CompiledContract.from_json(upgrade_contract(stored)) for stored in cached.get("contracts", [])]
    if cached.get("key") != key or any(_is_stale(project, contract) for contract in contracts):
        own = _own_files(project, files)
        # Git leaves no empty folder, so that is someone's choice.
        if own or is_emptied:
            contracts = _compile(project, own)
        else:
            for contract in contracts:
                contract.has_vanished = True
        stored = [contract.to_json() for contract in contracts]
        write_cache(project.compiled_contracts, {"key": key, "files": list(own), "contracts": stored})
    for contract in contracts:
        contract.problem = contract.problem or project.problem
    return contracts or _for_none(project)


def contract_files(project: Project) -> dict[str, bytes]:
    """Return the bytes of each contract that is in the folder now, by its path from the project."""
    return _own_files(project, _json_files(project))


def last_seen_files(project: Project) -> list[str]:
    """Return the paths of the contracts when they were last loaded, which costs no look at the folder."""
    return list(read_cache(project.compiled_contracts).get("files", ()))


def vanished_notice(contract: CompiledContract) -> str:
    folder = os.path.dirname(contract.file)
    return (
        f"The contracts in {folder}/ are gone, so agents are judged by those last seen."
        " Bring them back, or end this with `verifier uninstall`"
    )


def forget_contracts(project: Project) -> None:
    remove(project.compiled_contracts)
    remove(project.compiled_settings)


def choose(contracts: list[CompiledContract], agent_type: str, *, globs: bool = True) -> CompiledContract | None:
    """Return the contract for an agent type. For a tie it is one whose `problem` says so."""
    matches = [contract for contract in contracts if agent_type in contract.agents]
    lowest = min(map(_readiness_to_yield, matches), default=0)
    matches = [contract for contract in matches if _readiness_to_yield(contract) == lowest]
    if not matches and globs and agent_type != MAIN:
        matches = [contract for contract in contracts if _has_glob_for(contract, agent_type)]
        # A contract too broken to say whom it is for may be for anyone.
        matches = (
            matches or [contract for contract in contracts if not contract.agents and not contract.binds_writers][:1]
        )
    if len(matches) > 1:
        return _tie(matches, agent_type)
    return matches[0] if matches else None


def bound_agents(contracts: list[CompiledContract], contract: CompiledContract) -> list[str]:
    """Return the contract's `agents`, less those that it yields to another contract."""
    return [name for name in contract.agents if (chosen := choose(contracts, name)) and chosen.file == contract.file]


def writing_agents(project: Project, host: HostAdapter = hosts.DEFAULT) -> list[str]:
    """Return the agents that can write, on this host and on each registered one.

    The default host is always included: `check --base` goes by its default agent, and so may an SDK program.
    """
    from pathlib import Path

    root = Path(project.root)
    others = [other for other in hosts.ALL if other not in (hosts.DEFAULT, host)]
    names: list[str] = []
    for used in dict.fromkeys([hosts.DEFAULT, host, *hosts.registered(root, others)]):
        names += used.writing_agents(root, personal=False)
    return list(dict.fromkeys(names))


def problems(contracts: list[CompiledContract]) -> list[str]:
    chosen = []
    for contract in contracts:
        chosen += [choose(contracts, name) for name in contract.agents]
    found = [contract.problem for contract in (*contracts, *chosen) if contract and contract.problem]
    return list(dict.fromkeys(found))


def rule_digests(project: Project, code: Iterable[str]) -> dict[str, str]:
    """Return a digest of each file that decides how agents are judged, by its path from the project."""
    from hashlib import sha256

    files = contract_files(project) | {path: read_bytes(f"{project.root}/{path}") for path in (SETTINGS, *code)}
    return {path: sha256(data).hexdigest() for path, data in files.items() if data is not None}


def _json_files(project: Project) -> dict[str, bytes]:
    files = {}
    for name in names_in(project.contracts):
        if name.endswith(".json") and not name.endswith(".schema.json"):
            file = f"{project.settings.contracts}/{name}"
            try:
                with open(f"{project.root}/{file}", "rb") as opened:
                    files[file] = opened.read()
            except IsADirectoryError:
                continue
            except OSError:  # An unreadable contract is a broken one, not an absent one.
                files[file] = b""
    return files


def _own_files(project: Project, files: dict[str, bytes]) -> dict[str, bytes]:
    """Return the files that are contracts. One that was a contract when last seen stays one, whatever it holds now."""
    from verifier.contract.recognition import is_contract

    known = last_seen_files(project)
    return {file: data for file, data in files.items() if file in known or is_contract(data)}


def _for_none(project: Project) -> list[CompiledContract]:
    if not project.problem:
        return list(project.default_contracts)
    from verifier.contract.salvage import broken_contract

    # The settings that cannot be read may name another folder of contracts.
    return [broken_contract(b"", SETTINGS, project.problem)]


def _bind_writers(project: Project, contracts: list[CompiledContract], host: HostAdapter) -> None:
    """Give each starter the agents that can write, but for those that another contract's glob singles out."""
    globs: list[str] = []
    for contract in contracts:
        if not contract.binds_writers:
            globs += [glob for glob in contract.agents if glob != "*"]
    writers = []
    for name in writing_agents(project, host):
        if name in globs or not any(name_matches(glob, name) for glob in globs):
            writers.append(name)
    for contract in contracts:
        if contract.binds_writers:
            contract.agents = writers


def _remember_agents(project: Project, contracts: list[CompiledContract]) -> None:
    cached = read_cache(project.compiled_contracts)
    current = [contract.agents for contract in contracts]
    stored = cached.get("contracts", [])
    is_same_catalog = [entry["digest"] for entry in stored] == [contract.digest for contract in contracts]
    if is_same_catalog and [entry["agents"] for entry in stored] != current:
        for entry, agents in zip(stored, current, strict=True):
            entry["agents"] = agents
        write_cache(project.compiled_contracts, cached)


def _readiness_to_yield(contract: CompiledContract) -> int:
    """Rank the contracts that name one agent. A starter takes in every writer, so one written for that agent wins."""
    if contract.binds_writers:
        return 2
    return int(bool(contract.extension or contract.source.get("starter")))


def _has_glob_for(contract: CompiledContract, agent_type: str) -> bool:
    return any(name_matches(glob, agent_type) for glob in contract.agents)


def _tie(matches: list[CompiledContract], agent_type: str) -> CompiledContract:
    tie = matches[0].copy()
    files = " and ".join(contract.file for contract in matches)
    tie.problem = f"{files} match the agent type {agent_type!r} equally well; name it in only one of them"
    tie.mode = "enforce" if any(contract.enforced for contract in matches) else "observe"
    tie.verifies = True
    tie.policy_lost = any(contract.policy or contract.policy_lost for contract in matches)
    return tie


def _compile(project: Project, files: dict[str, bytes]) -> list[CompiledContract]:
    from pathlib import Path

    from verifier.contract.compiling import compile_or_salvage

    contracts = [compile_or_salvage(data, file, Path(project.root)) for file, data in files.items()]
    for contract in contracts:
        contract.code_stamps = _code_stamps(project, contract)
    if any(contract.binds_writers for contract in contracts):
        _bind_writers(project, contracts, hosts.DEFAULT)
    return contracts


def _is_stale(project: Project, contract: CompiledContract) -> bool:
    if contract.has_vanished:
        return False
    # The cure for a problem may lie outside the contract: a missing check file, or a package with a check type.
    return bool(contract.problem) or contract.code_stamps != _code_stamps(project, contract)


def _code_stamps(project: Project, contract: CompiledContract) -> list[str]:
    return [(read_bytes(f"{project.root}/{path}") or b"").decode("latin-1") for path in contract.code]
