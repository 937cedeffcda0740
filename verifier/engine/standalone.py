"""Judging one transcript with no host, no queue and nothing written."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier.checks.context import Context
from verifier.contract.compiling import pinned_code
from verifier.contract.loading import parse_contract
from verifier.contract.model import Contract
from verifier.contract.salvage import digest
from verifier.engine.pipeline import Progress, judge
from verifier.errors import CannotJudge, ConfigError
from verifier.execution.local import LocalRunner
from verifier.hosts.claude_code.transcript import read_transcript
from verifier.model.changes import Changes
from verifier.model.public_verdict import ContractName, Verdict
from verifier.workspace import Snapshot, Workspace


def judge_transcript(
    contract_file: Path,
    transcript_file: Path,
    root: Path,
    *,
    base: str | None = None,
    code_root: Path | None = None,
    excluded: Iterable[str] = (),
    progress: Progress | None = None,
) -> Verdict:
    """Every difference between `base`, by default HEAD, and the workspace counts as the agent's."""
    data = contract_file.read_bytes()
    contract = parse_contract(data, str(contract_file))
    code = pinned_code(contract, code_root or root, str(contract_file))
    transcript = read_transcript(transcript_file)
    with TemporaryDirectory(prefix="verifier-") as scratch:
        workspace = Workspace(os.path.realpath(root), f"{scratch}/snapshots", excluded)
        end = workspace.snapshot()
        start = _start(workspace, base) if base or end["head"] else None
        contract = contract if start else _without_a_start(contract, root)
        environment = dict(os.environ)
        runner = LocalRunner(
            workspace, start or end, end, environment, Path(scratch, "logs"), project=Path(workspace.root), pinned=False
        )
        changes = Changes(own=tuple(workspace.diff((start or end)["tree"], end["tree"])))
        context = Context(
            {}, transcript, workspace, start or end, end, runner, lambda: changes, environment, code_root or root, code
        )
        name = ContractName(name=contract.name, digest=digest(data), version=contract.version, mode=contract.mode)
        verdict = judge(contract, name, None if transcript.api_error else transcript.handed_back, context, progress)
    for check in verdict.checks:
        check.log = None
    if not start:
        verdict.evidence.changed = verdict.evidence.start_tree = None
    verdict.agent_id, verdict.agent_type = transcript_file.stem.removeprefix("agent-"), contract.agents[0]
    return verdict


def _start(workspace: Workspace, base: str | None) -> Snapshot:
    try:
        return workspace.snapshot_at(base or "HEAD") | {"time": 0}
    except CannotJudge as error:
        raise ConfigError(f"cannot start from {base or 'HEAD'!r}: {error}") from None


def _without_a_start(contract: Contract, root: Path) -> Contract:
    if needy := [check.label for check in contract.checks if check.needs_start]:
        raise CannotJudge(f"{', '.join(needy)} must know what the agent started from, and {root} has no git commit")
    return contract.model_copy(update={"checks": [c.model_copy(update={"when": "always"}) for c in contract.checks]})
