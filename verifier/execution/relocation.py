"""Rewrites paths in a project to point at another checkout of it."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_ABSOLUTE = re.compile(r"(?:^|(?<=[:=]))/[^:=]{1,1000}")


@dataclass(frozen=True)
class Relocation:
    target: Path
    workspace: Path
    project: Path
    """This differs from `workspace` when the agent has a worktree."""

    @cached_property
    def origins(self) -> list[Path]:
        """Return the checkouts that paths are moved from.

        The workspace comes first, since a worktree may lie inside its project.
        """
        return [folder for folder in dict.fromkeys([self.workspace, self.project]) if folder != self.target]

    def relative(self, path: Path) -> Path | None:
        """Return the path relative to its checkout, or None if it is in the target or outside the project."""
        if path.is_relative_to(self.target):
            return None
        return next((path.relative_to(origin) for origin in self.origins if path.is_relative_to(origin)), None)

    def text(self, text: str) -> str:
        """Return an argument or a variable with its paths relocated."""
        names = {str(folder): folder for folder in (self.target, *self.origins)} | dict(self._aliases(text))
        spellings = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))

        def relocate(found: re.Match[str]) -> str:
            # What the worktree lacks, such as a script that was never committed, can come only from the project.
            is_missing = names[found[1]] != self.workspace and not os.path.lexists(f"{self.workspace}{found[2]}")
            return found[0] if is_missing else f"{self.target}{found[2]}"

        return re.sub(rf"""(?<![\w.])({spellings})(/[^\s:;,"']*|(?=$|[\s:;,"']))""", relocate, text)

    def _aliases(self, text: str) -> Iterable[tuple[str, Path]]:
        """Yield (path, origin) for each path in the text that reaches an origin through a symlink."""
        for path in map(Path, _ABSOLUTE.findall(text.replace("\0", ""))):
            for folder in (path, *path.parents):
                if (real := Path(os.path.realpath(folder))) in self.origins:
                    yield str(folder), real
