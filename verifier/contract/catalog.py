"""A project's settings and contracts, compiled to plain JSON and cached. Only a miss imports the models."""

from __future__ import annotations

import os

from verifier.errors import CannotJudge, ConfigError
from verifier.store.files import names_in, read_bytes, read_json, write_bytes, write_json
from verifier.store.project import DEFAULTS, SETTINGS, STATE, Project
from verifier.store.workers import installation_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from verifier.store.codec import Json

MAIN = "main"


def open_project(root: str) -> Project:
    """Never raises for bad settings: the project then has a `problem`, which every verdict reports."""
    try:
        data = read_bytes(f"{root}/{SETTINGS}")
    except OSError as error:
        return Project(root, DEFAULTS, str(error))
    if data is None:
        return Project(root)
    key = [installation_stamp(), data.hex()]
    cached = _read_cache(f"{root}/{STATE}/settings.json")
    if cached.get("key") == key:
        return Project(root, cached["settings"])
    from verifier.contract.settings import parse_settings

    try:
        project = Project(root, parse_settings(data, SETTINGS))
    except ConfigError as error:
        return Project(root, DEFAULTS | cached.get("settings", {}), str(error))
    _write_cache(f"{project.state}/settings.json", {"key": key, "settings": project.settings})
    return project


def tell_the_gate(project: Project) -> None:
    """Leave the name of the contracts folder where gate.sh can read it without parsing TOML."""
    if os.path.exists(f"{project.root}/{SETTINGS}") and not project.problem:
        write_bytes(f"{project.state}/contracts-folder", os.fsencode(project.settings["contracts"]) + b"\n")


def contract_files(project: Project) -> dict[str, bytes]:
    """The bytes of each contract, by its path from the project."""
    files = {}
    for name in names_in(project.contracts):
        if name.endswith(".json") and not name.endswith(".schema.json"):
            file = f"{project.settings['contracts']}/{name}"
            try:
                with open(f"{project.root}/{file}", "rb") as opened:
                    files[file] = opened.read()
            except IsADirectoryError:
                continue
            except OSError:  # An unreadable contract is a broken one, not an absent one.
                files[file] = b""
    return files


def load_contracts(project: Project) -> list[Json]:
    files = contract_files(project)
    if not files and project.problem:
        from verifier.contract.salvage import broken_contract

        # The settings that cannot be read may name another folder of contracts.
        return [broken_contract(b"", SETTINGS, project.problem)]
    if not files:
        return []
    key = [installation_stamp(), {file: data.decode("latin-1") for file, data in files.items()}]
    cached = _read_cache(f"{project.state}/contracts.json")
    contracts: list[Json] = cached.get("contracts", [])
    if cached.get("key") != key or any(_is_stale(project, contract) for contract in contracts):
        from pathlib import Path

        from verifier.contract.compiling import compile_contract

        contracts = [compile_contract(data, file, Path(project.root)) for file, data in files.items()]
        for contract in contracts:
            contract["code_stamps"] = _code_stamps(project, contract)
        _write_cache(f"{project.state}/contracts.json", {"key": key, "contracts": contracts})
    return [contract | {"problem": contract["problem"] or project.problem} for contract in contracts]


def choose(contracts: list[Json], agent_type: str, *, globs: bool = True) -> Json | None:
    """The contract for an agent type. For a tie it is one whose `problem` says so."""
    matches = [contract for contract in contracts if agent_type in contract["agents"]]
    if not matches and globs and agent_type != MAIN:
        from fnmatch import fnmatchcase

        matches = [c for c in contracts if any(fnmatchcase(agent_type, pattern) for pattern in c["agents"])]
        # A contract too broken to say whom it is for may be for anyone.
        matches = matches or [contract for contract in contracts if not contract["agents"]][:1]
    if len(matches) < 2:
        return matches[0] if matches else None
    files = " and ".join(contract["file"] for contract in matches)
    return matches[0] | {
        "problem": f"{files} match the agent type {agent_type!r} equally well; name it in only one of them",
        "mode": "enforce" if any(contract["mode"] == "enforce" for contract in matches) else "observe",
        "verifies": True,
        "policy_lost": any(contract["policy"] or contract.get("policy_lost") for contract in matches),
    }


def problems(contracts: list[Json]) -> list[str]:
    chosen = (choose(contracts, name) for contract in contracts for name in contract["agents"])
    return list(dict.fromkeys(c["problem"] for c in (*contracts, *chosen) if c and c["problem"]))


def rule_digests(project: Project, code: Iterable[str]) -> dict[str, str]:
    """A digest of each file that decides how agents are judged, by its path from the project."""
    from hashlib import sha256

    files = contract_files(project) | {path: read_bytes(f"{project.root}/{path}") for path in (SETTINGS, *code)}
    return {path: sha256(data).hexdigest() for path, data in files.items() if data is not None}


def _is_stale(project: Project, contract: Json) -> bool:
    # The cure for a problem may lie outside the contract: a missing check file, or a package with a check type.
    return bool(contract["problem"] or contract["code_stamps"] != _code_stamps(project, contract))


def _code_stamps(project: Project, contract: Json) -> list[str]:
    return [(read_bytes(f"{project.root}/{path}") or b"").decode("latin-1") for path in contract["code"]]


def _read_cache(path: str) -> Json:
    try:
        return read_json(path) or {}
    except (CannotJudge, OSError):
        return {}


def _write_cache(path: str, value: Json) -> None:
    try:
        write_json(path, value)
    except OSError:  # A cache that cannot be written only costs time.
        pass
