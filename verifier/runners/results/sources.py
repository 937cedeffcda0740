"""Defines the places in which a test command may leave its results."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from verifier.analysis.globs import path_matcher
from verifier.errors import CannotJudge
from verifier.runners.model import MAX_RESULT_BYTES, CaseResult, plain
from verifier.runners.results.junit import read_junit
from verifier.workspace.folders import own_folders

JUNIT = "{junit}"
SCRATCH = "{scratch}"


class ResultSource:
    """Gives the results of one run. `scratch` is a folder that is fresh for that run."""

    OUTPUT = "output"
    """This file in `scratch` gets the whole output, if `reads_output` is set."""
    SUCCEEDED = "succeeded"
    """The relay leaves this file in `scratch` if the runner exits with status 0."""
    reads_output = False

    def __init__(self, argv: Sequence[str]) -> None:
        self.argv = list(argv)

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        """Return the arguments to run."""
        return self.argv

    def variables(self, environment: Mapping[str, str], scratch: Path) -> dict[str, str]:
        """Return the variables to set for the run, given those that it would have."""
        return {}

    def close(self) -> None:
        """Release what `prepare` took. It is called however the run ends."""

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterable[CaseResult]:
        raise NotImplementedError

    def has_finished(self, scratch: Path) -> bool:
        """Tell whether a run that the relay started, and that gave no results, came to its end."""
        reports = ("junit.xml", "report.*", "results-*.json")
        return any(has_results(file) for pattern in reports for file in scratch.glob(pattern))

    def _printed(self, scratch: Path) -> str:
        """Return the whole output, without colours. It needs `reads_output`."""
        return plain((scratch / self.OUTPUT).read_text(encoding="utf-8", errors="replace"))

    def _filled(self, placeholder: str, value: object) -> list[str]:
        return [word.replace(placeholder, str(value)) for word in self.argv]


class PrintedResults(ResultSource):
    """Reads the results from the lines that the runner prints."""

    reads_output = True

    def __init__(self, argv: Sequence[str], reader: Callable[[Iterable[str]], Iterable[CaseResult]]) -> None:
        super().__init__(argv)
        self._reader = reader

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        with open(scratch / self.OUTPUT, encoding="utf-8", errors="replace") as lines:
            yield from self._reader(lines)

    def has_finished(self, scratch: Path) -> bool:
        return (scratch / self.SUCCEEDED).exists()


class ReportFile(ResultSource):
    """Reads a file in the runner's own format, whose path takes the place of `placeholder`.

    In the command, `{scratch}` stands for a folder for whatever else the run writes.
    """

    REPORT = "report.json"

    def __init__(self, argv: Sequence[str], placeholder: str, reader: Callable[[Path], Iterable[CaseResult]]) -> None:
        super().__init__(argv)
        self._placeholder, self._reader = placeholder, reader

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        argv = self._filled(self._placeholder, scratch / self.REPORT)
        return [word.replace(SCRATCH, str(scratch)) for word in argv]

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        if has_results(scratch / self.REPORT):
            yield from self._reader(scratch / self.REPORT)


class OwnReporter(ResultSource):
    """Reads what a file of `reporters/` writes. The path of a copy of it takes the place of `placeholder`."""

    def __init__(self, argv: Sequence[str], placeholder: str, file: str) -> None:
        super().__init__(argv)
        self._placeholder, self._file = placeholder, file

    @classmethod
    def if_named(cls, argv: Sequence[str], placeholder: str, file: str) -> Self | None:
        if has_placeholder(argv, placeholder):
            return cls(argv, placeholder, file)
        return None

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        copy = scratch / self._file
        # The files that a reporter needs have names that start with its own.
        for file in Path(__file__).with_name("reporters").glob(f"{copy.stem}*"):
            shutil.copy(file, scratch)
        # NODE_OPTIONS is split at spaces, and a URL has none.
        spelling = copy.as_uri() if copy.suffix == ".mjs" else copy
        return self._filled(self._placeholder, spelling)

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        for file in filter(has_results, sorted(scratch.glob("results-*.json"))):
            try:
                yield from (CaseResult(**case) for case in json.loads(file.read_bytes()))
            except (ValueError, TypeError) as error:
                raise CannotJudge(f"the reporter's results cannot be read: {error!r}") from None


class JUnitFiles(ResultSource):
    """Reads the JUnit XML at `{junit}`, or else the files that match a glob and that this run wrote."""

    def __init__(self, argv: Sequence[str], glob: str | None) -> None:
        super().__init__(argv)
        self._glob = glob
        self._stale: set[tuple[Path, int]] = set()

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        self._stale = set(self._matches(root, cwd))
        return self._filled(JUNIT, scratch / "junit.xml")

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        given = scratch / "junit.xml"
        # Some runners take the path for a folder.
        if given.is_dir():
            files = sorted(given.rglob("*.xml"))
        elif given.exists():
            files = [given]
        else:
            files = sorted(path for path, _ in set(self._matches(root, cwd)) - self._stale)
        for file in filter(has_results, files):
            yield from read_junit(file)

    def _matches(self, root: Path, cwd: Path) -> Iterator[tuple[Path, int]]:
        """Yield each file with the time of its last change. The glob may start at the workspace or at `cwd`."""
        if not self._glob:
            return
        matches = path_matcher([self._glob.removeprefix("./")])
        for folder, names in own_folders(root):
            for path in (os.path.join(folder, name) for name in names):
                named = {path.removeprefix(f"{base}/") for base in (root, cwd) if path.startswith(f"{base}/")}
                if path.endswith((".xml", self._glob[-4:])) and any(map(matches, named)):
                    yield Path(path), os.lstat(path).st_ctime_ns


def read_json(path: Path, cases_of: Callable[[Any], Iterable[CaseResult]]) -> list[CaseResult]:
    """Return the cases of a JSON report. Raises CannotJudge if it does not have the shape that `cases_of` expects."""
    try:
        return list(cases_of(json.loads(path.read_bytes())))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CannotJudge(f"the runner's JSON report cannot be read: {error!r}") from None


def has_placeholder(argv: Sequence[str], placeholder: str) -> bool:
    return any(placeholder in word for word in argv)


def has_results(path: Path) -> bool:
    """Tell whether a file is there and not empty. Raises CannotJudge if it is too large to read."""
    if not path.is_file():
        return False
    size = path.stat().st_size
    if size > MAX_RESULT_BYTES:
        raise CannotJudge(f"{path.name} is larger than the limit of {MAX_RESULT_BYTES >> 20} MB for test results")
    return size > 0
