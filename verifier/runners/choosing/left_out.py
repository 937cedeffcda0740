"""Lists the steps of a project's CI that no check runs."""

import shlex
from collections.abc import Iterator

from verifier.analysis.shell.model import UNKNOWN, shown
from verifier.runners.choosing.purposes import known_variables, purposes_of, uses_containers
from verifier.runners.detection.model import LeftOut, Script
from verifier.runners.steps.model import Step


def left_out_of(script: Script, steps: list[Step], covered: set[Step], refused: dict[Step, str]) -> Iterator[LeftOut]:
    if script.left_out_because and not steps:
        yield LeftOut(script.source, script.job, script.left_out_because, None)
    for step in steps:
        # The container's own command is listed, and holds these.
        is_in_a_container = step.is_elsewhere and any(map(uses_containers, steps)) and not uses_containers(step)
        if not purposes_of(step) or step in covered or is_in_a_container or _runs_the_hooks(step):
            continue
        if any(program in covered for program in step.programs):
            yield from left_out_of(script, list(step.inner), covered, refused)
        else:
            why = script.left_out_because or refused.get(step) or _why(step)
            yield LeftOut(script.source, shown(shlex.join(step.command)), why, _check_for(step))


def _runs_the_hooks(step: Step) -> bool:
    """Tell whether it is pre-commit, whose hooks are read and listed one by one."""
    return step.name in ("pre-commit", "prek") and "run" in step.words


def _why(step: Step) -> str:
    purposes = purposes_of(step)
    if step.is_ignored:
        return "its failure is ignored"
    if uses_containers(step):
        return "it uses containers"
    if "forbidden" in purposes:
        return "it installs, publishes or reaches outside the project"
    if not all(program.is_known for program in step.programs) and purposes != {"unknown"}:
        return "part of it is only known when it runs"
    return "it is not plainly a test, a linter or a build"


def _check_for(step: Step) -> dict[str, object] | None:
    if step.is_elsewhere or UNKNOWN in "".join(step.command):
        return None
    keys = {"type": "command", "run": step.shell_command, "cwd": step.folder.name, "env": known_variables(step)}
    return {key: value for key, value in (keys | {"look_up": True}).items() if value and value != "."}
