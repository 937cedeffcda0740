"""One result of the examination."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    status: Literal["passed", "warned", "failed"]
    message: str
    fix: str | None = None
