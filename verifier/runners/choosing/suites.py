"""Finds the test commands in a project's steps."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from verifier.runners.base import Runner
from verifier.runners.choosing.builds import BuildOrder
from verifier.runners.choosing.purposes import (
    defined_in,
    delegates,
    is_named_as_forbidden,
    is_named_for_builds,
    is_named_for_tests,
    known_variables,
    purpose_of,
    purposes_of,
    runner_in,
    uses_containers,
)
from verifier.runners.choosing.reach import Reach, reach_of
from verifier.runners.ci.sessions import SCRATCH
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.npm import NodeRunner
from verifier.runners.steps.model import Step
from verifier.runners.steps.packages import is_package_script, script_command

_TOX_SCRATCH = f"{SCRATCH}/tmp"


@dataclass(frozen=True)
class TestCommand:
    __test__ = False

    program: DetectedProgram
    step: Step
    runs: list[Step]
    """These are all the programs that it starts."""
    runner: Runner | None
    reach: Reach

    @property
    def safeguards(self) -> set[str]:
        """Return the variables that its rule or script sets, which may be what keeps tests away from real data."""
        return {name for program in self.runs for name in program.env}

    @property
    def own_settings(self) -> set[tuple[str, str]]:
        """Return the variables that are set inside its rule or script, with their values."""
        return {setting for program in self.runs for setting in program.env.items()} - self.step.env.items()


class SuiteFinder:
    """With `is_by_name`, the steps are those that a developer types, such as `make test`, and may use containers."""

    def __init__(self, builds: BuildOrder, *, is_by_name: bool) -> None:
        self._builds, self._is_by_name = builds, is_by_name

    def find(
        self, steps: Sequence[Step], earlier: tuple[Step, ...] = (), *, prepares: bool = False
    ) -> Iterator[TestCommand]:
        """Yield the test commands among steps that run in turn. With `prepares`, any other step prepares for them."""
        for step in steps:
            purposes = purposes_of(step)
            if step.is_ignored or is_named_as_forbidden(step):
                continue
            found = list(self._in_step(step, earlier))
            yield from found
            is_build = is_named_for_builds(step) and is_package_script(step)
            may_prepare = purposes and purposes <= {"build", "unknown"} and not uses_containers(step)
            if not found and may_prepare and step.is_known and (prepares or is_build):
                earlier = (*earlier, step)

    def _in_step(self, step: Step, earlier: tuple[Step, ...]) -> Iterator[TestCommand]:
        if step.definition is None:
            if purpose_of(step) == "tests":
                yield from self._taken_out(step, earlier)
        elif kept := self._run_whole(step):
            yield from self._as_it_is(step, kept, earlier)
        else:
            yield from self.find(step.inner, earlier, prepares=is_named_for_tests(step) and is_package_script(step))

    def _run_whole(self, step: Step) -> list[Step]:
        """Return the parts of a rule or script that will run, or nothing if it must be taken apart."""
        kept = [inner for inner in step.inner if not _can_be_skipped(inner, step)]
        purposes = set().union(*map(purposes_of, kept))
        if "forbidden" in purposes or not step.is_known or any(map(delegates, kept)):
            return []
        if step.definition is None or step.definition.only_delegates:
            return []
        if uses_containers(step) and not self._is_by_name:
            return []
        runners = set(filter(None, map(runner_in, step.programs)))
        if any(runner.builds_apart for runner in runners):
            return []
        if not is_named_for_tests(step):
            return kept if purposes == {"tests"} else []
        if not purposes & {"tests", "unknown"}:
            return []
        # Scripts that it only calls in turn are the project's own commands too, and one cannot then hide another.
        calls = [inner for inner in kept if purposes_of(inner) - {"check"}]
        only_calls = all(inner.definition and inner.is_known and "tests" in purposes_of(inner) for inner in calls)
        return [] if only_calls and ("check" in purposes or len(calls) > 1) else kept

    def _as_it_is(self, step: Step, kept: list[Step], earlier: tuple[Step, ...]) -> Iterator[TestCommand]:
        programs = [program for inner in kept for program in inner.programs]
        command = step.command
        if step.words[0] == "make":
            command = [*step.launcher, "make", *_make_options(step, kept), *step.words[1:]]
        before = self._builds.before(step.folder, step.name, earlier)
        name = "test script" if is_package_script(step) and step.name == "test" else _short(step)
        places = defined_in(replace(step, inner=tuple(kept)))
        whole = DetectedProgram(
            name, command, step.folder.name, env=known_variables(step), defined_in=places, before=before
        )
        lines: dict[Runner, list[Step]] = {}
        for program in programs:
            if runner := runner_in(program):
                lines.setdefault(runner, []).append(program)
        for runner, own in lines.items():
            folder = own[0].folder if len({line.folder for line in own}) == 1 else step.folder
            arguments = [word for line in own for word in runner.arguments_in(line.words) or ()]
            found = _with_results(replace(whole, name=runner.name), runner, own, step)
            found = _started_in(found, folder, step.folder)
            yield TestCommand(found, step, programs, runner, reach_of(arguments, folder))
        if not lines:
            yield TestCommand(_by_exit_status(whole, step), step, programs, None, reach_of([], step.folder))

    def _taken_out(self, line: Step, earlier: tuple[Step, ...]) -> Iterator[TestCommand]:
        """Yield a runner's line with its variables, to be run apart from the workflow or script that holds it."""
        runner = runner_in(line)
        if not line.is_known or (runner and runner.builds_apart):
            return
        found = runner and runner.command_for(line.words)
        if runner and line.globs:
            found = _with_results(DetectedProgram(runner.name, line.shell_command), runner, [line], line)
        elif found:
            found = replace(found, run=[*line.launcher, *found.run])
        else:
            found = DetectedProgram(_short(line), line.shell_command, names_tests=False)
        before = self._builds.before(line.folder, "test", earlier)
        if any(_TOX_SCRATCH in text for text in (*line.words, *line.env.values())):
            before = (DetectedProgram("mkdir", ["mkdir", "-p", _TOX_SCRATCH], line.folder.name), *before)
        found = replace(found, folder=line.folder.name, env=line.env | found.env, before=before)
        arguments = runner and runner.arguments_in(line.words)
        yield TestCommand(found, line, [line], runner, reach_of(arguments or [], line.folder))


