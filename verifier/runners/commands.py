"""Tells what a command line is for."""

import os
import re
from collections.abc import Sequence

from verifier.analysis.statements.subjects import LINTERS, TYPE_CHECKERS
from verifier.runners.registry import RUNNERS

_LAUNCHER = re.compile(r"python[\d.]*|npx|npm|pnpm|yarn|bunx?|uvx?|poetry|pdm|hatch|make|just|cargo|go|run|exec|-.*")
_REWRITES = ("format", "fmt", "--fix", "--write")
_ASKS = ("--version", "--help", "-h", "-V")
_TEST_COMMANDS = {"test"}.union(*(runner.programs for runner in RUNNERS if runner.only_runs_tests))
# For these programs, these options change only what is printed.
_WITH_PRESENTATION = ("pytest", "unittest", "mypy", "ruff", "go", "cargo", "mvn", "jest", "vitest")
_PRESENTATION = re.compile(r"-[qv]+|--(quiet|verbose|no-header|no-colou?r|(colou?r|tb)=\w+)")


def tool_of(words: Sequence[str]) -> str:
    """Return the program, script or target, without what launches it."""
    return next((name for name in map(os.path.basename, words) if not _LAUNCHER.fullmatch(name)), "")


def topic_checked(words: Sequence[str]) -> str | None:
    """Return `lint` or `types` for a command that checks one of those."""
    if any(word in ("format", "fmt", *_ASKS) for word in words):
        return None
    tool = tool_of(words)
    if tool in (*LINTERS, "lint"):
        return "lint"
    if tool in (*TYPE_CHECKERS, "typecheck", "type-check", "check-types"):
        return "types"
    return None


def runs_tests(words: Sequence[str]) -> bool:
    return tool_of(words) in _TEST_COMMANDS or any(runner.arguments_in(words) is not None for runner in RUNNERS)


def only_checks(words: Sequence[str]) -> bool:
    """Tell whether a command runs tests, a linter or a type checker, and is not told to rewrite anything."""
    is_check = topic_checked(words) or tool_of(words) in _TEST_COMMANDS
    return bool(is_check) and not any(word in _REWRITES for word in words)


def without_presentation(words: list[str]) -> list[str]:
    """Remove the options that change only what a known program prints."""
    if words[0] not in _WITH_PRESENTATION:
        return words
    return [word for word in words if not _PRESENTATION.fullmatch(word)]
