"""Lists the steps of a project's CI that no check runs."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from verifier.analysis.shell.model import UNKNOWN, shown
from verifier.model.aliases import Json
from verifier.model.lists import listed
from verifier.runners.choosing.purposes import known_variables, purposes_of, uses_containers
from verifier.runners.detection.model import LeftOut, Script
from verifier.runners.steps.model import Step


@dataclass(frozen=True)
class StepCoverage:
    covered: set[Step]
    """These programs run, or a check does what they do."""
    refused: dict[Step, str]

    def left_out(self, script: Script, steps: Sequence[Step]) -> Iterator[LeftOut]:
        if script.left_out_because and not script.text.strip():
            yield LeftOut(script.source, script.job, script.left_out_because, None)
        unrun = [step for step in steps if self._unrun(step)]
        if len(unrun) > 1 and not any(map(self._is_partly_run, steps)):
            # Its lines may make sense only together.
            lines = script.text.strip()
            title = shown(lines.partition("\n")[0]) + (" …" if "\n" in lines else "")
            check = _check(["bash", "-ec", lines], script.folder, script.env)
            yield LeftOut(script.source, title, script.left_out_because or self._why(unrun), check)
            return
        for step in unrun:
            yield from self._of_step(script, step)

    def _of_step(self, script: Script, step: Step) -> Iterator[LeftOut]:
        why = script.left_out_because or self._why([step])
        if self._is_partly_run(step):
            if step.definition and step.definition.only_delegates:
                for inner in filter(self._unrun, step.inner):
                    yield from self._of_step(script, inner)
                return
            names = dict.fromkeys(shown(program.name) for program in self._unrun(step))
            why = f"only its tests and checks are run, and not {listed(names, ', ')}"
        check = None if step.is_elsewhere else _check(step.shell_command, step.folder.name, known_variables(step))
        yield LeftOut(script.source, shown(shlex.join(step.command)), why, check)

    def _unrun(self, step: Step) -> list[Step]:
        programs = [program for program in step.programs if purposes_of(program) and program not in self.covered]
        return [program for program in programs if not _runs_the_hooks(program)]

    def _is_partly_run(self, step: Step) -> bool:
        return not self.covered.isdisjoint(step.programs)

    def _why(self, steps: list[Step]) -> str:
        if refusals := [self.refused[inner] for step in steps for inner in step.and_inner() if inner in self.refused]:
            return refusals[0]
        if all(step.is_ignored for step in steps):
            return "its failure is ignored"
        if any(map(uses_containers, steps)):
            return "it uses containers"
        purposes = set().union(*map(purposes_of, steps))
        if "forbidden" in purposes:
            return "it installs, publishes or reaches outside the project"
        if "unknown" in purposes:
            return "it is not plainly a test, a linter or a build"
        return "part of it is only known when it runs"


def _runs_the_hooks(program: Step) -> bool:
    """Tell whether it is pre-commit, whose hooks are read and listed one by one."""
    return program.name in ("pre-commit", "prek") and "run" in program.words


def _check(run: list[str], folder: str, env: dict[str, str]) -> Json | None:
    if UNKNOWN in "".join(run):
        return None
    keys = {"type": "command", "run": run, "cwd": folder, "env": env, "look_up": True}
    return {key: value for key, value in keys.items() if value and value != "."}