def _make_options(rule: Step, kept: list[Step]) -> list[str]:
    options = [f"--assume-old={inner.name}" for inner in rule.inner if inner not in kept]
    # Beside a known runner, the other prerequisites prepare for it, so it must not start after one has failed.
    if not any(map(runner_in, rule.programs)):
        options.insert(0, "--keep-going")
    return options


def _can_be_skipped(inner: Step, outer: Step) -> bool:
    """Tell whether a step is a prerequisite that installs or only lints, which make can be told not to run."""
    if outer.definition is None or inner.name not in outer.definition.prerequisites:
        return False
    purposes = purposes_of(inner)
    return "tests" not in purposes and (purposes == {"check"} or "forbidden" in purposes)


def _with_results(whole: DetectedProgram, runner: Runner, lines: list[Step], step: Step) -> DetectedProgram:
    if isinstance(runner, NodeRunner) and _passes_options_on(step, runner):
        arguments = step.definition.arguments if step.definition else ()
        return replace(whole, run=list(script_command(step.folder, step.name, *arguments, *runner.options)))
    if all(not line.is_elsewhere and runner.is_reachable(line.words, line.env) for line in lines):
        direct = runner.command_for(lines[0].words)
        return replace(whole, runner=runner.name, junit=direct.junit if direct else None)
    return _by_exit_status(whole, step)


def _passes_options_on(step: Step, runner: NodeRunner) -> bool:
    """Tell whether a package's script is one line of the runner, to which the package manager adds our options."""
    if not is_package_script(step) or len(step.inner) != 1 or step.inner[0].definition or step.inner[0].is_ignored:
        return False
    text = str(step.folder.package_section("scripts")[step.name])
    line = " ".join([text, *step.inner[0].words])
    return bool(re.search(runner.step, text)) and not re.search(runner.clashes, line) and not runner.launcher


def _by_exit_status(whole: DetectedProgram, step: Step) -> DetectedProgram:
    # Without CI, many runners watch for changes and never end.
    env = {"CI": "true"} if is_package_script(step) else {}
    return replace(whole, names_tests=False, env=env | whole.env)


def _started_in(program: DetectedProgram, folder: Folder, home: Folder) -> DetectedProgram:
    """Return a command of `home` as a check of the folder that its runner works in, from which it names tests."""
    if folder is home:
        return program
    run = ["sh", "-c", f"cd {shlex.quote(folder.way_to(home))} && exec {shlex.join(program.run)}"]
    return replace(program, run=run, folder=folder.name)


def _short(step: Step) -> str:
    if step.definition and step.words[0] in ("make", "just"):
        return f"{step.words[0]} {step.name}"
    return step.name if is_package_script(step) else " ".join(step.command[:4])
