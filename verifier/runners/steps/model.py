"""Defines one command of a project, with the commands that it leads to."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script


@dataclass(frozen=True, eq=False)
class Step:
    words: tuple[str, ...]
    folder: Folder
    env: dict[str, str] = field(default_factory=dict)
    """This has every variable that was set on the way to it."""
    launcher: tuple[str, ...] = ()
    """These words start it, and change what it does, as `bundle exec` and `xvfb-run` do."""
    is_elsewhere: bool = False
    """It runs in a container, on another machine, or in a folder that the snapshot does not have."""
    is_ignored: bool = False
    """The script goes on if it fails."""
    globs: frozenset[str] = frozenset()
    """A shell expands these words."""
    definition: "Recipe | None" = None
    """This is None for a program."""
    inner: tuple["Step", ...] = ()

    @property
    def name(self) -> str:
        """Return the name of the rule or script, or else of the program."""
        return self.definition.name if self.definition else self.words[0].rpartition("/")[2]

    @property
    def command(self) -> list[str]:
        return [*self.launcher, *self.words]

    @property
    def shell_command(self) -> list[str]:
        """Return the command, with a shell to start it if it has globs."""
        if self.globs.isdisjoint(self.words):
            return self.command
        words = (_quoted_glob(word) if word in self.globs else shlex.quote(word) for word in self.command)
        return ["sh", "-c", " ".join(words)]

    @property
    def is_known(self) -> bool:
        """Tell whether it can be run apart from the script that holds it."""
        return not self.is_elsewhere and not any(UNKNOWN in text for text in (*self.command, *self.env.values()))

    def and_inner(self) -> Iterator["Step"]:
        yield self
        for step in self.inner:
            yield from step.and_inner()

    @property
    def programs(self) -> list["Step"]:
        """Return the programs that it starts in the end, in order."""
        return [step for step in self.and_inner() if step.definition is None]


@dataclass(frozen=True)
class Recipe:
    """Says what a rule or a script stands for."""

    name: str
    scripts: list[Script]
    places: tuple[str, ...] = ()
    """Each is a file, with `#` and a name if only that rule or script of it counts."""
    only_delegates: bool = False
    """It starts other commands, which are run in its place: it would build environments, or answer from a cache."""
    command: tuple[str, ...] = ()
    """This is its plainest spelling, in the folder `home`."""
    home: Folder | None = None
    arguments: tuple[str, ...] = ()
    """A package's script is given these."""
    prerequisites: tuple[str, ...] = ()
    """These rules of make run before it."""

    @property
    def is_a_file(self) -> bool:
        return bool(self.places) and "#" not in self.places[0]


def _quoted_glob(word: str) -> str:
    return "".join(part if part.startswith("*") else shlex.quote(part) for part in re.findall(r"\*+|[^*]+", word))
