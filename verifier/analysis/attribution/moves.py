"""Traces where the files that an agent moved or copied with a command came from."""

import os
from fnmatch import fnmatchcase

from verifier.analysis.attribution import programs
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.shell.model import UNKNOWN, joined
from verifier.analysis.shell.options import Arguments


class Moves:
    def __init__(self, root: str, calls: list[WritingCall]) -> None:
        self._root = root
        self._moves: list[tuple[list[str], str]] = []
        for call in calls:
            for command in call.commands:
                if command.program not in ("mv", "cp") or any(UNKNOWN in word for word in command.words):
                    continue
                arguments = Arguments(command.arguments, "-t -S --target-directory")
                words = arguments.operands + arguments.values("-t", "--target-directory")
                folder = programs.folder_of(command, call.folder)
                paths = [os.path.relpath(joined(folder, word) or ".", root) for word in words]
                if len(paths) > 1:
                    self._moves.append((paths[:-1], paths[-1]))

    def __bool__(self) -> bool:
        return bool(self._moves)

    def origins_of(self, path: str) -> list[str]:
        """Return the paths that the file may have had, the earliest first. They are relative to the root."""
        known = [path]
        for sources, target in reversed(self._moves):
            found = [_origin(later, sources, target) for later in known]
            known = list(dict.fromkeys([*filter(None, found), *known]))
        return [origin for origin in known if origin != path]


def _origin(path: str, sources: list[str], target: str) -> str | None:
    inside = os.path.relpath(path, target)
    if inside.split("/")[0] == "..":
        return None
    for source in sources:
        name, pattern = inside.split("/")[0], os.path.basename(source)
        if name != "." and (name == pattern or fnmatchcase(name, pattern)):
            return os.path.join(os.path.dirname(source), inside)
    is_rename = len(sources) == 1 and target != "."
    if not is_rename:
        return None
    return os.path.normpath(os.path.join(sources[0], inside))
