"""The simple commands of a shell line."""

from __future__ import annotations

from verifier.errors import CannotJudge

UNKNOWN = "\ue000"
"""Marks the part of a word that is only known at run time."""

MAX_LINE = 1 << 20
MAX_NESTING = 40
MAX_COMMANDS = 2000
MAX_WORDS = 50_000
PARSE_SECONDS = 2
"""CPU time, so that a busy machine does not cause a timeout."""


class Unreadable(CannotJudge):
    """A shell line, or the SQL in it, cannot be parsed or is past a limit."""


class Stream:
    """What flows into a command: text, and the content of files."""

    def __init__(self, text: str = "", files: tuple[str, ...] = ()) -> None:
        self.text = text
        self.files = files


class Command:
    def __init__(self, words: list[str], folder: str = ".", stdin: Stream | None = None, masked: bool = True) -> None:
        self.words = words
        """Unquoted and expanded. Empty for a bare redirection or assignment."""
        self.folder = folder
        """Where it runs: absolute, or relative to where the line starts."""
        self.fallback: str | None = None
        """Where it runs instead, if a condition kept a `cd` before it from running."""
        self.stdin = stdin
        self.masked = masked
        """False only if the line's exit status 0 proves that this command ran and succeeded."""
        self.outputs: list[str] = []
        """The files into which it is redirected."""
        self.assignments: list[str] = []
        """Each `NAME=value` before it."""
        self.wraps = False
        """It only runs other commands, which follow it in the list: `sudo`, `bash -c`."""
        self.remote = False
        """It runs in a container or on another machine."""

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
    """`..` is kept, because a symbolic link decides where it leads."""
    return path if path.startswith(("/", UNKNOWN)) or folder == "." else f"{folder}/{path}"
