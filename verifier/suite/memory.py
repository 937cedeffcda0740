"""Remembers what a suite's earlier runs in one project say of which tests to run first."""

from collections.abc import Collection, Iterable

from verifier.execution.model import Program
from verifier.runners.coverage.model import Witness
from verifier.store.files import cache_file, read_cache, write_cache

MAX_FAILURES = 200
MAX_WITNESSES = 2000

PlacedTest = tuple[str, str]
"""This is a test's file, and its name. The name is empty for a file that did not load."""


class SuiteMemory:
    """Decides only the order of a run, and whether it may stop early."""

    def __init__(self, store: str, program: Program) -> None:
        self._file = cache_file(f"{store}/suites", program.argv, program.cwd)
        known = read_cache(self._file)
        self.failed: list[PlacedTest] = [(file, name) for file, name in known.get("failed", ())]
        """These failed in the last run, and the agent was to blame."""
        self.excused: list[PlacedTest] = [(file, name) for file, name in known.get("excused", ())]
        """These failed in the last whole run, and nobody was blamed."""
        self.needs_usual_order: bool = known.get("needs_usual_order", False)
        """A test failed only among the others. If it ran first, it would pass."""
        self.stopped_on: str | None = known.get("stopped_on")
        """The last run that stopped early was of this tree."""
        self._witnesses = [Witness(*row) for row in known.get("witnesses", ())]

    def witnesses_of(self, paths: Collection[str]) -> list[PlacedTest]:
        """Return the tests that have run earlier changes to these files, latest first."""
        return [(witness.test_file, witness.test) for witness in self._witnesses if witness.path in paths]

    def save(self, witnesses: Iterable[Witness]) -> None:
        content = {
            "failed": self.failed[:MAX_FAILURES],
            "excused": self.excused[:MAX_FAILURES],
            "needs_usual_order": self.needs_usual_order,
            "stopped_on": self.stopped_on,
            "witnesses": list(dict.fromkeys([*sorted(witnesses), *self._witnesses]))[:MAX_WITNESSES],
        }
        write_cache(self._file, content, make_folder=True)
