"""Chooses the changed files that a linter is run for, as a hook of pre-commit does."""

import posixpath
import re
from collections.abc import Iterable

import regex
from pydantic import field_validator

from verifier.errors import CannotJudge
from verifier.model.strict import Strict
from verifier.workspace import Workspace

_PATTERN_SECONDS = 1
_EXECUTABLE, _PLAIN = "100755", "100644"
_HEAD = 1024
# Any extension is also a type of its own, such as `json` or `tsx`.
_EXTENSIONS = {
    "python": "py",
    "cython": "pyx pxd pxi",
    "jupyter": "ipynb",
    "javascript": "js cjs mjs",
    "ts": "cts mts",
    "yaml": "yml",
    "markdown": "md",
    "html": "htm",
    "rust": "rs",
    "ruby": "rb rake gemspec",
    "shell": "sh bash zsh bats",
    "c": "h",
    "c++": "cc cpp cxx h hh hpp hxx",
    "c#": "cs",
    "cuda": "cu cuh",
    "kotlin": "kt kts",
}
_INTERPRETERS = {"node": "javascript", "sh": "shell", "bash": "shell", "dash": "shell", "zsh": "shell"}
_SHEBANG = re.compile(rb"#! *\S*/(?:env +(?:-S +)?)?([a-z]+)")


class FileFilter(Strict):
    include: list[str] = []
    """Regular expressions, each of which must be found in a file's path from the top of the workspace."""
    exclude: list[str] = []
    """Regular expressions, none of which may be found there."""
    types: list[str] = []
    """A file must be of all these types, such as `python` or `text`."""
    types_or: list[str] = []
    """A file must be of one of these types."""
    exclude_types: list[str] = []
    """A file must be of none of these types."""
    pass_names: bool = True
    """Add the names of the files to the command."""

    @field_validator("include", "exclude")
    @classmethod
    def _are_patterns(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                regex.compile(pattern)
            except regex.error as error:
                raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
        return patterns

    def select(self, workspace: Workspace, tree: str, paths: Iterable[str]) -> list[str]:
        """Return those of the paths that are files of the tree and pass the filter."""
        modes = {path: entry[0] for path, entry in workspace.entries(tree).items()}
        named = sorted({path for path in paths if modes.get(path) in (_EXECUTABLE, _PLAIN) and self._has_name(path)})
        if not (self.types or self.types_or or self.exclude_types):
            return named
        contents = workspace.read_many(tree, named)
        return [path for path in named if self._has_type(_types(path, modes[path], contents.get(path, b"")))]

    def _has_name(self, path: str) -> bool:
        def is_found(pattern: str) -> bool:
            try:
                return bool(regex.search(pattern, path, timeout=_PATTERN_SECONDS))
            except TimeoutError:
                raise CannotJudge(f"the pattern {pattern!r} in `files` takes too long on {path}") from None

        return all(map(is_found, self.include)) and not any(map(is_found, self.exclude))

    def _has_type(self, types: set[str]) -> bool:
        if self.types_or and types.isdisjoint(self.types_or):
            return False
        return types.issuperset(self.types) and types.isdisjoint(self.exclude_types)


def as_argument(path: str, cwd: str) -> str:
    """Return a file's name from `cwd`, in a form that no program takes for an option or a list of arguments."""
    name = posixpath.relpath(f"/{path}", f"/{cwd}")
    if name.startswith(("-", "@")):
        return f"./{name}"
    return name


def _types(path: str, mode: str, content: bytes) -> set[str]:
    extension = posixpath.splitext(path)[1].lower().removeprefix(".")
    types = {"file", extension, *(name for name, known in _EXTENSIONS.items() if extension in known.split())}
    types.add("binary" if b"\0" in content[:_HEAD] else "text")
    types.add("executable" if mode == _EXECUTABLE else "non-executable")
    if mode == _EXECUTABLE and not extension and (shebang := _SHEBANG.match(content[:_HEAD])):
        interpreter = shebang[1].decode()
        types |= {interpreter, _INTERPRETERS.get(interpreter, interpreter)}
    return types
