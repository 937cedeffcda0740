"""Finds what a project itself calls done: its parts, and the test commands, linters and builds of each."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier.runners.choosing.builds import BuildOrder
from verifier.runners.choosing.check_plan import CheckPlan
from verifier.runners.choosing.left_out import StepCoverage
from verifier.runners.choosing.sources import ci_scripts
from verifier.runners.choosing.suite_plan import SuitePlan
from verifier.runners.ci.pre_commit import read_pre_commit
from verifier.runners.detection.folders import ProjectFiles
from verifier.runners.detection.model import DetectedProgram, LeftOut, Script
from verifier.runners.steps.expansion import Expansion
from verifier.runners.steps.model import Step
from verifier.workspace import Workspace

_SIGNS_OF_A_PART = ("package.json", "pyproject.toml", "setup.py", "composer.json", "Gemfile", "mix.exs", "*.csproj")


@dataclass(frozen=True, slots=True)
class Survey:
    runners: list[DetectedProgram]
    linters: list[DetectedProgram]
    untested: list[str]
    """These folders look like a part, and no runner covers them."""
    left_out: list[LeftOut]


def survey(project: ProjectFiles) -> Survey:
    """Look through a snapshot. Raises ConfigError for a manifest that cannot be read."""
    project.load(folder.path(name) for folder in project.parts for name in _SIGNS_OF_A_PART)
    expansion = Expansion(project)
    builds = BuildOrder(expansion)
    ci = [(script, expansion.steps(script)) for script in ci_scripts(project.top)]
    hooks = [(script, expansion.steps(script)) for script in read_pre_commit(project.top)]
    jobs = _jobs(ci)
    suites = SuitePlan(project, expansion, builds, jobs, "\n".join(script.text for script, _ in ci))
    checks = CheckPlan(project, expansion, builds, suites)
    for steps in jobs:
        checks.add_job(steps)
    for hook, steps in hooks:
        if not hook.left_out_because:
            checks.add_hook(hook, steps)
    checks.add_the_rest()
    runners = sorted(suites.programs, key=lambda program: Path(program.folder).parts)
    untested = []
    for folder in project.parts:
        is_covered = any(_are_nested(folder.name, runner.folder) for runner in runners)
        if not is_covered and any(map(folder.has, _SIGNS_OF_A_PART)):
            untested.append(folder.name)
    coverage = StepCoverage(suites.covered | checks.covered, suites.refused)
    left_out: dict[tuple[str, str], LeftOut] = {}
    for script, steps in (*ci, *hooks, *suites.unrun_by_name):
        for step in coverage.left_out(script, steps):
            left_out.setdefault((step.source, step.step), step)
    programs = _with_own_labels([*runners, *checks.programs])
    return Survey(programs[: len(runners)], programs[len(runners) :], untested, list(left_out.values()))


def survey_folder(project: Path) -> Survey:
    """Look through a project as it is now."""
    with TemporaryDirectory(prefix="verifier-") as store:
        workspace = Workspace(str(project), store)
        return survey(ProjectFiles(workspace, workspace.snapshot()["tree"]))


def _jobs(ci: list[tuple[Script, list[Step]]]) -> list[list[Step]]:
    jobs: dict[tuple[str, str], list[Step]] = {}
    for script, steps in ci:
        if not script.left_out_because:
            jobs.setdefault((script.source, script.job), []).extend(steps)
    return list(jobs.values())


def _with_own_labels(programs: list[DetectedProgram]) -> list[DetectedProgram]:
    seen: Counter[str] = Counter()
    labelled = []
    for program in programs:
        seen[program.label] += 1
        number = seen[program.label]
        labelled.append(program if number == 1 else replace(program, name=f"{program.name} {number}"))
    return labelled


def _are_nested(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)
