"""Says what the starter makes of a project: what it runs, what is not installed here, and what it leaves out."""

import json
from collections.abc import Iterator
from pathlib import Path

from verifier.checks.support.programs import ProgramCheck
from verifier.contract.compiling import resolved_fields
from verifier.contract.loading import build_contract
from verifier.contract.starter import describe, names_to_drop, one_line
from verifier.diagnosis.contracts import missing_program
from verifier.errors import CannotJudge, ConfigError
from verifier.model.aliases import Json
from verifier.model.contract import CompiledContract
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project
from verifier.runners.detection.model import LeftOut
from verifier.runners.survey import Survey, survey_folder
from verifier.store.user_files import suggest


class StarterHere:
    """Holds the survey of a project as it is now, if one of its contracts extends the starter."""

    def __init__(self, project: Project, catalog: list[CompiledContract]) -> None:
        self._root = Path(project.root)
        self._extensions = {contract.file: contract.extension for contract in catalog if contract.extension}
        self._found: Survey | None = None
        self._problem: str | None = None
        if self._extensions:
            try:
                self._found = survey_folder(self._root)
            except (ConfigError, CannotJudge) as error:
                self._problem = f"The starter cannot be resolved: {error}"
        self.catalog = list(map(self._resolved, catalog))
        """These are the project's contracts, resolved if the project can be read."""

    def diagnose(self) -> Iterator[Diagnosis]:
        if self._problem:
            fix = "Mend that. Until then, an agent that does not mend it gets an error."
            yield Diagnosis("failed", self._problem, fix)
        if self._found is None:
            return
        yield Diagnosis("passed", "\n".join(self._recognised(self._found)))
        known = names_to_drop(self._found)
        for file, extension in self._extensions.items():
            for name in sorted(set(extension.get("without", [])) - known):
                message = f'{file}: {name!r} in "without" matches no check of the starter here.'
                yield Diagnosis("warned", message, f"Remove it, or correct it: {suggest(name, known)}")
        if lines := list(self._left_out(self._found)):
            yield Diagnosis("warned", "\n".join(lines))

    def lines(self) -> list[str]:
        """Return what `init` prints."""
        if self._found is None:
            return list(filter(None, [self._problem]))
        return [*self._recognised(self._found), *self._not_installed(), *self._left_out(self._found)]

    def _resolved(self, contract: CompiledContract) -> CompiledContract:
        if contract.extension is None or self._found is None:
            return contract
        return contract.resolved_as(resolved_fields(contract.extension, self._found, contract.file))

    def _checks(self) -> Iterator[Json]:
        for contract in self.catalog:
            if contract.extension:
                yield from contract.source["checks"]

    def _recognised(self, found: Survey) -> Iterator[str]:
        kept = {check.get("name") for check in self._checks()}
        return describe(
            found, [program.label for program in (*found.runners, *found.linters) if program.label not in kept]
        )

    def _not_installed(self) -> list[str]:
        lines = []
        for contract in self.catalog:
            if not contract.extension:
                continue
            for check in build_contract(contract.source, contract.file).checks:
                if not isinstance(check, ProgramCheck) or check.type == "original_tests":
                    continue
                if missing := missing_program(check, self._root):
                    outcome = "is an error"
                    if check.type == "lint" and check.look_up:
                        outcome = "is skipped"
                    lines.append(one_line(f"{check.label} {outcome} here: it runs {missing}"))
        return list(dict.fromkeys(lines))

    def _left_out(self, found: Survey) -> Iterator[str]:
        commands = list(map(_command, self._checks()))
        by_source: dict[str, list[LeftOut]] = {}
        for left in found.left_out:
            if not (left.check and _command(left.check) in commands):
                by_source.setdefault(left.source, []).append(left)
        if by_source:
            yield 'No check runs these steps. To run one, put the line below it in "checks":'
        for source, steps in by_source.items():
            yield one_line(source)
            for lines in dict.fromkeys(map(_step_lines, steps)):
                yield from lines


def _command(check: Json) -> tuple[object, object]:
    return check.get("run"), check.get("cwd", ".")


def _step_lines(left: LeftOut) -> tuple[str, ...]:
    line = f"  {one_line(left.step, 100)} ({one_line(left.why)})"
    if left.check is None:
        return (line,)
    return line, f"    {json.dumps(left.check, ensure_ascii=False)}"
