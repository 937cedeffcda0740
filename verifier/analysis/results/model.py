"""The outcome of one test, whichever runner reported it."""

import re
from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "failed", "skipped"]

MAX_RESULT_BYTES = 64 << 20
"""For one file of results, or the output of a runner that prints them."""

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\(B)|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True, slots=True)
class CaseResult:
    id: str
    """`classname::name`."""
    status: Status
    message: str = ""
    title: str = ""
    """The test's own name, where the id runs it together with those of its groups."""

    @property
    def is_load_failure(self) -> bool:
        """Whether this stands for a whole file or package that failed outside any test."""
        whole = self.id.endswith(("::(file)", "::(package)", "::(suite)", "::(target)"))
        return whole or self.message.startswith("collection failure")


def plain(text: str) -> str:
    """Without colours and control characters."""
    return _ESCAPES.sub("", text)
