"""Compiles contracts to the plain JSON that hooks read."""

import json
from pathlib import Path

from verifier.checks.base import Check, listed
from verifier.checks.examiner import Examiner
from verifier.checks.python import Python
from verifier.checks.support.models import ModelCheck
from verifier.checks.support.programs import ProgramCheck, SuiteCheck
from verifier.contract.loading import build_contract
from verifier.contract.model import Contract
from verifier.contract.old_starters import as_extension, is_unedited
from verifier.contract.salvage import broken_contract, digest
from verifier.contract.starter import NOTHING_FOUND, expand
from verifier.errors import ConfigError, VerifierError
from verifier.model.aliases import Json
from verifier.model.contract import MAIN, CompiledContract
from verifier.model.limits import MOST_ATTEMPTS
from verifier.runners.survey import Survey
from verifier.store.user_files import as_object

MAX_SETTINGS_SHOWN = 300
_NOT_FOR_THE_AGENT = {"type", "name", "severity", "lenient", "when", "timeout", "env"}
_HOW_IT_RUNS = {"look_up", "before", "defined_in", "runner", "files"}


def compile_or_salvage(data: bytes, file: str, code_root: Path) -> CompiledContract:
    """Compile a contract. A bad one never raises: it compiles to one that rejects its agents with the `problem`."""
    try:
        return compile_contract(data, file, code_root)
    except ConfigError as error:
        return broken_contract(data, file, str(error))
    except Exception as error:  # or one contract would turn verification off for the agents of all
        return broken_contract(data, file, f"{file}: verifier cannot load it: {error!r}")


def compile_contract(data: bytes, file: str, code_root: Path) -> CompiledContract:
    """Compile a contract, or raise ConfigError if it is not valid. One that extends the starter is left unresolved."""
    source = as_object(data, file)
    # Built as the user wrote it, so that an error names a check by its place in the file.
    contract = build_contract(source, file)
    code = _pinned_code(contract, code_root, file)
    if is_unedited(source):
        source = as_extension(source)
    if source.get("extends"):
        contract = build_contract(expand(source, NOTHING_FOUND), file)
    compiled = CompiledContract(
        name=contract.name,
        file=file,
        digest=digest(data),
        version=contract.version,
        agents=contract.agents,
        mode=contract.mode,
        verifies=contract.verifies,
        judges_turns=contract.judges_turns,
        max_attempts=min(contract.max_attempts, MOST_ATTEMPTS),
        asks_models=any(isinstance(check, ModelCheck) for check in contract.checks),
        examines=any(isinstance(check, Examiner) for check in contract.checks),
        task_required=contract.task == "required",
        show_answer=contract.show_answer,
        tripwires=[tripwire.compiled() for tripwire in contract.tripwires],
        source=source,
        binds_writers="agents" not in source,
        code=code,
        **_briefed_fields(contract),
    )
    if compiled.extension:
        # Even if all its other checks are dropped, the project may give it some.
        compiled.verifies = True
        compiled.judges_turns = MAIN in contract.agents and contract.team is None
    if contract.policy:
        compiled.policy = contract.policy.compiled()
        compiled.policy_digest = digest(json.dumps(source["policy"], sort_keys=True).encode())
    if contract.team:
        compiled.team = contract.team.compiled()
    return compiled


def resolved_fields(extension: Json, found: Survey, file: str) -> Json:
    """Return the fields of a compiled contract that depend on what the project holds."""
    source = expand(extension, found)
    return {"source": source, **_briefed_fields(build_contract(source, file))}


def _briefed_fields(contract: Contract) -> Json:
    return {
        "budget": contract.budget,
        "schema": json.dumps(contract.report_schema, ensure_ascii=False),
        "checked": _describe_all(contract.checks),
        "runs_suite": any(isinstance(check, SuiteCheck) for check in contract.checks),
    }


def _pinned_code(contract: Contract, code_root: Path, file: str) -> dict[str, str]:
    code: dict[str, str] = {}
    for index, check in enumerate(contract.checks):
        if not isinstance(check, Python):
            continue
        try:
            code |= check.sources(code_root)
        except VerifierError as error:
            raise ConfigError(f"{file}: checks[{index}].call: {error}") from None
    return code


def _describe_all(checks: list[Check]) -> list[str]:
    """Describe each check in a line.

    The checks of a repository's parts share a line for each type, or a briefing could not hold them.
    """
    folders = {check.cwd for check in checks if check.when == "affected" and isinstance(check, ProgramCheck)}
    if len(folders) < 2:
        return list(map(_describe, checks))
    lines = [_describe(check) for check in checks if check.when != "affected"]
    by_type: dict[str, list[Check]] = {}
    for check in checks:
        if check.when == "affected":
            by_type.setdefault(check.type, []).append(check)
    for alike in by_type.values():
        labels = listed((check.label for check in alike), ", ")
        lines.append(f"{labels} (each only if your changes can reach its part): {_purpose(alike[0])}")
    return lines


def _purpose(check: Check) -> str:
    return (type(check).__doc__ or "").strip().partition("\n")[0]


def _describe(check: Check) -> str:
    hidden = _NOT_FOR_THE_AGENT
    if isinstance(check, ProgramCheck):
        hidden = hidden | _HOW_IT_RUNS
    settings = check.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude=hidden)
    shown = json.dumps(settings, ensure_ascii=False) if settings else ""
    if len(shown) > MAX_SETTINGS_SHOWN:
        shown = shown[:MAX_SETTINGS_SHOWN] + "…"
    return f"{check.label}: {_purpose(check)} {shown}".strip()
