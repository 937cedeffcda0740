"""Describes what `verifier doctor` finds."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Diagnosis:
    status: Literal["passed", "warned", "failed", "skipped"]
    message: str
    fix: str | None = None


@dataclass(frozen=True, slots=True)
class ToolNeed:
    """An agent cannot meet its contract without this tool, which is given by its kind or by a glob."""

    needed_by: str
    kind: Literal["shell", "write", "fetch"] | None = None
    glob: str = ""
