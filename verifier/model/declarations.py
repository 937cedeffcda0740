"""Describes tests that were removed, changed or skipped on purpose, where there is no report to list them in."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Declarations:
    tests: tuple[str, ...] = ()
    """These were removed or changed. Each is a test, a class or a file."""
    skipped: tuple[str, ...] = ()
    advice: str = ""
    """This tells the agent how to declare a test."""

    def joined(self, other: "Declarations") -> "Declarations":
        return replace(self, tests=self.tests + other.tests, skipped=self.skipped + other.skipped)
