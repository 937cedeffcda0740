"""What a command line is for."""

import os
import re
from collections.abc import Sequence

from verifier.analysis.statements.subjects import LINTERS, TYPE_CHECKERS

_LAUNCHER = re.compile(r"python[\d.]*|npx|npm|pnpm|yarn|bunx?|uvx?|poetry|pdm|hatch|make|just|cargo|go|run|exec|-.*")
_REWRITES = ("format", "fmt", "--fix", "--write")
_ASKS = ("--version", "--help", "-h", "-V")


def tool_of(words: Sequence[str]) -> str:
    """The program, script or target, without what launches it."""
    return next((name for name in map(os.path.basename, words) if not _LAUNCHER.fullmatch(name)), "")


def topic_checked(words: Sequence[str]) -> str | None:
    tool = tool_of(words)
    if any(word in ("format", "fmt", *_ASKS) for word in words):
        return None
    if tool in (*LINTERS, "lint"):
        return "lint"
    return "types" if tool in (*TYPE_CHECKERS, "typecheck", "type-check", "check-types") else None


def only_checks(words: Sequence[str]) -> bool:
    """Whether it runs tests, a linter or a type checker, and is not told to rewrite anything."""
    is_check = topic_checked(words) or tool_of(words) in ("pytest", "unittest", "jest", "vitest", "test")
    return bool(is_check) and not any(word in _REWRITES for word in words)
