"""Asks about or judges many cases at once, and keeps each verdict as it comes."""

import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data import read_rows
from benchmarks.real_work.answers import Answers, Replay
from benchmarks.real_work.figures import Result, tables
from benchmarks.real_work.judging import ONLY_ASKING, NoVerdict, check
from benchmarks.real_work.patches import Patch
from benchmarks.real_work.tasks import Sources, Task


@dataclass(frozen=True)
class Measurement:
    sources: Sources
    tasks: dict[str, Task]
    patches: list[Patch]
    answers: Answers
    requests: Path | None
    jobs: int = 1
    again: bool = False

    def ask(self, kind: str) -> None:
        """Write the examiner's or the reviewer's requests, without running a suite."""
        cases: dict[str, tuple[Task, Patch | None]] = {task.id: (task, None) for task in self.tasks.values()}
        if kind == "reviewer":
            cases = {patch.name: (self.tasks[patch.task], patch) for patch in self.patches}
        names = [name for name in cases if self.again or (kind, name) not in self.answers]
        with ThreadPoolExecutor(self.jobs) as pool:
            for name, outcome in zip(names, pool.map(lambda name: self._ask(kind, *cases[name]), names), strict=True):
                print(f"{name}: {outcome}", flush=True)

    def judge(self, file: Path) -> None:
        """Judge the patches that the file has no verdict on, and print the figures of all."""
        results = {}
        if file.exists() and not self.again:
            results = {row["patch"]: Result(**row) for row in read_rows(file)}
        for patch in self.patches:
            if patch.name in results:
                print(f"{patch.name} ({patch.solver}, {patch.label}): as stored, {results[patch.name]}")
        # Solvers who made the same edits share a verdict.
        waiting = {patch.name: patch for patch in self.patches if patch.name not in results}
        pool = ThreadPoolExecutor(self.jobs)
        running = {pool.submit(self._judge, patch): patch for patch in waiting.values()}
        try:
            for future in as_completed(running):
                patch, outcome = running[future], future.result()
                if isinstance(outcome, Result):
                    results[patch.name] = outcome
                    with file.open("a", encoding="utf-8") as lines:
                        lines.write(outcome.model_dump_json(exclude_defaults=True) + "\n")
                print(f"{patch.name} ({patch.solver}, {patch.label}): {outcome}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
        print(tables(self.tasks, self.patches, results))

    def _ask(self, kind: str, task: Task, patch: Patch | None) -> str:
        if self.requests and (self.requests / kind / (patch.name if patch else task.id)).exists():
            return "already there, and left as it is"
        replay = Replay({}, self.requests)
        try:
            verdict = check(self.sources, task, patch, replay, ONLY_ASKING[kind])
        except NoVerdict as error:
            return f"not asked: {error}"
        if replay.unanswered:
            return "asked"
        return "not asked: " + " ".join([verdict.message, *(one.message for one in verdict.checks if one.type == kind)])

    def _judge(self, patch: Patch) -> Result | str:
        task, began = self.tasks[patch.task], time.monotonic()
        if ("examiner", task.id) not in self.answers:
            if self.requests:
                self._ask("examiner", task, None)
            return "unanswered: examiner"
        replay = Replay(self.answers, self.requests)
        try:
            verdict = check(self.sources, task, patch, replay)
        except NoVerdict as error:
            return f"no verdict: {error}"
        if replay.unanswered:
            return f"unanswered: {', '.join(replay.unanswered)}"
        seconds = round(time.monotonic() - began)
        return Result(patch=patch.name, seconds=seconds, changed_prompts=replay.changed, verdict=verdict)
