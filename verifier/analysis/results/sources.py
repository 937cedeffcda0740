"""Where a test command leaves its results, as told by its arguments."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from verifier.analysis.globs import path_matcher
from verifier.analysis.results.cargo import read_cargo
from verifier.analysis.results.go import read_go
from verifier.analysis.results.jest import read_jest
from verifier.analysis.results.junit import read_junit
from verifier.analysis.results.model import MAX_RESULT_BYTES, CaseResult
from verifier.errors import CannotJudge
from verifier.workspace.folders import own_folders

PLACEHOLDER = "{junit}"
_SCRIPT_RUNNERS = {"npm", "pnpm", "yarn", "bun"}
_REPORTERS = {"{node-reporter}": "node.mjs", "{mocha-reporter}": "mocha.cjs", "{unittest-reporter}": "for_unittest.py"}


class ResultSource:
    """The results of one run. `scratch` is a folder that is fresh for that run."""

    OUTPUT = "output"
    """The file in `scratch` that gets the whole output, if `reads_output`."""
    reads_output = False

    def __init__(self, argv: Sequence[str]) -> None:
        self.argv = list(argv)

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        """The arguments to run."""
        return self.argv

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterable[CaseResult]:
        raise NotImplementedError


def source_for(argv: Sequence[str], junit: str | None) -> ResultSource | None:
    """None if the command gives no per-test results, only an exit status."""
    if junit or any(PLACEHOLDER in argument for argument in argv):
        return _JUnit(argv, junit)
    if placeholder := reporter_in(argv):
        return _Reported(argv, placeholder)
    names = {os.path.basename(argument).partition("@")[0].partition(".")[0] for argument in argv}
    if {"go", "test"} <= names and {"-json", "--json", "-json=true"} & set(argv):
        return _Go(argv)
    if "cargo" in names and "test" in argv:
        return _Cargo(argv)
    if names & {"jest", "react-scripts", *_SCRIPT_RUNNERS} and "--json" in argv:
        return _Jest(argv, "--json", "--outputFile")
    if names & {"vitest", *_SCRIPT_RUNNERS}:
        for flag, value in zip(argv, [*argv[1:], ""], strict=True):
            if flag == "--reporter=json" or (flag, value) == ("--reporter", "json"):
                return _Jest(argv, flag, "--outputFile.json")
    return None


def reporter_in(argv: Sequence[str]) -> str | None:
    """The placeholder of the reporter of ours that the command uses."""
    return next((name for name in _REPORTERS if any(name in argument for argument in argv)), None)


class _Reported(ResultSource):
    def __init__(self, argv: Sequence[str], placeholder: str) -> None:
        super().__init__(argv)
        self._placeholder = placeholder

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        name = _REPORTERS[self._placeholder]
        copy = scratch / name
        shutil.copy(Path(__file__).with_name("reporters") / name, copy)
        # NODE_OPTIONS is split at spaces, and a URL has none.
        spelt = copy.as_uri() if copy.suffix == ".mjs" else str(copy)
        return [argument.replace(self._placeholder, spelt) for argument in self.argv]

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        for file in filter(_has_results, sorted(scratch.glob("results-*.json"))):
            try:
                yield from (CaseResult(**case) for case in json.loads(file.read_bytes()))
            except (ValueError, TypeError) as error:
                raise CannotJudge(f"the reporter's results cannot be read: {error!r}") from None


class _JUnit(ResultSource):
    def __init__(self, argv: Sequence[str], glob: str | None) -> None:
        super().__init__(argv)
        self._glob = glob
        self._stale: set[tuple[Path, int]] = set()

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        self._stale = set(self._matches(root, cwd))
        return [argument.replace(PLACEHOLDER, str(scratch / "junit.xml")) for argument in self.argv]

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        given = scratch / "junit.xml"
        # Some runners take the path for a folder.
        files = sorted(given.rglob("*.xml")) if given.is_dir() else [given]
        if not given.exists():
            files = sorted(path for path, _ in set(self._matches(root, cwd)) - self._stale)
        for file in filter(_has_results, files):
            yield from read_junit(file)

    def _matches(self, root: Path, cwd: Path) -> Iterator[tuple[Path, int]]:
        """Each file with the time of its last change. The glob may start at the workspace or at `cwd`."""
        if not self._glob:
            return
        matches = path_matcher([self._glob.removeprefix("./")])
        for folder, names in own_folders(root):
            for path in (os.path.join(folder, name) for name in names):
                named = {path.removeprefix(f"{base}/") for base in (root, cwd) if path.startswith(f"{base}/")}
                if path.endswith((".xml", self._glob[-4:])) and any(map(matches, named)):
                    yield Path(path), os.lstat(path).st_ctime_ns


class _Jest(ResultSource):
    """The report is sent to a file, where nothing that a test prints can be taken for it."""

    def __init__(self, argv: Sequence[str], flag: str, option: str) -> None:
        super().__init__(argv)
        self._flag, self._option = flag, option

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        ours = ("--outputFile", self._option)
        argv = [
            argument
            for before, argument in zip(["", *self.argv], self.argv, strict=False)
            if before not in ours and argument.partition("=")[0] not in ours
        ]
        argv.insert(argv.index(self._flag), f"{self._option}={scratch}/report.json")
        if self._flag != "--json" and sum(argument.startswith("--reporter") for argument in argv) == 1:
            # vitest's JSON reporter says nothing of unhandled errors.
            argv.insert(argv.index(self._flag), "--reporter=default")
        return argv

    def read(self, root: Path, cwd: Path, scratch: Path) -> list[CaseResult]:
        report = scratch / "report.json"
        return read_jest(report) if _has_results(report) else []


class _Go(ResultSource):
    reads_output = True

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        return read_go(_printed(scratch))


class _Cargo(ResultSource):
    reads_output = True

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        # A quiet run names no test, and by default one failure hides the targets after it.
        argv = [argument for argument in self.argv if argument not in ("-q", "--quiet", "--no-fail-fast")]
        argv.insert(argv.index("test") + 1, "--no-fail-fast")
        return argv

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        return read_cargo(_printed(scratch))


def _printed(scratch: Path) -> Iterator[str]:
    with open(scratch / ResultSource.OUTPUT, encoding="utf-8", errors="replace") as file:
        yield from file


def _has_results(path: Path) -> bool:
    size = path.stat().st_size if path.is_file() else 0
    if size > MAX_RESULT_BYTES:
        raise CannotJudge(f"{path.name} is larger than the limit of {MAX_RESULT_BYTES >> 20} MB for test results")
    return size > 0
