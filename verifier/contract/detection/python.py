"""Which folders are Python parts, which runner each uses, and in which environment."""

import os
import re
import shutil
from collections.abc import Iterator
from fnmatch import filter as matching
from pathlib import Path

from verifier.contract.detection.folders import Folder
from verifier.contract.detection.model import DetectedProgram

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "Pipfile", "requirements.txt")
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py")
_PYTEST_FILES = ("test_*.py", "*_test.py", "conftest.py", "pytest.ini")
_PYTEST_OPTIONS = ["-q", "--maxfail=0", "--continue-on-collection-errors", "--junitxml={junit}"]
_SOURCES = ("*.py", *_MARKERS)
_UNITTEST = re.compile(r"^\s*(import|from) unittest\b.*", re.MULTILINE)
_PYTEST_STYLE = re.compile(r"^\s*(import|from) pytest\b|^(async )?def test_", re.MULTILINE)


def python_runners(folder: Folder) -> list[DetectedProgram]:
    if not _is_part(folder):
        return []
    own = [each for each in folder.and_below() if _part_of(each) is folder]
    if folder.has("manage.py", "django") and not _runs_django_under_pytest(folder):
        # Even with no tests, this runs Django's checks of models and settings.
        return [_runner("django", folder, "django", ["{unittest-reporter}", "manage.py", "test", "--noinput"])]
    has_pytest_files = any(each.has(glob) for each in own for glob in _PYTEST_FILES)
    if with_tests := _unittest_folders(own):
        own_python = next(folder.installed("python", "python"), None)
        has_pytest = _has_module(folder, [own_python], "pytest") if own_python else _python_with("pytest", folder)
        if not has_pytest or not has_pytest_files:
            discover = ["-m", "unittest", "discover", *_start_folder(folder, with_tests)]
            return [_runner("unittest", folder, "unittest", ["{unittest-reporter}", *discover])]
    if not has_pytest_files:
        return []
    nested = [each for each in folder.and_below() if each.parent in own and each not in own]
    options = [*_PYTEST_OPTIONS, *(f"--ignore={each.path.relative_to(folder.path)}" for each in nested)]
    # `python -m` puts the project on the import path, which many suites rely on.
    runner = _runner("pytest", folder, "pytest", ["-m", "pytest", *options])
    if runner.missing and folder.can_run(["pytest", "--version"]):
        return [DetectedProgram("pytest", ["pytest", *options], folder.name, sources=_SOURCES)]
    return [runner]


def _runner(name: str, folder: Folder, module: str, arguments: list[str]) -> DetectedProgram:
    python = _python_with(module, folder)
    missing = None if python else f"{module} is not installed"
    python = python or [next(folder.installed("python", "python"), "python3")]
    return DetectedProgram(name, [*python, *arguments], folder.name, missing=missing, sources=_SOURCES)


def _is_part(folder: Folder) -> bool:
    if folder.parent is None:
        return True
    if not folder.may_be_a_part or folder.has("__init__.py"):
        return False
    if folder.has("manage.py", "django"):
        return not _runs_django_under_pytest(folder.parent)
    return any(map(folder.has, _MARKERS))


def _part_of(folder: Folder) -> Folder:
    return next(filter(_is_part, folder.and_parents))


def _runs_django_under_pytest(folder: Folder) -> bool:
    sign = r"DJANGO_SETTINGS_MODULE|--ds[= ]"
    return any(each.has(name, sign) for each in folder.and_parents for name in _PYTEST_SETTINGS)


def _unittest_folders(folders: list[Folder]) -> list[Folder]:
    """Where the tests are, if all of them are written for unittest."""
    found = []
    for folder in folders:
        texts = [folder.text(name) for name in matching(folder.files, "test*.py")]
        if folder.has("conftest.py") or any(map(_PYTEST_STYLE.search, texts)):
            return []
        if any(map(_UNITTEST.search, texts)):
            found.append(folder)
    return found


def _start_folder(part: Folder, with_tests: list[Folder]) -> list[str]:
    """Discovery does not enter a folder that is no package."""
    for folder in with_tests[0].and_parents:
        if folder is part:
            break
        if not folder.has("__init__.py"):
            return ["-s", str(folder.path.relative_to(part.path))]
    return []


def _python_with(module: str, folder: Folder) -> list[str] | None:
    for path in folder.installed("python", "python"):
        if _has_module(folder, [path], module):
            return [path]
    # These are not tried, because they would create an environment.
    for manager, lock in (("uv", "uv.lock"), ("poetry", "poetry.lock"), ("pipenv", "Pipfile.lock")):
        if any(each.has(lock) for each in folder.and_parents) and shutil.which(manager):
            return [manager, "run", "python"]
    return next(([path] for path in _other_pythons(folder) if _has_module(folder, [path], module)), None)


def _other_pythons(folder: Folder) -> Iterator[str]:
    if active := os.environ.get("VIRTUAL_ENV"):
        python = Path(active).resolve() / "bin/python"
        is_in_project = python.is_relative_to(folder.and_parents[-1].path)
        yield os.path.relpath(python, folder.path) if is_in_project else str(python)
    yield from ("python", "python3")


def _has_module(folder: Folder, python: list[str], module: str) -> bool:
    return folder.can_run([*python, "-c", f"import {module}"])
