"""Finds what a project itself calls done: its parts, and the test runners, linters and builds of each."""

from dataclasses import dataclass
from pathlib import Path

from verifier.contract.detection.folders import Folder, find_folders
from verifier.contract.detection.linters import detect_linters
from verifier.contract.detection.model import DetectedProgram
from verifier.contract.detection.package_scripts import scripted_checks
from verifier.contract.detection.test_runners import detect_runners

__all__ = ["DetectedProgram", "Survey", "survey"]

_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "composer.json", "Gemfile", "mix.exs", "*.csproj")


@dataclass(frozen=True, slots=True)
class Survey:
    runners: list[DetectedProgram]
    linters: list[DetectedProgram]
    untested: list[str]
    """Folders that look like a part, and that no runner covers."""


def survey(project: Path) -> Survey:
    """Raises ConfigError for a manifest that cannot be read."""
    folders = find_folders(project)
    runners = detect_runners(folders)
    linters = [linter for folder in folders for linter in _linters_in(folder, runners)]
    untested = [
        folder.name
        for folder in folders
        if any(map(folder.has, _MANIFESTS)) and not any(_are_nested(folder.name, each.folder) for each in runners)
    ]
    return Survey(runners, linters, untested)


def _linters_in(folder: Folder, runners: list[DetectedProgram]) -> list[DetectedProgram]:
    known = detect_linters(folder)
    suites = [runner for runner in runners if runner.folder == folder.name]
    return known + scripted_checks(folder, known, suites)


def _are_nested(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)
