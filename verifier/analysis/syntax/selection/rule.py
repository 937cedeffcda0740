"""Models one setting of a test runner, and the tests that it leaves out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import regex

from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.tree import language_of

MAX_PATTERN_SECONDS = 1

_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "[!": "[^", "[": "[", "]": "]", "-": "-"}
_GLOB_GROUPS = {"{": ")", "?(": ")?", "*(": ")*", "+(": ")+", "@(": ")", "(": ")"}


@dataclass(frozen=True)
class ExclusionRule:
    path: str
    """This file holds the setting, which applies to the file's folder. The path is empty for a runner's default."""
    language: str
    setting: str
    files: Callable[[str], object] = field(default=lambda _: True, compare=False)
    """This tells whether the rule applies to a file, given the file's path from the setting's folder."""
    drops: Callable[[Test], bool] = field(default=lambda _: True, compare=False)
    """This tells whether the rule leaves out a test of a file that it applies to."""
    version: str = ""
    """The version distinguishes two rules whose `setting` text is the same."""

    @property
    def cause(self) -> str:
        return f"`{self.setting}` in {self.path}" if self.path else self.setting

    def covers(self, path: str) -> bool:
        folder = folder_of(self.path)
        if not path.startswith(folder) or language_of(path) != self.language:
            return False
        return bool(self.files(path.removeprefix(folder)))


def folder_of(path: str) -> str:
    """Return the path's folder with a trailing slash, or an empty string for the project root."""
    return path[: path.rfind("/") + 1]


def searches(pattern: str, subject: str) -> bool:
    """Tell whether a regular expression from a project's file matches. One that cannot be used matches nothing."""
    try:
        return bool(regex.search(pattern, subject, timeout=MAX_PATTERN_SECONDS))
    except (regex.error, TimeoutError):
        return False


def within(glob: str, path: str) -> bool:
    """Tell whether a glob, with braces and extended groups, names this path or a folder above it."""
    pattern, closers = "", []
    for part in regex.findall(r"\*\*/?|[?*+@]\(|\[!|.", glob.removeprefix("./").rstrip("/")):
        if part in _GLOB_GROUPS:
            closers.append(_GLOB_GROUPS[part])
            pattern += "(?:"
        elif closers and part in ",|":
            pattern += "|"
        elif closers and part in "})":
            pattern += closers.pop()
        else:
            pattern += _GLOB_PARTS.get(part) or regex.escape(part)
    return glob in ("", ".", "./") or searches(f"^{pattern}(/|$)", path)
