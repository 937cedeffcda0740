"""Finds which folders are Python parts, and which runner each uses."""

import re
from typing import Literal

from verifier.runners.detection.folders import Folder

_OWN_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "requirements.txt", *_OWN_SETTINGS)
_PYTEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "conftest.py", *_OWN_SETTINGS)
_PYTEST_FILES = ("test_*.py", "*_test.py", "conftest.py", *_OWN_SETTINGS)
_DECLARATIONS = (*_MARKERS, "*requirements*.txt", "requirements/*.txt", "noxfile.py")
_UNITTEST = re.compile(r"^\s*(import|from) unittest\b.*", re.MULTILINE)
_PYTEST_STYLE = re.compile(r"^\s*(import|from) pytest\b|^(async )?def test_", re.MULTILINE)


def kind_of_tests(folder: Folder) -> Literal["django", "unittest", "pytest"] | None:
    """Return what runs the tests of a folder, or None if it is no Python part or has no tests."""
    if not _is_part(folder):
        return None
    if folder.has("manage.py", "django") and not _runs_django_under_pytest(folder):
        return "django"
    has_pytest_files = any(any(map(own.has, _PYTEST_FILES)) for own in _own_folders(folder))
    if (found := unittest_folders(folder)) and not (has_pytest_files and _needs_pytest(folder, found)):
        return "unittest"
    return "pytest" if has_pytest_files else None


def nested_parts(part: Folder) -> list[Folder]:
    own = _own_folders(part)
    return [folder for folder in part.and_below() if folder.parent in own and folder not in own]


def unittest_folders(part: Folder) -> list[Folder]:
    """Return where a part's tests are, if all of them are written for unittest."""
    found = []
    for folder in _own_folders(part):
        names = folder.glob("test*.py")
        folder.project.load(map(folder.path, names))
        texts = list(map(folder.text, names))
        if folder.has("conftest.py") or any(map(_PYTEST_STYLE.search, texts)):
            return []
        if any(map(_UNITTEST.search, texts)):
            found.append(folder)
    return found


def discovery_start(part: Folder, tests: Folder) -> Folder:
    """Return where unittest must start to find a folder's tests. It does not enter a folder that is no package."""
    for folder in tests.and_parents:
        if folder is part or not folder.has("__init__.py"):
            return folder
    return part


def _needs_pytest(part: Folder, tests: list[Folder]) -> bool:
    """Tell whether tests that are written for unittest are run with pytest, or cannot all be found without it."""
    if any(map(part.has, _OWN_SETTINGS)) or any(part.has(name, r"\bpytest\b") for name in _DECLARATIONS):
        return True
    if any(folder.has("*_test.py") for folder in _own_folders(part)):
        return True
    return len({discovery_start(part, folder) for folder in tests}) > 1


def _own_folders(part: Folder) -> list[Folder]:
    return [folder for folder in part.and_below() if _part_of(folder) is part]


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
