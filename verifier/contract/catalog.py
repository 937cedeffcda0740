"""A project's contracts, and which one binds an agent. They are cached, so that only a miss imports the models."""

from __future__ import annotations

from verifier.analysis.globs import name_matches
from verifier.model.contract import MAIN, CompiledContract
from verifier.model.project import SETTINGS
from verifier.store.files import names_in, read_bytes, read_cache, write_cache
from verifier.store.installation import installation_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from verifier.model.project import Project


def contract_files(project: Project) -> dict[str, bytes]:
    """The bytes of each contract, by its path from the project."""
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


def load_contracts(project: Project) -> list[CompiledContract]:
    files = contract_files(project)
    if not files and project.problem:
        from verifier.contract.salvage import broken_contract

        # The settings that cannot be read may name another folder of contracts.
        return [broken_contract(b"", SETTINGS, project.problem)]
    if not files:
        return []
    cache = f"{project.state}/contracts.json"
    key = [installation_stamp(), {file: data.decode("latin-1") for file, data in files.items()}]
    cached = read_cache(cache)
    contracts = [CompiledContract.from_json(each) for each in cached.get("contracts", [])]
    if cached.get("key") != key or any(_is_stale(project, contract) for contract in contracts):
        contracts = _compile(project, files)
        write_cache(cache, {"key": key, "contracts": [contract.to_json() for contract in contracts]})
    for contract in contracts:
        contract.problem = contract.problem or project.problem
    return contracts


def choose(contracts: list[CompiledContract], agent_type: str, *, globs: bool = True) -> CompiledContract | None:
    """The contract for an agent type. For a tie it is one whose `problem` says so."""
    matches = [contract for contract in contracts if agent_type in contract.agents]
    # A starter names every agent that can write, so a contract written later for one of them must win.
    matches = [contract for contract in matches if not contract.source.get("starter")] or matches
    if not matches and globs and agent_type != MAIN:
        matches = [each for each in contracts if any(name_matches(glob, agent_type) for glob in each.agents)]
        # A contract too broken to say whom it is for may be for anyone.
        matches = matches or [contract for contract in contracts if not contract.agents][:1]
    if len(matches) > 1:
        return _tie(matches, agent_type)
    return matches[0] if matches else None


def bound_agents(contracts: list[CompiledContract], contract: CompiledContract) -> list[str]:
    """Its `agents`, less those that it yields to another contract."""
    return [name for name in contract.agents if (chosen := choose(contracts, name)) and chosen.file == contract.file]


def problems(contracts: list[CompiledContract]) -> list[str]:
    chosen = (choose(contracts, name) for contract in contracts for name in contract.agents)
    return list(dict.fromkeys(each.problem for each in (*contracts, *chosen) if each and each.problem))


def rule_digests(project: Project, code: Iterable[str]) -> dict[str, str]:
    """A digest of each file that decides how agents are judged, by its path from the project."""
    from hashlib import sha256

    files = contract_files(project) | {path: read_bytes(f"{project.root}/{path}") for path in (SETTINGS, *code)}
    return {path: sha256(data).hexdigest() for path, data in files.items() if data is not None}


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
    return contracts


def _is_stale(project: Project, contract: CompiledContract) -> bool:
    # The cure for a problem may lie outside the contract: a missing check file, or a package with a check type.
    return bool(contract.problem) or contract.code_stamps != _code_stamps(project, contract)


def _code_stamps(project: Project, contract: CompiledContract) -> list[str]:
    return [(read_bytes(f"{project.root}/{path}") or b"").decode("latin-1") for path in contract.code]
