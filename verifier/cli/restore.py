import os
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from verifier.cli.common import REJECTED, agent_argument, current_project, json_option, print_json, say
from verifier.errors import CannotJudge, ConfigError
from verifier.model.changes import paths_of
from verifier.model.project import Project
from verifier.model.verdict import StoredRestore, StoredTree
from verifier.store import verdicts
from verifier.store.files import names_in
from verifier.store.retention import undo_folder
from verifier.store.runs import AgentRun, resolve_id
from verifier.views.overview import own_sealer
from verifier.workspace import Workspace
from verifier.workspace.history import Dropped, EarlierHistory
from verifier.workspace.restore_plan import steps_to_start
from verifier.workspace.restoring import FileStep, carry_out, refuse_unsafe, steps_to_undo


@dataclass
class RestorePlan:
    steps: list[FileStep] = field(default_factory=list)
    unclear: list[str] = field(default_factory=list)
    """Someone else may have changed these files, so they are restored only by name."""
    dropped: list[Dropped] = field(default_factory=list)


@click.command()
@agent_argument
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--force", is_flag=True, help="Also replace files that someone else has changed.")
@json_option
def restore(agent: str, paths: tuple[str, ...], dry_run: bool, force: bool, as_json: bool) -> None:
    """Put back what an agent changed, as it was at its start.

    It prints the command that undoes it, and exits 1 if it refused a file.
    """
    project = current_project(strict=False)
    with TemporaryDirectory(prefix="verifier-restore-") as staging:
        if agent in names_in(undo_folder(project)):
            plan = _plan_undo(Path(undo_folder(project), agent), paths)
        else:
            plan = _plan(project, _finished_run(project, agent), paths, Path(staging))
        refuse_unsafe(plan.steps, force=force)
        accepted = [step for step in plan.steps if not step.refusal]
        undo = None
        if accepted and not dry_run:
            undo = _apply(project, accepted)
    refused = {_shown(project, step.place): step.refusal for step in plan.steps if step.refusal}
    restored = [_shown(project, step.place) for step in accepted if step.source]
    removed = [_shown(project, step.place) for step in accepted if not step.source]
    removed += [_shown(project, step.source) for step in accepted if step.source and step.is_move]
    if as_json:
        dropped = [{"what": loss.what, "command": loss.command} for loss in plan.dropped]
        files = {"restored": restored, "removed": removed, "refused": refused, "unclear": plan.unclear}
        print_json({**files, "dropped": dropped, "undo": undo, "dry_run": dry_run})
    else:
        restore_verb = "Would restore" if dry_run else "Restored"
        remove_verb = "Would remove" if dry_run else "Removed"
        lines = [f"{restore_verb} {path}" for path in restored]
        lines += [f"{remove_verb} {path}" for path in removed]
        lines += [f"Refused {path}: {why}" for path, why in refused.items()]
        lines += [f"Left {path}: someone else may have changed it; name it to restore it" for path in plan.unclear]
        lines += [f"The {loss}" for loss in plan.dropped]
        if undo:
            lines.append(f"To undo this: {undo}")
        for line in lines or ["Nothing to restore"]:
            say(line)
    if refused:
        raise click.exceptions.Exit(REJECTED)


def _finished_run(project: Project, agent: str) -> AgentRun:
    agent_id = resolve_id(project, agent)
    run = AgentRun.load(project, agent_id)
    if run and run.state != "finished":
        raise CannotJudge(
            f"{agent_id} is still running; `verifier wait {agent_id}` or `verifier halt {agent_id}` first"
        )
    if not run or not run.start:
        raise CannotJudge(f"there is no snapshot of the start of {agent_id}, so nothing can be restored")
    return run


