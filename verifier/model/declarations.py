"""Tests that were removed, changed or skipped on purpose, where there is no report to list them in."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Declarations:
    tests: tuple[str, ...] = ()
    """Removed or changed: each a test, a class or a file."""
    skipped: tuple[str, ...] = ()
    advice: str = ""
    """How to declare one."""

    def joined(self, other: "Declarations") -> "Declarations":
        return replace(self, tests=self.tests + other.tests, skipped=self.skipped + other.skipped)
