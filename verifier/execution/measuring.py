"""Applies the meters of coverage to one run. A meter that has a fault shows nothing, and the run goes on."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from verifier.execution.model import Execution, Program
from verifier.runners.base import is_isolated
from verifier.runners.coverage import meters_for
from verifier.runners.coverage.go import with_go_coverage
from verifier.runners.coverage.model import Coverage, Meter
from verifier.runners.registry import runner_for
from verifier.runners.results.sources import ResultSource
from verifier.runners.wrapped import WrappedRun


class Measurement:
    def __init__(self, program: Program, root: Path, scratch: Path) -> None:
        self._program, self._root, self._scratch = program, root, scratch
        self._meters: list[Meter] = []

    def prepare(self, argv: list[str], cwd: Path, env: dict[str, str]) -> tuple[list[str], dict[str, str]]:
        """Return the command and the variables of the measured run."""
        if not self._program.probes:
            return argv, env
        with suppress(Exception):
            for meter in meters_for(
                self._program.probes, runner_for(self._program).name, self._root, cwd, self._scratch
            ):
                with suppress(Exception):
                    env = env | meter.variables(env)
                    self._meters.append(meter)
            argv = with_go_coverage(argv, cwd, env)
        return argv, env

    def read(self, execution: Execution, source: ResultSource | None) -> Coverage:
        has_escaped = is_isolated(self._program.argv) or (isinstance(source, WrappedRun) and source.escaped_its_hook)
        total = Coverage()
        for meter in self._meters:
            with suppress(Exception):
                coverage = meter.read()
                if has_escaped or execution.order == "stopped" or not meter.saw_all(execution):
                    coverage = replace(coverage, missed=frozenset())
                total |= coverage
                total |= Coverage(witnesses=frozenset(meter.witnesses()))
        return total

    def may_have_broken(self, execution: Execution) -> bool:
        return not execution.succeeded and any(meter.may_have_broken(execution) for meter in self._meters)
