"""Describes what a host lets an agent run, and inside which sandbox."""

from __future__ import annotations

from verifier.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from verifier.model.aliases import Json

EVERY_COMMAND = "*"


class Permissions(Record):
    denied: Mapping[str, str] = {}
    """This maps each pattern of command lines to the setting that denies it. In a pattern, only `*` is special."""
    unapproved: str | None = None
    """This says why nothing seems able to approve a command. It counts as a denial unless the agent has run one."""
    sandbox: Json | None = None
    """This is a `Sandbox` as JSON, if the host's sandbox is on."""
    unreadable: Sequence[str] = ()
    """The user keeps agents from reading these absolute paths or globs."""


class Sandbox(Record):
    host: str
    tool: str = ""
    """This is the host's own program that runs a command in such a sandbox."""
    rules: Json = {}
    """Only the host's adapter reads these rules."""
    writable: Sequence[str] = ()
    """The rules let the agent write these folders."""
    hides_files: bool = False
    """The user's rules hide some files from the agent, which may be the project's."""
    problem: str | None = None
    """This says why an equal sandbox cannot be had, and how to mend that."""


class SandboxedRun(Record):
    """This is what one run needs of a sandbox, besides the agent's own rules."""

    scratch: str
    """The tool's settings go in this folder."""
    writable: Sequence[str]
    """These are our own folders: for results, for caches, and the copy if there is one."""
    hidden: Sequence[str]
    counterparts: Callable[[str], list[str]]
    """This returns the paths in the run's copy that a rule for the given path or glob must also cover."""


def prefix_patterns(prefix: str) -> list[str]:
    """Return the patterns for a command, with or without further arguments."""
    return [prefix, f"{prefix} *"]
