"""Decides which test commands run: CI's, the project's named ones, and a bare runner only where there is neither."""

from collections.abc import Iterator
from dataclasses import replace

from verifier.runners.base import Runner
from verifier.runners.choosing import sources
from verifier.runners.choosing.builds import BuildOrder
from verifier.runners.choosing.purposes import (
    is_named_for_tests,
    known_variables,
    purpose_of,
    purposes_of,
    runner_in,
)
from verifier.runners.choosing.suites import SuiteFinder, TestCommand
from verifier.runners.detection.folders import Folder, ProjectFiles
from verifier.runners.detection.model import DetectedProgram, Script
from verifier.runners.npm import NodeRunner
from verifier.runners.registry import MANIFESTS, RUNNERS
from verifier.runners.steps.expansion import Expansion
from verifier.runners.steps.model import Step
from verifier.runners.steps.packages import is_package_script


class SuitePlan:
    """`jobs` has the steps of each job of the project's CI, and `scripts` their text."""

    def __init__(
        self, project: ProjectFiles, expansion: Expansion, builds: BuildOrder, jobs: list[list[Step]], scripts: str
    ) -> None:
        self._project, self._expansion, self._builds, self._jobs = project, expansion, builds, jobs
        self.chosen: list[TestCommand] = []
        self.covered: set[Step] = set()
        """These programs run, or another command does what they do."""
        self.refused: dict[Step, str] = {}
        """This says why each of these steps is not run."""
        self.named_steps: list[Step] = []
        """These are the rules and scripts named `test`."""
        self._other_steps: list[Step] = []
        self._choose()
        self.programs = [*(command.program for command in self.chosen), *self._bare(scripts)]

    @property
    def unrun_by_name(self) -> list[tuple[Script, list[Step]]]:
        """Return the rules and scripts named `test` whose tests no check runs."""
        return [(Script("", step.definition.scripts[0].source), [step]) for step in self._unrun if step.definition]

    @property
    def _unrun(self) -> list[Step]:
        steps = [step for step in self.named_steps if purposes_of(step) & {"tests", "forbidden"}]
        return [step for step in steps if self.covered.isdisjoint(step.programs) and step.inner]

    def _choose(self) -> None:
        finder = SuiteFinder(self._builds, is_by_name=False)
        from_ci = [command for steps in self._jobs for command in finder.find(steps)]
        named = [command for folder in self._project.parts for command in self._named(folder)]
        others = [command for folder in self._project.parts for command in self._others(folder, named, finder)]
        from_ci = [command for command in from_ci if self._is_safe(command, [*named, *others])]
        scripted = [command for command in from_ci if command.step.definition]
        for command in scripted:
            self._add(command)
        for command in named:
            self.covered.update(command.runs)
            runners_in_ci = [other.runner for other in scripted if other.runner and _is_same_suite(command, other)]
            if command.runner not in runners_in_ci:
                self._add(command)
        for command in from_ci:
            self._add(command)
        taken = list(self.chosen)
        for command in others:
            if not any(_is_same_suite(command, other) for other in taken):
                self._add(command)

    def _named(self, folder: Folder) -> list[TestCommand]:
        finder = SuiteFinder(self._builds, is_by_name=True)
        for name in sources.TEST_NAMES:
            scripts = sources.named_commands(folder, (name,))
            steps = [step for script in scripts for step in self._expansion.steps(script)]
            if steps := [step for step in steps if step.definition and is_named_for_tests(step)]:
                self.named_steps += steps
                found = [command for step in steps for command in finder.find([step])]
                # Beside a build tool's own tests, a rule that we cannot read often only starts a demonstration.
                if any(runner.builds_apart and runner.detect(folder) for runner in RUNNERS):
                    return [command for command in found if command.runner]
                return found
        return []

    def _others(self, folder: Folder, named: list[TestCommand], finder: SuiteFinder) -> list[TestCommand]:
        is_a_package = folder.parent is None or any(map(folder.has, MANIFESTS))
        if not is_a_package or any(command.program.folder == folder.name for command in named):
            return []
        for script in sources.other_test_commands(folder):
            steps = [step for step in self._expansion.steps(script) if step.definition]
            self._other_steps += steps
            if found := list(finder.find(steps)):
                return found
        return []

    def _is_safe(self, command: TestCommand, own_commands: list[TestCommand]) -> bool:
        """Tell whether CI's command is as safe here as the developer's. CI has no data to lose, so it may not be."""
        for own in own_commands:
            if not _is_same_suite(command, own):
                continue
            if lacking := sorted(own.safeguards - command.safeguards):
                why = f"it does not set {', '.join(lacking)}"
            elif own.runner and not command.step.definition and "unknown" in map(purpose_of, own.runs):
                why = "it does not prepare for the tests"
            else:
                continue
            if _does_the_same(own, command):
                self.covered.update(command.runs)
            self.refused[command.step] = f"{why}, as `{' '.join(own.step.command)}` does"
            return False
        return True

    def _add(self, command: TestCommand) -> None:
        self.covered.update(command.runs)
        if not any(_does_the_same(other, command) for other in self.chosen):
            self.chosen = [other for other in self.chosen if not _is_narrower(other, command)]
            self.chosen.append(command)

    def _bare(self, scripts: str) -> Iterator[DetectedProgram]:
        found = [(folder, *pair) for folder in self._project.parts for pair in _detect(folder, scripts)]
        steps = [*self.named_steps, *self._other_steps, *(step for job in self._jobs for step in job)]
        lines = [program for step in steps for program in step.programs]
        for folder, runner, program in found:
            homes = {other for other, other_runner, _ in found if other_runner is runner}
            if not runner.builds_apart and self._has_own_command(runner, folder, homes):
                continue
            # The variables of the runner's line in a folder above may be needed here too.
            above = [line for line in lines if runner_in(line) is runner and line.folder in folder.and_parents]
            inherited = next(map(known_variables, above), {})
            if runner.builds_apart:
                self.covered.update(line for line in lines if runner_in(line) is runner)
            before = self._builds.before(folder, "test", ())
            yield replace(program, env=inherited | program.env, before=before)

    def _has_own_command(self, runner: Runner, folder: Folder, homes: set[Folder]) -> bool:
        """Tell whether the project starts these tests in its own way. `homes` are the folders that have such tests."""
        unread = [command.step for command in self.chosen if command.runner is None]
        unread += [step for step in self._unrun if "unknown" in purposes_of(step)]
        if any(step.folder is folder for step in unread):
            return True
        steps = [*self.named_steps, *(command.step for command in self.chosen)]
        scripts = [step for step in self.named_steps if step.folder is folder and is_package_script(step)]
        if isinstance(runner, NodeRunner) and any(purposes_of(step) & {"tests", "unknown"} for step in scripts):
            return True
        lines = [program for step in steps for program in step.programs]
        # Without a variable whose value we cannot know, the tests may reach real data.
        lines += [line for step in self._other_steps for line in step.programs if known_variables(line) != line.env]
        for line in lines:
            used = runner_in(line)
            if used is None or used.source_files != runner.source_files:
                continue
            nearest = next((parent for parent in line.folder.and_parents if parent in homes), None)
            if nearest is folder or (line.folder in folder.and_parents and nearest is None):
                return True
            if any(_leads_into(line, word, folder) for word in line.words[1:]):
                return True
        return False


