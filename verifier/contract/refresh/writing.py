"""Finds the project's starter, and writes or replaces it. Each function gives the lines that say what it did."""

import json
import os
import stat
from pathlib import Path

from verifier import hosts
from verifier.contract.catalog import choose, load_contracts
from verifier.contract.compiling import compile_contract
from verifier.contract.loading import build_contract
from verifier.contract.refresh.comparison import changes, lacking
from verifier.contract.refresh.edits import KEPT_KEYS, is_unedited, with_digest
from verifier.contract.starter import for_main_agent, starter_contract
from verifier.errors import ConfigError
from verifier.hosts.formatters import formatted
from verifier.model.aliases import Json
from verifier.model.contract import MAIN, CompiledContract
from verifier.model.project import Project
from verifier.store.files import write_bytes
from verifier.store.folders import prepare


def write_starter(project: Project, *, observe: bool) -> list[str]:
    """Write or refresh the starter, and return the lines that say what was done. An edited one is left as it is."""
    catalog = [contract for contract in _catalog(project) if contract.agents != [MAIN]]
    usual_file = _usual_file(project)
    old = _find_starter(catalog, usual_file)
    new, recognised = starter_contract(Path(project.root))
    new["agents"] = [name for name in new["agents"] if _is_for_starter(name, old, catalog)]
    if not new["agents"]:
        return ["Every agent that can write has a contract of its own, so no starter was written"]
    return [*recognised.splitlines(), *_write(project, old, new, usual_file, observe=observe)]


def compiled_starter(project: Project) -> CompiledContract:
    """Return the starter that `init` would write, without writing it."""
    root = Path(project.root)
    source, _ = starter_contract(root)
    return compile_contract(json.dumps(with_digest(source)).encode(), _usual_file(project), root)


def write_main_starter(project: Project, *, observe: bool) -> list[str]:
    file = f"{project.settings.contracts}/{MAIN}.json"
    old = choose(_catalog(project), MAIN)
    if old is None and os.path.lexists(f"{project.root}/{file}"):
        raise ConfigError(f"{file} is for other agents, so it cannot be written. Rename it, and run this again")
    if old and old.source.get("team") is not None:
        raise ConfigError(f'{old.file} names "{MAIN}" and has "team", so its checks are for tasks and not for turns')
    return _write(project, old, for_main_agent(starter_contract(Path(project.root))[0]), file, observe=observe)


def _usual_file(project: Project) -> str:
    return f"{project.settings.contracts}/{hosts.DEFAULT.default_agent_type}.json"


def _catalog(project: Project) -> list[CompiledContract]:
    catalog = [contract for contract in load_contracts(project) if not contract.has_vanished]
    if broken := [contract.problem for contract in catalog if contract.problem]:
        raise ConfigError("\n".join([*broken, "No contract was changed. Mend this, and run it again."]))
    return catalog


def _write(project: Project, old: CompiledContract | None, new: Json, file: str, *, observe: bool) -> list[str]:
    if old and not is_unedited(old.source):
        return _describe_edited(old, new)
    if observe:
        new = {"mode": "observe"} | new
    if old:
        return _replace(project, old, new)
    path = Path(project.root, file)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(formatted(path, with_digest(new)))
    return [f"Wrote {os.path.relpath(path)}"]


def _find_starter(catalog: list[CompiledContract], usual_file: str) -> CompiledContract | None:
    in_place = [contract for contract in catalog if contract.file == usual_file]
    renamed = [contract for contract in catalog if contract.source.get("starter") or is_unedited(contract.source)]
    return next(iter(in_place or renamed), None)


def _is_for_starter(name: str, old: CompiledContract | None, catalog: list[CompiledContract]) -> bool:
    others = [contract for contract in catalog if contract is not old]
    # Another contract's glob does not take away an agent that the starter has.
    is_held = old is not None and name in old.agents
    return choose(others, name, globs=not is_held) is None


def _describe_edited(old: CompiledContract, new: Json) -> list[str]:
    uncovered = [name for name in new["agents"] if choose([old], name) is None]
    lines = [f"  {line}" for line in lacking(old.source, new | {"agents": uncovered})]
    if not lines:
        return [f"{old.file} was edited, so it is left as it is. It lacks nothing that a new starter has"]
    return [
        f"{old.file} was edited, so it is left as it is. A new starter also has:",
        *lines,
        "Add what you want. For a new starter, move the file out of its folder and run this again",
    ]


def _replace(project: Project, old: CompiledContract, new: Json) -> list[str]:
    kept = {key: old.source[key] for key in KEPT_KEYS if key in old.source}
    new = with_digest(kept | new)
    if new == old.source:
        return [f"{old.file} is up to date"]
    build_contract(new, old.file)  # a starter that works is not given up for one that cannot load
    path = Path(project.root, old.file).resolve()
    backup = Path(project.state, f"starter-{old.digest[-8:]}.json")
    prepare(project)
    write_bytes(str(backup), path.read_bytes(), durable=True)
    write_bytes(str(path), formatted(path, new), mode=stat.S_IMODE(path.stat().st_mode))
    return [
        f"Refreshed {old.file}. The old one is kept as {os.path.relpath(backup)}",
        *(f"  {line}" for line in changes(old.source, new)),
    ]
