"""Models the simple commands of a shell line."""

from __future__ import annotations

from verifier.errors import CannotJudge

UNKNOWN = "\ue000"
"""This character marks the part of a word that is only known at run time."""

MAX_LINE = 1 << 20
MAX_NESTING = 40
MAX_COMMANDS = 2000
MAX_WORDS = 50_000
PARSE_SECONDS = 2
"""The limit is on CPU time, so that a busy machine does not cause a timeout."""


class Unreadable(CannotJudge):
    """A shell line, or the SQL in it, cannot be parsed or is past a limit."""


class Stream:
    """Holds what flows into a command: text, and the content of files."""

    def __init__(self, text: str = "", files: tuple[str, ...] = ()) -> None:
        self.text = text
        self.files = files


class Command:
    def __init__(self, words: list[str], folder: str = ".", stdin: Stream | None = None, masked: bool = True) -> None:
        self.words = words
        """The words are unquoted and expanded. A bare redirection or assignment has none."""
        self.folder = folder
        """The command runs in this folder, which is absolute or relative to where the line starts."""
        self.fallback: str | None = None
        """The command runs in this folder instead, if a condition kept a `cd` before it from running."""
        self.stdin = stdin
        self.masked = masked
        """This is False only if the line's exit status 0 proves that this command ran and succeeded."""
        self.outputs: list[str] = []
        """The command's output is redirected into these files."""
        self.assignments: list[str] = []
        """These are the `NAME=value` words before the command."""
        self.wraps = False
        """This is True if it only runs other commands, which follow it in the list, as `sudo` and `bash -c` do."""
        self.remote = False
        """This is True if it runs in a container or on another machine."""

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""

    @property
    def arguments(self) -> list[str]:
        return self.words[1:]

    def __repr__(self) -> str:
        return f"Command({self.words})"


def shown(word: str) -> str:
    return word.replace(UNKNOWN, "$…")[:200]


def joined(folder: str, path: str) -> str:
    """Join a path to a folder. `..` is kept, because a symbolic link decides where it leads."""
    if path.startswith(("/", UNKNOWN)) or folder == ".":
        return path
    return f"{folder}/{path}"
