"""Reads and edits the words of one simple command."""

import os
import re
from collections.abc import Sequence

PYTHON = r"(python|pypy)[\d.]*"

# Each of these starts the program that follows its own options. Those listed take the next word as their value.
_WRAPPERS = {
    PYTHON: "-X -W",
    r"coverage[\d.-]*": "--source --include --omit --rcfile --data-file --concurrency --context",
    "node|tsx|ts-node": "-r --require --import --loader --experimental-loader --env-file -C --conditions"
    " --disable-warning --test-reporter --test-reporter-destination --test-concurrency --test-timeout --tsconfig",
    "c8|nyc": "-r --reporter -x --exclude -n --include -e --extension -i --require -o --reports-dir --report-dir"
    " --temp-dir --temp-directory --src -c --config --nycrc-path --lines --branches --functions --statements",
    "dotenvx?": "-e -f -v -c",
    "env": "-u",
    r"php[\d.]*": "-d -c",
}
_SPACE = "\0"


def program_position(words: Sequence[str], at: int = 0) -> int:
    """Return where the program is named, after any interpreter or coverage tool. It may be past the last word."""
    name = os.path.basename(words[at]) if at < len(words) else ""
    for wrapper, with_value in _WRAPPERS.items():
        if re.fullmatch(wrapper, name):
            at += 1
            if name.startswith(("coverage", "dotenv")) and "run" in words[at : at + 1]:
                at += 1
            return program_position(words, after_options(words, at, with_value))
    return at


def after_options(words: Sequence[str], at: int, with_value: str = "") -> int:
    """Return the position of the first word from `at` on that is no option, value of an option, or assignment."""
    while at < len(words) and re.match(r"[-+]|\w+=", words[at]):
        at += 2 if words[at] in with_value.split() else 1
    return at


def without(words: Sequence[str], options: str) -> list[str]:
    """Remove the words that a pattern finds in their line, in which each has a space before it."""
    line = "".join(f" {word.replace(' ', _SPACE)}" for word in words)
    return [word.replace(_SPACE, " ") for word in re.sub(options, "", line).split(" ")[1:]]
