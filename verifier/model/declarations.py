"""Describes what was done on purpose, such as removing a test, where there is no report to list it in."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Declarations:
    tests: tuple[str, ...] = ()
    """These were removed or changed. Each is a test, a class or a file."""
    skipped: tuple[str, ...] = ()
    advice: str = ""
    """This tells the agent how to declare a test."""
    asked_for: tuple[tuple[str, str], ...] = ()
    """Each is a function or a file that holds a stub or a fitted answer, and the reason for it."""

    disputed: tuple[tuple[str, str], ...] = ()
    """Each is an example that is held to be wrong, and the reason for that."""

    def joined(self, other: "Declarations") -> "Declarations":
        tests, skipped = self.tests + other.tests, self.skipped + other.skipped
        return replace(self, tests=tests, skipped=skipped, asked_for=self.asked_for + other.asked_for)
