"""Finds out whether a verdict is authentic, and still true of the files."""

import hashlib
import os
from dataclasses import dataclass, field, replace

from verifier.errors import CannotJudge
from verifier.model.project import Project
from verifier.model.verdict import StoredVerdict
from verifier.store import verdicts
from verifier.views.overview import own_sealer
from verifier.views.wording.outcomes import outcome_of
from verifier.workspace import Workspace


@dataclass(frozen=True)
class VerdictAudit:
    agent_id: str
    authentic: bool
    status: str | None = None
    holds: bool = False
    """This is true when nothing that the verdict rests on has changed."""
    changed: list[str] = field(default_factory=list)
    """The verdict rests on these files, and they have changed since."""
    also_changed: list[str] = field(default_factory=list)
    problem: str | None = None
    outcome: str | None = None


def audit(project: Project, agent_id: str) -> VerdictAudit:
    try:
        verdict = verdicts.current(project, agent_id, own_sealer())
    except CannotJudge as error:
        return VerdictAudit(agent_id, authentic=False, problem=str(error))
    if verdict is None:
        raise CannotJudge(f"{agent_id} has no verdict")
    evidence = verdict["evidence"]
    authentic = VerdictAudit(agent_id, True, verdict["status"], outcome=outcome_of(verdict))
    if not evidence["tree"]:
        return replace(authentic, problem="it was not judged against any files")
    # The work of a worktree that is gone may have been merged.
    root = evidence["workspace"]
    if not root or not os.path.isdir(root):
        root = project.root
    workspace = Workspace(root, project.snapshots, project.generated)
    different: set[str] = set()
    for change in workspace.diff(evidence["tree"], workspace.snapshot()["tree"]):
        different.update(change.paths)
    altered = {path for path, digest in evidence["files"].items() if _digest(f"{root}/{path}") != digest}
    relied_on = different
    if not _ran_programs(verdict):
        relied_on = different & set(evidence.get("changed") or ())
    changed = altered | relied_on
    return replace(authentic, holds=not changed, changed=sorted(changed), also_changed=sorted(different - changed))


def _ran_programs(verdict: StoredVerdict) -> bool:
    return any(check["runs_programs"] and check["status"] != "skipped" for check in verdict["checks"])


def _digest(path: str) -> str | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
