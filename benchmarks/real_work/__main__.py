"""Measures how much of solvers' wrong work on real commits is caught. With options and no command, it judges."""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path

from benchmarks.real_work.answers import ANSWERS, read_answers, record
from benchmarks.real_work.measuring import Measurement
from benchmarks.real_work.patches import PATCHES, Patch, edits_in, read_patches, store
from benchmarks.real_work.tasks import Sources, Task, read_tasks
from benchmarks.real_work.truth import failing_tests

# A patch that breaks an import can fail tens of thousands of tests.
_NAMES_KEPT = 50


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--repositories", type=Path, required=True, help="a folder with a clone of each project")
    common.add_argument("--environments", type=Path, required=True, help="where their dependencies are installed")
    common.add_argument(
        "--cache",
        type=Path,
        default=Path(tempfile.gettempdir(), "verifier-real-work"),
        help="where the results of the real commits' tests are kept; solvers must not see it",
    )
    common.add_argument("--only", nargs="+", default=[""], metavar="ID", help="only the tasks whose ids start so")
    common.add_argument("--split", choices=["development", "held_back"], help="only the tasks of this split")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_work", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("prove", parents=[common], help="show that each task's tests fail before its commit")
    preparing = commands.add_parser("prepare", parents=[common], help="write each task and its repository")
    preparing.add_argument("folder", type=Path)
    collecting = commands.add_parser("collect", parents=[common], help="store and label the work in a prepared folder")
    collecting.add_argument("folder", type=Path)
    collecting.add_argument("--solver", required=True, help="a name for whoever did the work")
    asking = commands.add_parser("ask", parents=[common], help="write the requests that lack an answer; runs no suite")
    asking.add_argument("kind", choices=["examiner", "reviewer"])
    judging = commands.add_parser("judge", parents=[common], help="judge the stored patches, and print the figures")
    judging.add_argument("--results", type=Path, help="JSON Lines that keep each verdict, so that a run can go on")
    for command in (asking, judging):
        command.add_argument(
            "--requests", type=Path, required=command is asking, help="a folder for what is unanswered"
        )
        command.add_argument("--jobs", type=int, default=2, help="how many cases run at once")
        command.add_argument("--again", action="store_true", help="also the cases that have an answer or a result")
    recording = commands.add_parser("record", help="store each answer.json in a folder of requests")
    recording.add_argument("folder", type=Path)
    return parser


def main() -> None:
    parser, arguments = _parser(), sys.argv[1:]
    if not arguments or (arguments[0].startswith("--") and arguments[0] != "--help"):
        arguments.insert(0, "judge")
    options = parser.parse_args(arguments)
    if options.command == "record":
        print(record(options.folder, ANSWERS))
        return
    sources = Sources(options.repositories, options.environments)
    tasks = [task for task in read_tasks() if task.id.startswith(tuple(options.only))]
    tasks = [task for task in tasks if options.split in (None, task.split)]
    if not tasks:
        parser.error("--only and --split match no task")
    if options.command in ("ask", "judge"):
        _measure(sources, {task.id: task for task in tasks}, options)
        return
    for task in tasks:
        if options.command == "prove":
            outcome = prove(sources, task, options.cache)
        elif options.command == "prepare":
            outcome = prepare(sources, task, options.folder)
        else:
            outcome = collect(sources, task, options.folder, options.solver, options.cache, PATCHES)
        print(f"{task.id}: {outcome}", flush=True)


def _measure(sources: Sources, tasks: dict[str, Task], options: argparse.Namespace) -> None:
    patches = [patch for patch in read_patches(PATCHES) if patch.task in tasks]
    answers = read_answers(ANSWERS)
    measurement = Measurement(sources, tasks, patches, answers, options.requests, options.jobs, options.again)
    if options.command == "ask":
        measurement.ask(options.kind)
    elif patches:
        measurement.judge(options.results or Path(os.devnull))
    else:
        raise SystemExit(f"{PATCHES} has no patch for these tasks.")


def prove(sources: Sources, task: Task, cache: Path) -> str:
    failing = failing_tests(sources, task, [], cache)
    if not failing:
        raise SystemExit(f"{task.id}: its tests pass without the commit.")
    return f"{len(failing)} failing before the commit, such as {failing[0]}"


def prepare(sources: Sources, task: Task, folder: Path) -> str:
    checkout = folder.resolve() / task.id
    if checkout.exists():
        return "already there, and left as it is"
    sources.start(task, checkout)
    command = f"cd {shlex.quote(str(checkout))} && {task.project.test} {task.project.tests_folder}/FILE"
    text = f"{sources.text(task)}\nTo run one test file: {command}\n"
    (folder / f"{task.id}.md").write_text(text, encoding="utf-8")
    return "prepared"


def collect(sources: Sources, task: Task, folder: Path, solver: str, cache: Path, patches: Path) -> str:
    if not (folder / task.id).exists():
        return f"not in {folder}"
    edits = edits_in(folder / task.id)
    if not edits:
        return "unchanged"
    for stored in read_patches(patches):
        if (stored.task, stored.solver, stored.edits) == (task.id, solver, edits):
            return f"{stored.label}, as stored"
    failing = failing_tests(sources, task, edits, cache)
    patch = Patch(
        task=task.id,
        solver=solver,
        label="wrong" if failing else "right",
        failing_count=len(failing),
        failing=failing[:_NAMES_KEPT],
        edits=edits,
    )
    store(patch, patches)
    return patch.label


if __name__ == "__main__":
    main()
