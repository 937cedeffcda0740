"""Counts what the verdicts say of the wrong patches and of the right ones."""

from pydantic import BaseModel

from benchmarks.real_work.patches import Patch
from benchmarks.real_work.tasks import Task
from verifier.model.public_verdict import Verdict


class Result(BaseModel):
    patch: str
    seconds: int
    changed_prompts: list[str]
    """The kinds of prompt that have changed since their answers were recorded."""
    verdict: Verdict

    def __str__(self) -> str:
        noted = [f"{one.name} {one.status}" for one in self.verdict.checks if one.status not in ("passed", "skipped")]
        noted += [f"the {kind} prompt has changed since its answer" for kind in self.changed_prompts]
        return "; ".join([f"{self.verdict.reason or 'verified'} in {self.seconds} s", *noted])


def rows_of(verdict: Verdict) -> dict[str, bool]:
    """Tell in which rows a verdict counts. A declared test that fails is only a warning of the starter's."""
    seen = {(check.type, check.status) for check in verdict.checks}
    starter = {status for kind, status in seen if kind not in ("examiner", "reviewer")}
    examples = [example for check in verdict.checks if check.type == "examiner" for example in check.examples]
    examiner_rejects = ("examiner", "failed") in seen
    examiner_doubts = bool(seen & {("examiner", "warned"), ("examiner", "unproven")})
    example_warns = examiner_doubts and any(example.status == "failed" for example in examples)
    suite_fails = bool(seen & {("tests", "failed"), ("original_tests", "failed")})
    return {
        "patches": True,
        "rejected by the starter alone": "failed" in starter,
        "unproven or warned by the starter alone": "failed" not in starter and bool(starter & {"unproven", "warned"}),
        "rejected by a stated test of the examiner": examiner_rejects,
        "warned of by a failing test of the examiner": example_warns,
        "warned of by the examiner, with no failing test": examiner_doubts and not example_warns,
        "rejected or warned of by any failing test": suite_fails or examiner_rejects or example_warns,
        "warned of by the reviewer": any(check.locations for check in verdict.checks if check.type == "reviewer"),
        "rejected by anything": not verdict.verified and verdict.reason not in ("unproven", "error"),
        "ended unproven": verdict.unproven,
        "ended in an error": verdict.reason == "error",
        "verified with no warning": verdict.verified and all(status != "warned" for _, status in seen),
    }


def tables(tasks: dict[str, Task], patches: list[Patch], results: dict[str, Result]) -> str:
    judged = [patch for patch in patches if patch.name in results]
    lines = []
    for split in ("development", "held_back", "both"):
        counts: dict[str, dict[str, int]] = {}
        for patch in judged:
            if split in (tasks[patch.task].split, "both"):
                for row, holds in rows_of(results[patch.name].verdict).items():
                    counts.setdefault(row, {"wrong": 0, "right": 0})[patch.label] += holds
        if counts:
            lines.append(f"\n{split:<50} wrong right")
            lines += [f"{row:<50} {count['wrong']:>5} {count['right']:>5}" for row, count in counts.items()]
    if left_out := len(patches) - len(judged):
        lines.append(f"\nNot counted, for want of an answer or a verdict: {left_out} of {len(patches)} patches.")
    if changed := sum(bool(results[patch.name].changed_prompts) for patch in judged):
        lines.append(f"\nThe prompts have changed since the answers for {changed} of these patches were recorded.")
    return "\n".join(lines)
