"""Remembers the programs that write to the user's files, so that they run on a copy from then on."""

import hashlib
import os
import re
from collections.abc import Iterable

from verifier.execution.model import Execution, Program
from verifier.execution.watched_copy import Outcome, WatchedCopy
from verifier.store.files import cache_file, read_cache, remove, write_cache
from verifier.workspace.folders import is_by_product


class WriterMemory:
    """Holds what is known of one program.

    The program is remembered only while a copy gives the results that the workspace does.
    """

    def __init__(self, store: str, program: Program) -> None:
        # A python check has temporary paths for arguments, and a suite's label changes when it is run again.
        command = program.label if program.label and not program.runs_tests else program.argv
        self._file = cache_file(f"{store}/writers", command, program.cwd)
        self._known = read_cache(self._file)

    @property
    def writes(self) -> bool:
        return bool(self._known)

    def vouches_for(self, execution: Execution) -> bool:
        """Return whether all that is amiss in this run on a copy has been seen in the workspace too.

        A test that fails on every copy also fails on that of the start, and would hide a regression as an old failure.
        """
        if execution.cases is None:
            return execution.succeeded
        return _faults(execution) <= set(self._known.get("faults", ()))

    def forget_if_harmless(self, copy: WatchedCopy) -> None:
        written = (path for path in copy.written if not is_by_product(path))
        if _folders(written).isdisjoint(self._known.get("folders", ())):
            remove(self._file)

    def learn(self, written: Iterable[str], in_place: Outcome | None, on_copy: Outcome) -> None:
        """Remember the program as a writer, unless a copy gives other results than the workspace.

        `in_place` is None if that run was interrupted.
        """
        faults: set[str] = set()
        if isinstance(in_place, Execution):
            faults = _faults(in_place)
            if not isinstance(on_copy, Execution) or _faults(on_copy) != faults or _count(on_copy) != _count(in_place):
                remove(self._file)
                return
        write_cache(self._file, {"folders": sorted(_folders(written)), "faults": sorted(faults)}, make_folder=True)


def _faults(execution: Execution) -> set[str]:
    """Return a digest of each thing that keeps a run from passing whole."""
    not_passed = (case for case in execution.cases or () if case.status != "passed")
    faults = [f"{case.id} {case.status} {_plain(case.message)}" for case in not_passed]
    faults += map(_plain, execution.errors)
    if not execution.succeeded:
        faults.append(f"status {execution.exit_status}")
    return {hashlib.sha256(ascii(fault).encode()).hexdigest()[:16] for fault in faults}


def _plain(message: str) -> str:
    """Return the message without paths and addresses, which differ in each run."""
    return re.sub(r"\S*/\S*|0x\w+", "", message)


def _count(execution: Execution) -> int:
    return len(execution.cases or ())


def _folders(paths: Iterable[str]) -> set[str]:
    """Return the first folder of each path. The rest of it may differ in each run."""
    return {os.path.dirname(path).partition("/")[0] for path in paths}
