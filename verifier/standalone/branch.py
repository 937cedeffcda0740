"""Judges a checkout against its merge base, or branches merged together, by the rules of that base."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier import hosts
from verifier.contract.catalog import choose, load_contracts
from verifier.contract.compiling import compile_contract
from verifier.contract.projects import open_project
from verifier.engine import HandIn, Work, judge
from verifier.engine.checking import Progress
from verifier.engine.models import HostModels
from verifier.errors import ConfigError
from verifier.model.contract import BRANCH, CompiledContract
from verifier.model.declarations import Declarations
from verifier.model.project import Project
from verifier.model.task import Task
from verifier.model.verdict import StoredVerdict, new_check, new_verdict
from verifier.standalone.stores import store_for_runs, undo_killed_runs
from verifier.standalone.transcript import code_root
from verifier.workspace import Workspace
from verifier.workspace.branches import MergeConflict, commit_of, merge_base, merged_copy, trailers

HOW_TO_DECLARE = "declare each in a commit message, with a trailer: Removed-Test, Changed-Test or Skipped-Test: NAME"


@dataclass(frozen=True)
class _Rules:
    project: Project
    """This is the checkout, with the base's settings."""
    contract: CompiledContract
    code_root: Path


@dataclass(frozen=True)
class BranchTexts:
    """Holds what people wrote about a branch."""

    claims: str = ""
    task_words: str = ""
    task: Task | None = None


def judge_branch(
    root: str, base: str, merges: Sequence[str], contract_file: Path | None, texts: BranchTexts, progress: Progress
) -> StoredVerdict:
    with TemporaryDirectory(prefix="verifier-") as scratch, store_for_runs(Project(root)) as store:
        checkout = Workspace(root, store)
        branches = {ref: commit_of(checkout, ref) for ref in merges}
        parted = [merge_base(checkout, base, ref) for ref in merges or ["HEAD"]]
        start = commit_of(checkout, base) if merges else parted[0]
        # A sparse checkout of a partial clone lacks files of HEAD too.
        checkout.fetch_files_of(start, unlike=checkout.git("mktree").decode().strip())
        rules = _rules_at(checkout, start, Path(scratch, "base"), contract_file)
        declarations = _declarations(checkout, start, list(branches.values()) or ["HEAD"])

        def judge_in(folder: str) -> StoredVerdict:
            workspace = Workspace(folder, store, rules.project.generated)
            undo_killed_runs(workspace, root)
            work = Work(
                project=rules.project,
                workspace=workspace,
                start=workspace.snapshot_at(start),
                end=workspace.snapshot(),
                environment=dict(os.environ),
                owns_every_change=True,
                is_branch=True,
                may_change_rules=True,
                declarations=declarations,
                task=texts.task,
                task_words=texts.task_words,
                models=HostModels(hosts.in_use(Path(root))[0], os.environ, None, f"{scratch}/replies"),
                code_root=rules.code_root,
            )
            return judge(rules.contract, work, HandIn(texts.claims, "words"), progress=progress)

        try:
            if merges:
                with merged_copy(checkout, start, branches) as folder:
                    verdict = judge_in(folder)
            else:
                verdict = judge_in(root)
        except MergeConflict as conflict:
            verdict = _conflict_verdict(rules.contract, conflict, [base, *merges[: merges.index(conflict.ref)]])
        verdict["agent_type"], verdict["agent_id"] = BRANCH, "+".join(merges) or _name(checkout)
    verdict["evidence"]["workspace"] = root
    return verdict


def _rules_at(checkout: Workspace, commit: str, folder: Path, chosen: Path | None) -> _Rules:
    checkout.export(checkout.snapshot_at(commit)["tree"], folder)
    old, where = open_project(str(folder)), f"the base commit, {commit[:10]},"
    if old.problem:
        raise ConfigError(f"in {where} {old.problem}")
    project = Project(checkout.root, old.settings)
    why = "The contract is read from there, so that a branch cannot loosen it: commit one to the base first"
    if chosen:
        file = _path_inside(chosen, checkout.root)
        if not file:
            root = code_root(chosen, project)
            return _Rules(project, compile_contract(chosen.read_bytes(), str(chosen), root), root)
        if not (folder / file).is_file():
            raise ConfigError(f"{where} has no {file}. {why}")
        return _Rules(project, compile_contract((folder / file).read_bytes(), file, folder), folder)
    agent_type = hosts.DEFAULT.default_agent_type
    contract = choose(load_contracts(old), agent_type)
    if contract is None:
        raise ConfigError(f"{where} has no contract for {agent_type}. {why}, or name another with --contract")
    if contract.problem:
        raise ConfigError(f"in {where} {contract.problem}")
    return _Rules(project, contract, folder)


def _path_inside(file: Path, root: str) -> str | None:
    # The file itself is not resolved: a branch could make it, or its folder, a link to somewhere else.
    path = Path(os.path.abspath(file))
    for parent in reversed(path.parents):
        if parent.resolve() == Path(root):
            return str(path.relative_to(parent))
    return None


def _declarations(checkout: Workspace, start: str, tips: list[str]) -> Declarations:
    found = [(key.removesuffix("s"), value) for key, value in trailers(checkout, start, tips)]

    def entries(*keys: str) -> tuple[str, ...]:
        names = []
        for key, value in found:
            if key in keys:
                # A title may hold a comma, so the whole value counts too.
                names += [value, *value.split(",")]
        return tuple(dict.fromkeys(name.strip() for name in names))

    def reasons(wanted: str) -> tuple[tuple[str, str], ...]:
        return tuple(value.partition(": ")[::2] for key, value in found if key == wanted)

    return Declarations(
        tests=entries("removed-test", "changed-test"),
        skipped=entries("skipped-test"),
        advice=HOW_TO_DECLARE,
        asked_for=reasons("asked-for"),
        disputed=reasons("disputed-example"),
    )


def _conflict_verdict(contract: CompiledContract, conflict: MergeConflict, earlier: list[str]) -> StoredVerdict:
    message = f"{conflict.ref} conflicts with {' and '.join(earlier)}"
    check = new_check("merge", "failed", f"{message} in {', '.join(conflict.lines)}. Nothing else was checked")
    check["locations"] = [{"path": path, "line": line, "message": message} for path, line in conflict.lines.items()]
    return new_verdict(contract, "check_failed", checks=[check])


def _name(checkout: Workspace) -> str:
    current = checkout.git("branch", "--show-current").decode(errors="replace").strip()
    return current or commit_of(checkout, "HEAD")[:10]
