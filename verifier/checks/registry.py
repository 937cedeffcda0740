"""Lists and loads the check types: the built-in ones, and those that installed packages add."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points

from verifier.checks.base import Check
from verifier.errors import ConfigError

ENTRY_POINT = "verifier.checks"

# Each type lives in the module of its own name.
BUILT_IN = {
    "files_exist": "FilesExist",
    "tests": "Tests",
    "command": "CommandCheck",
    "lint": "Lint",
    "changes": "ChangesCheck",
    "tests_intact": "TestsIntact",
    "original_tests": "OriginalTests",
    "no_regressions": "NoRegressions",
    "fails_before": "FailsBefore",
    "exercised": "Exercised",
    "well_formed": "WellFormed",
    "loose_ends": "LooseEnds",
    "no_stubs": "NoStubs",
    "no_special_cases": "NoSpecialCases",
    "gates_intact": "GatesIntact",
    "tool_used": "ToolUsed",
    "commands_ran": "CommandsRan",
    "citations": "Citations",
    "urls_fetched": "UrlsFetched",
    "commit": "Commit",
    "work_kept": "WorkKept",
    "claims": "Claims",
    "examiner": "Examiner",
    "reviewer": "Reviewer",
    "python": "Python",
}


def type_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *entry_points(group=ENTRY_POINT).names]))


@cache
def check_class(name: str) -> type[Check]:
    """Return the class of a check type. Raise KeyError for a type that nothing provides."""
    if name in BUILT_IN:
        found = getattr(import_module(f"verifier.checks.{name}"), BUILT_IN[name])
    else:
        entry = entry_points(group=ENTRY_POINT)[name]
        try:
            found = entry.load()
        except Exception as error:
            raise ConfigError(f"the check type {name!r} ({entry.value}) does not load: {error!r}") from error
    if not (isinstance(found, type) and issubclass(found, Check)):
        raise ConfigError(f"the check type {name!r} is not a subclass of verifier.checks.base.Check")
    return found
