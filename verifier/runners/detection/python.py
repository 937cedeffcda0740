"""Finds which folders are Python parts, which runner each uses, and in which environment."""

import os
import re
import shutil
from collections.abc import Iterator
from fnmatch import filter as matching
from pathlib import Path
from typing import Literal

from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "Pipfile", "requirements.txt")
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py")
_PYTEST_FILES = ("test_*.py", "*_test.py", "conftest.py", "pytest.ini")
_SOURCES = ("*.py", *_MARKERS)
_UNITTEST = re.compile(r"^\s*(import|from) unittest\b.*", re.MULTILINE)
_PYTEST_STYLE = re.compile(r"^\s*(import|from) pytest\b|^(async )?def test_", re.MULTILINE)


def kind_of_tests(folder: Folder) -> Literal["django", "unittest", "pytest"] | None:
    """Return what runs the tests of a folder, or None if it is no Python part or has no tests."""
    if not _is_part(folder):
        return None
    if folder.has("manage.py", "django") and not _runs_django_under_pytest(folder):
        return "django"
    has_pytest_files = any(any(map(own.has, _PYTEST_FILES)) for own in _own_folders(folder))
    if unittest_folders(folder) and not (has_pytest_files and _has_pytest(folder)):
        return "unittest"
    return "pytest" if has_pytest_files else None


def program(name: str, folder: Folder, module: str, arguments: list[str]) -> DetectedProgram:
    """Return a run of the Python that has `module`."""
    if python := _python_with(module, folder):
        return DetectedProgram(name, [*python, *arguments], folder.name, sources=_SOURCES)
    nearest = next(folder.installed("python", "python"), "python3")
    missing = f"{module} is not installed"
    return DetectedProgram(name, [nearest, *arguments], folder.name, missing=missing, sources=_SOURCES)


def nested_parts(part: Folder) -> list[Folder]:
    own = _own_folders(part)
    return [folder for folder in part.and_below() if folder.parent in own and folder not in own]


def unittest_folders(part: Folder) -> list[Folder]:
    """Return where a part's tests are, if all of them are written for unittest."""
    found = []
    for folder in _own_folders(part):
        texts = [folder.text(name) for name in matching(folder.files, "test*.py")]
        if folder.has("conftest.py") or any(map(_PYTEST_STYLE.search, texts)):
            return []
        if any(map(_UNITTEST.search, texts)):
            found.append(folder)
    return found


def _own_folders(part: Folder) -> list[Folder]:
    return [folder for folder in part.and_below() if _part_of(folder) is part]


def _has_pytest(folder: Folder) -> bool:
    if own_python := next(folder.installed("python", "python"), None):
        return _has_module(folder, [own_python], "pytest")
    return _python_with("pytest", folder) is not None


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
    return any(parent.has(name, sign) for parent in folder.and_parents for name in _PYTEST_SETTINGS)


def _python_with(module: str, folder: Folder) -> list[str] | None:
    for path in folder.installed("python", "python"):
        if _has_module(folder, [path], module):
            return [path]
    # These are not tried, because they would create an environment.
    for manager, lock in (("uv", "uv.lock"), ("poetry", "poetry.lock"), ("pipenv", "Pipfile.lock")):
        if any(parent.has(lock) for parent in folder.and_parents) and shutil.which(manager):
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
