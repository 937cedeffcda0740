"""Holds what the readers of tox and nox share: their command lines, and the scripts made from lists of words."""

import argparse
import glob
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NoReturn

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.runners.ci.scripts import from_folder, placed
from verifier.runners.detection.model import Script

SCRATCH = ".tox"
_ABOUT_CACHES = re.compile(r"COVERAGE|CACHE|^COV_|^PIP_|^UV_", re.IGNORECASE)


class SessionOptions(argparse.ArgumentParser):
    """Parses the options that choose what runs, and passes over the others."""

    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        # These are declared so that `-ve lint` and `-Rs lint` are understood.
        self.add_argument("-v", "-q", "-r", "-R", "-N", action="count")

    def error(self, message: str) -> NoReturn:
        raise ConfigError(message)

    def read(self, arguments: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
        """Return the options, and the words after `--`."""
        end = [*arguments, "--"].index("--")
        return self.parse_known_args(arguments[:end])[0], list(arguments[end + 1 :])


def names_matching(pattern: str, names: Sequence[str]) -> list[str]:
    """Return the names that a word may turn out to be."""
    return [name for name in names if fnmatchcase(name, glob.escape(pattern).replace(UNKNOWN, "*"))]


def session_script(empty: Script, commands: Sequence[Sequence[str]]) -> Script:
    """Give a script its text. An unknown variable is set there, since a command may do harm without it."""
    env = {name: value for name, value in empty.env.items() if not (_ABOUT_CACHES.search(name) and _is_scratch(value))}
    unknown = [f"{name}={UNKNOWN}" for name, value in env.items() if UNKNOWN in value and name.isidentifier()]
    script = placed(replace(empty, env=env))
    lines = []
    for words in commands:
        # pytest cannot make this folder without its parents, and its own choice does as well.
        kept = [word for word in words if not (word.startswith("--basetemp=") and _is_scratch(word))]
        negation = [kept.pop(0)] if kept[:1] == ["!"] else []
        lines.append(" ".join([*negation, *unknown, shlex.join(from_folder(word, script.folder) for word in kept)]))
    return replace(script, text="\n".join(lines))


def _is_scratch(value: str) -> bool:
    return UNKNOWN in value or SCRATCH in value
