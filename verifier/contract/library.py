"""Adds ready-made contracts to a project, each with an agent definition."""

import json
import os
from pathlib import Path
from typing import Any

from verifier import hosts
from verifier.checks.registry import check_class
from verifier.checks.support.programs import SuiteCheck
from verifier.errors import ConfigError
from verifier.hosts.formatters import formatted
from verifier.runners.survey import survey_folder

# A wheel carries the library inside the package. A checkout has it at the top.
_IN_A_WHEEL = Path(__file__).with_name("ready_made")
_LIBRARY = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else Path(__file__).parents[2] / "contracts"


def names() -> list[str]:
    return sorted(path.stem for path in _LIBRARY.glob("*.json"))


def add(name: str, project: Path, contracts_folder: Path, *, observe: bool = False) -> list[Path]:
    """Copy a contract, its code and its agent into the project. Keep existing files, and return those written."""
    if name not in names():
        raise ConfigError(f"the library has no contract {name!r}; choose from {', '.join(names())}")
    folder = project / contracts_folder
    contract = json.loads((_LIBRARY / f"{name}.json").read_bytes())
    files = {project / hosts.DEFAULT.agent_file(name): (_LIBRARY / "agents" / f"{name}.md").read_bytes()}
    for check in contract["checks"]:
        if check["type"] == "python":
            call = check["call"].removeprefix("contracts/")
            code = call.partition(":")[0]
            files[folder / code] = (_LIBRARY / code).read_bytes()
            check["call"] = f"{os.path.relpath(folder, project)}/{call}"
    _use_own_runner(contract["checks"], project)
    if observe:
        contract = {"mode": "observe"} | contract
    # The contract goes last, so that a running host never sees it without its code.
    if not os.path.lexists(file := folder / f"{name}.json"):
        files[file] = formatted(file, contract)
    return [path for path, content in files.items() if _create(path, content)]


def _use_own_runner(checks: list[dict[str, Any]], project: Path) -> None:
    suites = [check for check in checks if issubclass(check_class(check["type"]), SuiteCheck)]
    if not suites:
        return
    if runners := [runner for runner in survey_folder(project).runners if runner.names_tests]:
        for check in suites:
            check.update(runners[0].keys)


def _create(path: Path, content: bytes) -> bool:
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None
    return True
