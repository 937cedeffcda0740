"""Finds the Python files that are not collected because of their name or place."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from verifier.analysis.syntax.selection.rule import ExclusionRule
from verifier.analysis.syntax.sources import Sources

_SETTINGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_COLLECTED = ("test_*.py", "*_test.py")
_UNSEARCHED = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "venv")


def rules(sources: Sources) -> Iterator[ExclusionRule]:
    """Yield the rule of the defaults. A default that the project's settings mention is taken not to hold."""
    settings = "\n".join(sources.named(*_SETTINGS).values())

    def is_left_out(path: str) -> bool:
        *folders, name = PurePosixPath(path).parts
        if "norecursedirs" not in settings and any(_is_among(folder, _UNSEARCHED) for folder in folders):
            return True
        if "python_files" in settings or _is_among(name, _COLLECTED):
            return False
        is_for_unittest = "pytest" not in settings and name.startswith("test") and "TestCase" in sources.text(path)
        return not is_for_unittest

    yield ExclusionRule("", "python", "the name or place of its file, which pytest does not collect", is_left_out)


def _is_among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