def _leads_into(line: Step, word: str, folder: Folder) -> bool:
    return folder.parent is not None and f"{line.folder.path(word)}/".startswith(f"{folder.name}/")


def _detect(folder: Folder, scripts: str) -> Iterator[tuple[Runner, DetectedProgram]]:
    for runner in RUNNERS:
        for program in runner.detect_as_scripted(folder, scripts):
            yield runner, program
    if not folder.has("package.json") or not any(map(_holds_tests, folder.and_below())):
        return
    for runner in RUNNERS:
        if isinstance(runner, NodeRunner) and (words := runner.unscripted(folder)):
            yield runner, DetectedProgram(runner.name, [*runner.launcher, *words, *runner.options], folder.name)
            return


def _holds_tests(folder: Folder) -> bool:
    return folder.has("*.test.*") or folder.has("*.spec.*") or folder.name.endswith("__tests__")


def _is_same_suite(one: TestCommand, other: TestCommand) -> bool:
    if one.program.folder != other.program.folder:
        return False
    return one.runner is other.runner or None in (one.runner, other.runner)


def _does_the_same(one: TestCommand, other: TestCommand) -> bool:
    """Tell whether `one` runs every test that `other` does."""
    if not other.own_settings <= one.own_settings:
        return False
    if other.runner:
        return one.runner is other.runner and one.reach.covers(other.reach)
    return {(step.folder, step.words) for step in other.runs} <= {(step.folder, step.words) for step in one.runs}


def _is_narrower(one: TestCommand, other: TestCommand) -> bool:
    """Tell whether `other` may take the place of `one`, which it does only for a line of the same standing."""
    return bool(one.step.definition) == bool(other.step.definition) and _does_the_same(other, one)
