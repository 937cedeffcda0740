"""Tells whether a shell line is worth parsing. Most are not, and parsing costs a tenth of a hook's time."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.policy import CompiledRule

WRITERS = frozenset(
    "tee touch truncate unlink shred sponge cp mv ln install rsync curl wget sort rm chmod chown chgrp sed perl dd "  # noqa: SIM905
    "-delete clean restore checkout".split()
)
"""This holds a word of each command for which `shell.writes` finds a path."""

_SEPARATORS = str.maketrans(dict.fromkeys(";&|()/=", " ") | dict.fromkeys("'\"\\"))


def may_write(line: str) -> bool:
    for harmless in ("2>&1", ">&2", ">/dev/null ", "> /dev/null "):
        line = f"{line} ".replace(harmless, " ")
    words = line.translate(_SEPARATORS).split()
    return any(mark in line for mark in (">", "`", "{", "$'", "\\")) or not WRITERS.isdisjoint(words)


def may_meet(rule: CompiledRule, line: str) -> bool:
    """Tell whether the rule may apply. Only a line of plain words that does not name its program is ruled out."""
    if not _is_plain(line) or any(feeder in line for feeder in ("xargs", "parallel", "/dev/")):
        return True
    if not rule["commands"]:
        return any(part in line for part in ("sql", "db", "cli", "user", "pg_"))
    programs = [words[0].rpartition("/")[2] for words in rule["commands"]]
    return any(program in line or not _is_plain(program) for program in programs)


def _is_plain(text: str) -> bool:
    return all(char.isalnum() or char in " -_./:,=+@%" for char in set(text))