def _plan(project: Project, run: AgentRun, named: tuple[str, ...], staging: Path) -> RestorePlan:
    assert run.start
    trees, facts_by_root = _changed_trees(project, run)
    own: list[tuple[str, str]] = []
    unclear: list[tuple[str, str]] = []
    for tree in trees:
        root = tree["workspace"]
        facts = facts_by_root.get(root, {})
        own += [(root, path) for path in (*tree["changed"], *facts.get("ignored", ()), *facts.get("moved", ()))]
        unclear += [(root, path) for path in (*tree["perhaps_changed"], *facts.get("perhaps_ignored", ()))]
    plan = RestorePlan()
    if named:
        chosen = _chosen(named, own + unclear)
    else:
        chosen = set(own)
        plan.unclear = [_shown(project, Path(*file)) for file in unclear if file not in chosen]
    for number, tree in enumerate(trees):
        root = tree["workspace"]
        start = run.start.copy()
        if root != os.path.realpath(run.workspace):
            start.pop("ignored_files", None)
        if paths := [path for place, path in chosen if place == root]:
            workspace = Workspace(root, project.snapshots, project.generated)
            facts = facts_by_root.get(root, {})
            plan.steps += steps_to_start(workspace, start, tree, facts, paths, staging / str(number))
    if not named and os.path.isdir(run.workspace):
        home = Workspace(run.workspace, project.snapshots, project.generated)
        history = EarlierHistory(home, run.start)
        history.return_pruned()
        plan.dropped = history.dropped_commits() + history.dropped_stashes(trees[0]["tree"] or run.start["tree"])
    return plan


def _changed_trees(project: Project, run: AgentRun) -> tuple[list[StoredTree], dict[str, StoredRestore]]:
    """Return the changed trees, and the facts for a restore by root, from the latest verdict that saw the files.

    With no such verdict, nothing tells the agent's changes from later ones.
    """
    assert run.start
    for verdict in reversed(verdicts.attempts(project, run.id, own_sealer())):
        evidence = verdict["evidence"]
        root, start, end = evidence["workspace"], evidence.get("start_tree"), evidence["tree"]
        if root and start and end:
            changed, unclear = evidence.get("changed") or [], evidence.get("perhaps_changed", [])
            main = StoredTree(workspace=root, start_tree=start, tree=end, changed=changed, perhaps_changed=unclear)
            # The files of a branch that was left are in no work tree.
            trees = [tree for tree in evidence.get("other_trees", []) if "branch" not in tree]
            if "branch" not in evidence or not trees:
                trees.insert(0, main)
            return trees, evidence.get("restore", {})
    workspace, start = Workspace(run.workspace, project.snapshots, project.generated), run.start["tree"]
    unclear = paths_of(workspace.diff(start, workspace.snapshot()["tree"]))
    main = StoredTree(workspace=workspace.root, start_tree=start, tree="", changed=[], perhaps_changed=unclear)
    return [main], {workspace.root: {"perhaps_ignored": workspace.ignored_files(run.start).changed()}}


def _plan_undo(saved: Path, named: tuple[str, ...]) -> RestorePlan:
    steps = steps_to_undo(saved)
    chosen = _chosen(named, [(step.root, step.path) for step in steps])
    return RestorePlan([step for step in steps if not named or (step.root, step.path) in chosen])


def _chosen(named: tuple[str, ...], files: list[tuple[str, str]]) -> set[tuple[str, str]]:
    """Return the files that the names pick out, each as a root and a path.

    A name is a file or folder, relative to the current folder or else to the workspace.
    """
    chosen = set()
    for name in named:
        here = Path(os.path.abspath(name))
        places = (here, Path(os.path.realpath(here.parent), here.name))
        found = {file for file in files if any(map(Path(*file).is_relative_to, places))}
        if not found and os.path.normpath(name) != ".":
            found = {(root, path) for root, path in files if Path(path).is_relative_to(name)}
        if not found:
            raise ConfigError(f"{name} is not among the changed files; --dry-run with no PATH lists them")
        chosen |= found
    return chosen


def _apply(project: Project, steps: list[FileStep]) -> str:
    """Carry out the steps, and return the command that undoes them."""
    saved = Path(undo_folder(project), f"undo-{os.urandom(4).hex()}")
    undo = f"verifier restore {saved.name}"
    try:
        carry_out(steps, saved)
    except OSError as error:
        state = "Nothing was changed"
        if (saved / "files.json").exists():
            state = f"To undo the part that was done: {undo}"
        raise CannotJudge(f"the restore stopped: {error}. {state}") from None
    return undo


def _shown(project: Project, place: Path) -> str:
    if place.is_relative_to(project.root):
        return str(place.relative_to(project.root))
    return str(place)
