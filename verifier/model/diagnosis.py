"""What `verifier doctor` finds."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Diagnosis:
    status: Literal["passed", "warned", "failed", "skipped"]
    message: str
    fix: str | None = None


@dataclass(frozen=True, slots=True)
class ToolNeed:
    """A tool without which an agent cannot meet its contract: one of a kind, or one that matches a glob."""

    needed_by: str
    kind: Literal["shell", "write", "fetch"] | None = None
    glob: str = ""
