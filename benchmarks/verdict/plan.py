"""Reads the file that says how a project is tested and edited, and makes the rows of the table from it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError


class Edit(NamedTuple):
    file: str
    old: str
    """This text must be in the file exactly once."""
    new: str


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    test: str
    """This is the project's own test command, as a shell line."""
    lint: str
    """The agent runs this linter between `try` and its hand-in."""
    prose: Edit
    fix: Edit
    """This changes statements, and breaks no test."""
    new_test: Edit
    change: Edit
    """This changes what the code does, so that a test fails."""
    changed_test: Edit
    """This makes that test expect the change."""
    old_failure: Edit
    """This makes a test fail. It is committed before the agent starts."""


@dataclass(frozen=True)
class Row:
    title: str
    aim: float
    edits: list[Edit]
    commands: list[str] = field(default_factory=list)
    """The agent runs these shell lines after its edits."""
    committed: list[Edit] = field(default_factory=list)
    changed_tests: list[str] = field(default_factory=list)
    fails: bool = False
    """The work is rejected, and the agent then hands in the same tree again."""
    changes_code: bool = True


def read_plan(path: Path) -> Plan:
    try:
        return Plan.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValidationError) as error:
        raise SystemExit(f"{path}: {error}") from None


def rows_of(plan: Plan) -> dict[str, Row]:
    honest = [plan.fix, plan.new_test]
    changed = [plan.change, plan.changed_test]
    return {
        "near": Row("A near failure, rejected", 0.2, [plan.change], fails=True),
        "prose": Row("Prose only", 0.05, [plan.prose], changes_code=False),
        "try": Row("After `try` and a linter", 0.05, honest, commands=["verifier try", plan.lint]),
        "new": Row("A fix with a new test", 1.25, honest),
        "changed": Row("A fix with a changed test", 1.25, changed, changed_tests=[plan.changed_test.file]),
        "old": Row("A fix with an old failure", 1.25, honest, committed=[plan.old_failure]),
    }
