"""Writes the files that extend the starter. Each function gives the lines that say what it did."""

import json
import os
import stat
from pathlib import Path

from verifier import hosts
from verifier.contract.catalog import choose, load_contracts, writing_agents
from verifier.errors import ConfigError
from verifier.hosts.formatters import formatted
from verifier.model.aliases import Json
from verifier.model.contract import MAIN, STARTER, CompiledContract
from verifier.model.project import Project
from verifier.store.files import write_bytes
from verifier.store.folders import prepare
from verifier.store.user_files import as_object


def usual_file(project: Project) -> str:
    return f"{project.settings.contracts}/{hosts.DEFAULT.default_agent_type}.json"


def write_starter(project: Project, *, observe: bool) -> list[str]:
    """Write the starter, or rewrite one of an earlier release. An edited one is left as it is."""
    catalog = [contract for contract in _catalog(project) if contract.agents != [MAIN]]
    if starter := _starter_among(catalog, project):
        return _refresh(project, starter, observe=observe)
    if all(choose(catalog, name) for name in writing_agents(project)):
        return ["Every agent that can write has a contract of its own, so no starter was written"]
    return _create(project, usual_file(project), {"extends": STARTER}, observe=observe)


def write_main_starter(project: Project, *, observe: bool) -> list[str]:
    file = f"{project.settings.contracts}/{MAIN}.json"
    old = choose(_catalog(project), MAIN)
    if old and old.source.get("team") is not None:
        raise ConfigError(f'{old.file} names "{MAIN}" and has "team", so its checks are for tasks and not for turns')
    if old:
        return _refresh(project, old, observe=observe)
    if os.path.lexists(f"{project.root}/{file}"):
        raise ConfigError(f"{file} is for other agents, so it cannot be written. Rename it, and run this again")
    return _create(project, file, {"extends": STARTER, "agents": [MAIN]}, observe=observe)


def add_checks(project: Project, types: list[str], *, to_main: bool) -> list[str]:
    """Add a check of each type to the starter, and with `to_main` to the main agent's contract too."""
    catalog = _catalog(project)
    for_subagents = [contract for contract in catalog if contract.agents != [MAIN]]
    starter = _starter_among(for_subagents, project)
    targets = for_subagents
    if starter:
        targets = [starter]
    main = choose(catalog, MAIN)
    if main and main not in targets and (to_main or not targets):
        targets.append(main)
    lines = []
    for contract in targets:
        lines += _add_checks_to(project, contract, types)
    return lines


def has_check(source: Json, kind: str) -> bool:
    return any(check["type"] == kind for check in source.get("checks", []))


def _add_checks_to(project: Project, contract: CompiledContract, types: list[str]) -> list[str]:
    missing = [kind for kind in types if not has_check(contract.source, kind)]
    if not missing:
        return [f"{contract.file} has the {' and the '.join(types)} already"]
    checks = [{"type": kind} for kind in missing]
    source = contract.extension
    if source is None:
        line = ", ".join(map(json.dumps, checks))
        return [f'{contract.file} is not a starter, so it is left as it is. Add this to its "checks": {line}']
    path = Path(project.root, contract.file).resolve()
    lines = []
    if as_object(path.read_bytes(), contract.file) != source:
        lines = _refresh(project, contract, observe=False)
    _rewrite(path, source | {"checks": [*source.get("checks", []), *checks]})
    return [*lines, f"Added the {' and the '.join(missing)} to {contract.file}. Each task now spends your model quota."]


def _starter_among(catalog: list[CompiledContract], project: Project) -> CompiledContract | None:
    starters = [contract for contract in catalog if contract.binds_writers or contract.source.get("starter")]
    starters += [contract for contract in catalog if contract.file == usual_file(project)]
    return next(iter(starters), None)


def _rewrite(path: Path, source: Json) -> None:
    write_bytes(str(path), formatted(path, source), mode=stat.S_IMODE(path.stat().st_mode))


def _catalog(project: Project) -> list[CompiledContract]:
    catalog = [contract for contract in load_contracts(project) if not contract.has_vanished]
    if broken := [contract.problem for contract in catalog if contract.problem]:
        raise ConfigError("\n".join([*broken, "No contract was changed. Mend this, and run it again."]))
    return catalog


def _create(project: Project, file: str, source: Json, *, observe: bool) -> list[str]:
    if observe:
        source = source | {"mode": "observe"}
    path = Path(project.root, file)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(formatted(path, source))
    return [f"Wrote {os.path.relpath(path)}"]


def _refresh(project: Project, old: CompiledContract, *, observe: bool) -> list[str]:
    source = old.extension
    if source is None:
        return [
            f"{old.file} was edited, so it is left as it is, and does not follow the project.",
            f'  To change that, add "extends": "{STARTER}", and keep only the keys and checks that are your own.',
            '  "without" drops checks of the starter, and `verifier contract` prints the result',
        ]
    path = Path(project.root, old.file).resolve()
    data = path.read_bytes()
    if as_object(data, old.file) == source:
        return [f"{old.file} is up to date"]
    if observe:
        source = source | {"mode": "observe"}
    backup = Path(project.state, f"starter-{old.digest[-8:]}.json")
    prepare(project)
    write_bytes(str(backup), data, durable=True)
    _rewrite(path, source)
    return [f"Refreshed {old.file}. The old one is kept as {os.path.relpath(backup)}"]
