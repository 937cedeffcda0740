"""Models the job that is sent to a pool member, and the result that the member returns."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from verifier.execution.model import Execution, Program
from verifier.execution.remote.signing import Message
from verifier.runners.coverage.model import Coverage, Probe, Witness
from verifier.runners.linting.model import Diagnostic, LintOutput
from verifier.runners.model import CaseResult, LikelyFailure

WORKSPACE = "/verifier-workspace-on-the-member"
"""This placeholder stands for the workspace path in arguments, variables, input and output."""


@dataclass(frozen=True)
class RemoteJob:
    program: Program
    tree: str
    base: str | None
    """This is the tree of the workspace's HEAD, for programs that ask git what has changed."""
    variables: dict[str, str]
    setup: Program | None
    setup_key: str
    """Jobs with the same key can use the same results of `setup`."""

    @property
    def trees(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.tree, self.base])))

    @property
    def seconds(self) -> float:
        if self.setup:
            return self.program.timeout + self.setup.timeout
        return self.program.timeout

    def to_message(self) -> Message:
        return asdict(self)

    @classmethod
    def from_message(cls, message: Message) -> Self:
        setup = message["setup"]
        if setup:
            setup = _program(setup)
        programs: Message = {"program": _program(message["program"]), "setup": setup}
        return cls(**message | programs)


@dataclass(frozen=True)
class RemoteResult:
    execution: Execution
    log: str

    def to_message(self) -> Message:
        message, coverage = asdict(self), self.execution.coverage
        message["execution"]["coverage"] = [sorted(coverage.ran), sorted(coverage.missed)]
        message["witnesses"] = sorted(coverage.witnesses)
        return message

    @classmethod
    def from_message(cls, message: Message) -> Self:
        execution, cases = Execution(**message["execution"]), message["execution"]["cases"]
        if cases is not None:
            cases = tuple(CaseResult(**case) for case in cases)
        ran, missed = (frozenset(_probes(rows)) for rows in message["execution"].get("coverage", ([], [])))
        coverage = Coverage(ran, missed, frozenset(Witness(*row) for row in message.get("witnesses", ())))
        lint = _lint(message["execution"].get("lint"))
        return cls(replace(execution, cases=cases, lint=lint, coverage=coverage), message["log"])


def _probes(rows: list[list[Any]]) -> tuple[Probe, ...]:
    return tuple(Probe(*row) for row in rows)


def _lint(fields: Message | None) -> LintOutput | None:
    if fields is None:
        return None
    findings = tuple(Diagnostic(**finding) for finding in fields["findings"])
    return LintOutput(findings, tuple(fields["errors"]), fields["stopped_early"])


def _program(fields: Message) -> Program:
    sequences: Message = {name: tuple(value) for name, value in fields.items() if isinstance(value, list | tuple)}
    sequences["before"] = tuple(map(_program, fields.get("before", ())))
    sequences["probes"] = _probes(fields.get("probes", []))
    if first := fields.get("first"):
        sequences["first"] = tuple(map(LikelyFailure.from_json, first))
    return Program(**fields | sequences)
