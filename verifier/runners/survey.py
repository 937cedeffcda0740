"""Finds what a project itself calls done: its parts, and the test runners, linters and builds of each."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier.runners.detection.folders import Folder, ProjectFiles
from verifier.runners.detection.makefiles import make_test
from verifier.runners.detection.model import DetectedProgram, LeftOut
from verifier.runners.linters import detect_linters
from verifier.runners.package_scripts import scripted_checks, scripted_runners
from verifier.runners.registry import RUNNERS
from verifier.workspace import Workspace

_SIGNS_OF_A_PART = ("package.json", "pyproject.toml", "setup.py", "composer.json", "Gemfile", "mix.exs", "*.csproj")


@dataclass(frozen=True, slots=True)
class Survey:
    runners: list[DetectedProgram]
    linters: list[DetectedProgram]
    untested: list[str]
    """These folders look like a part, and no runner covers them."""
    left_out: list[LeftOut]


def survey(project: ProjectFiles) -> Survey:
    """Look through a project. Raises ConfigError for a manifest that cannot be read."""
    folders = project.parts
    runners = _runners_in(folders)
    linters, untested = [], []
    for folder in folders:
        linters += _linters_in(folder, runners)
        is_covered = any(_are_nested(folder.name, runner.folder) for runner in runners)
        if not is_covered and any(map(folder.has, _SIGNS_OF_A_PART)):
            untested.append(folder.name)
    return Survey(runners, linters, untested, [])


def survey_folder(project: Path) -> Survey:
    """Look through a project as it is now."""
    with TemporaryDirectory(prefix="verifier-") as store:
        workspace = Workspace(str(project), store)
        return survey(ProjectFiles(workspace, workspace.snapshot()["tree"]))


def _runners_in(folders: list[Folder]) -> list[DetectedProgram]:
    found = []
    for folder in folders:
        for runner in RUNNERS:
            found += runner.detect(folder)
        found += scripted_runners(folder)
    for folder in folders:
        found += make_test(folder, found)
    return found


def _linters_in(folder: Folder, runners: list[DetectedProgram]) -> list[DetectedProgram]:
    known = detect_linters(folder)
    suites = [runner for runner in runners if runner.folder == folder.name]
    return known + scripted_checks(folder, known, suites)


def _are_nested(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)
