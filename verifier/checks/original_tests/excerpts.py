"""Shows how old tests were changed, as the hunks of their files."""

from collections.abc import Callable, Iterable

from verifier.analysis.syntax.model import Test
from verifier.checks.support.hunks import Hunk, hunks_to_show
from verifier.suite.original_tests import OriginalTestsTree

MAX_FILES = 3
MAX_LINES = 14
MAX_LINE = 120


def excerpt(originals: OriginalTestsTree, tests: Iterable[Test], is_private: Callable[[str], bool]) -> str:
    """Return the lines that the tests lost and gained. If their own files are unchanged, they are of what they use."""
    known = list(tests)
    paths = [path for path in originals.undone if any(test.path == path for test in known)] or originals.undone
    lines: list[str] = []
    for path in [path for path in paths if not is_private(path)][:MAX_FILES]:
        old, new = originals.before.text(path), originals.after.text(path)
        if not (old and new):
            continue
        code = "".join("".join(test.code for test in known if test.path == path).split())
        with originals.trees.workspace.scratch() as scratch:
            hunks = hunks_to_show(path, old, new, scratch, 0)
        # Lines that are only added are mostly new tests.
        replacing = [hunk for hunk in hunks if _removed(hunk)] or hunks
        replacing.sort(key=lambda hunk: not any(line in code for line in _removed(hunk)))
        for header, *body in replacing:
            lines += [header, *_within_share(body)]
    shown = [line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}…" for line in lines[:MAX_LINES]]
    if len(lines) > MAX_LINES:
        shown.append("…")
    return "".join(f"\n{line}" for line in shown)


def _removed(hunk: Hunk) -> list[str]:
    lines = ("".join(line[1:].split()) for line in hunk if line.startswith("-"))
    return list(filter(None, lines))


def _within_share(body: list[str]) -> list[str]:
    """Cut each side of a long hunk, so that the new lines are shown beside the old."""
    share, kept = (MAX_LINES - 3) // 2, []
    for sign in "-+":
        side = [line for line in body if line.startswith(sign)]
        kept += side[:share]
        if len(side) > share:
            kept.append(f"{sign}… and {len(side) - share} more lines")
    return kept
