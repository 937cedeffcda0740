"""Finds the linters, type checks, format checks and builds in a project's steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.choosing.builds import BuildOrder
from verifier.runners.choosing.purposes import (
    defined_in,
    delegates,
    is_named_as_forbidden,
    is_named_for_builds,
    is_named_for_checks,
    known_variables,
    purposes_of,
    uses_containers,
)
from verifier.runners.choosing.reach import Reach, reach_of
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.linters import as_check, as_read_only, kind_of, rewrites
from verifier.runners.steps.model import Step
from verifier.runners.steps.packages import is_package_script


@dataclass(frozen=True)
class CheckCommand:
    program: DetectedProgram
    runs: list[Step]
    """These are all the programs that it starts."""
    reach: Reach
    script: Step | None = None
    """This is set if it is a whole rule or script."""


class CheckerFinder:
    def __init__(self, builds: BuildOrder) -> None:
        self._builds = builds

    def find(self, steps: Sequence[Step], earlier: tuple[Step, ...] = (), task: str = "") -> Iterator[CheckCommand]:
        """Yield the checks among steps that run in turn. `task` names the script that holds them."""
        for step in steps:
            if step.is_ignored or is_named_as_forbidden(step):
                continue
            if step.definition is None:
                yield from self._taken_out(step, earlier, task)
            elif _runs_whole(step):
                yield self._as_it_is(step, earlier)
            else:
                yield from self.find(step.inner, earlier, step.name)
            if is_named_for_builds(step) and is_package_script(step) and _is_safe(step):
                earlier = (*earlier, step)

    def configured(self, program: DetectedProgram, folder: Folder) -> CheckCommand:
        """Return the check for a tool that has settings in a folder, and that nothing is seen to run."""
        return CheckCommand(self._built_first(program, folder, (), ""), [], reach_of([], folder))

    def _as_it_is(self, step: Step, earlier: tuple[Step, ...]) -> CheckCommand:
        before = self._builds.before(step.folder, step.name, earlier)
        found = DetectedProgram(step.name, step.command, step.folder.name, env=known_variables(step), before=before)
        return CheckCommand(replace(found, defined_in=defined_in(step)), step.programs, reach_of([], step.folder), step)

    def _taken_out(self, line: Step, earlier: tuple[Step, ...], task: str) -> Iterator[CheckCommand]:
        found = as_check(line.words, line.folder)
        if found is None or line.is_elsewhere or "sudo" in line.launcher or UNKNOWN in "".join(found.run):
            return
        launcher = tuple(word for word in line.launcher if word != UNKNOWN)
        # Behind a shell, the check cannot add the options that keep a tool from mending what it finds.
        words = (line.globs and as_read_only(found.run)) or found.run
        run = replace(line, words=tuple(words), launcher=launcher).shell_command
        program = replace(found, run=run, env=known_variables(line) | found.env)
        reach = reach_of(found.run[1:], line.folder)
        yield CheckCommand(self._built_first(program, line.folder, earlier, task), [line], reach)

    def _built_first(
        self, program: DetectedProgram, folder: Folder, earlier: tuple[Step, ...], task: str
    ) -> DetectedProgram:
        kind = kind_of(program.name)
        if kind == "format":
            return program
        # CI's order means something only to a tool that reads what was built.
        if kind == "lint":
            earlier = ()
        return replace(program, before=self._builds.before(folder, task or "typecheck", earlier))


def _runs_whole(step: Step) -> bool:
    """Tell whether a rule or script is a build, or a check whose lines cannot be run one by one."""
    if delegates(step) or not _is_safe(step):
        return False
    if is_named_for_builds(step):
        return True
    is_opaque = "unknown" in purposes_of(step) or not all(program.is_known for program in step.programs)
    return is_named_for_checks(step) and is_opaque and not any(rewrites(program.words) for program in step.programs)


def _is_safe(step: Step) -> bool:
    purposes = purposes_of(step)
    waits = any("--watch" in program.words for program in step.programs)
    return (
        bool(purposes)
        and not purposes & {"forbidden", "tests"}
        and step.is_known
        and not (waits or uses_containers(step))
    )
