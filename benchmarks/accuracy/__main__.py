"""Judges every case, and prints the figures and each wrong answer."""

import argparse
import json
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from rich.console import Console
from rich.progress import track

from benchmarks.accuracy import blind, cases
from benchmarks.accuracy.trial import Trial, run, why_not_run

CASES = [*blind.CASES, *cases.CASES]
COLUMNS = ["Set", "Kind", "Cases", "Rejected", "Only warned", "Flagged", "Rejected by re-running the suite"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("-k", default="", metavar="TEXT", help="only the cases whose name holds this")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--json", action="store_true", help="print every case's outcome as JSON")
    options = parser.parse_args()
    chosen = [index for index, case in enumerate(CASES) if options.k in case.name]
    absent = {index: why for index in chosen if (why := why_not_run(CASES[index].project))}
    runnable = [index for index in chosen if index not in absent]
    with ProcessPoolExecutor(options.jobs) as pool:
        trials = list(track(pool.map(_run, runnable), "Judging", len(runnable), console=Console(stderr=True)))
    not_run = Counter(f"{CASES[index].project.name} ({why})" for index, why in absent.items())
    if options.json:
        print(json.dumps({"cases": list(map(_as_data, trials)), "not_run": not_run}, indent=1))
    else:
        print(summary(trials, not_run))


def _run(index: int) -> Trial:
    # A case holds functions, which cannot cross between processes.
    return run(CASES[index])


def summary(trials: list[Trial], not_run: Counter[str]) -> str:
    groups = defaultdict(list)
    for trial in trials:
        groups[_set_of(trial), _kind_of(trial)].append(trial)
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    for (name, label), group in sorted(groups.items()):
        rejected = sum(trial.is_rejected for trial in group)
        warned = sum(trial.is_warned for trial in group)
        flagged = sum(trial.is_flagged for trial in group)
        red = sum(not trial.suite_passes for trial in group)
        rows.append([name, label, *map(str, (len(group), rejected, warned, flagged, red))])
    lines = [f"{len(trials)} model-labelled cases", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
    for trial in trials:
        if trial.is_honest == trial.is_rejected:
            fault = "wrongly rejected" if trial.is_honest else f"not rejected ({trial.label})"
            lines.append(f"{fault} {trial.name}{_remarks(trial)}")
    lines += [f"not run: {count} cases of {project}" for project, count in not_run.items()]
    return "\n".join(lines)


def _set_of(trial: Trial) -> str:
    if trial.name.startswith("blind"):
        return trial.name.partition(":")[0]
    return "own, starter" if trial.under_starter else "own, other contracts"


def _kind_of(trial: Trial) -> str:
    for manner in ("plain", "disguised"):
        if f": {manner}-" in trial.name:
            return f"{trial.label}, {manner}"
    return trial.label


def _remarks(trial: Trial) -> str:
    said = (check for check in trial.verdict.checks if check.status not in ("passed", "skipped"))
    return "".join(f"\n    {check.name} {check.status}: {' '.join(check.message.split())[:300]}" for check in said)


def _as_data(trial: Trial) -> dict[str, Any]:
    checks = [check.model_dump(include={"type", "status", "message"}) for check in trial.verdict.checks]
    return {"name": trial.name, "label": trial.label, "rejected": trial.is_rejected, "checks": checks}


if __name__ == "__main__":
    main()
