"""Tells whether a program installs packages, by its command line and the scripts that it leads to."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from verifier.execution.model import Program

_INSTALLS = re.compile(
    r"""\b(npm|pnpm|yarn|bun|lerna|uv|pip[\d.]*|poetry|pipenv|pdm|rye|prisma|maturin|setup\.py)\b
        [^\n;&|]{0,60}? (?<![\w./:-])
        (install|i|ci|add|remove|uninstall|update|upgrade|prune|dedupe|rebuild|link|sync|venv|generate|migrate|develop)
        (?![\w./:-])
    | \byarn [ ]* ($|&&|;|--(frozen|immutable|pure))
    | (\b(cp|mv|rm|ln|mkdir|sed|patch|rsync)[ ]|>) [^\n;&|]{0,200}? node_modules/(?!\.)
    | \b(patch-package|pip-sync|hatch|virtualenv)\b(?![./]) | -m[ ]venv\b | \buv\b.*--active\b""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_WORD = re.compile(r"""[^\s"'`;&|]+""")
_RULE = re.compile(r"^([^\s#:=][^:=\n]*):(?!=)(.*(?:\n[ \t].*)*)", re.MULTILINE)
_RULE_FILES = {"Makefile", "makefile", "GNUmakefile", "justfile", "Justfile"}
_MAX_SCRIPT_BYTES = 200_000


def installs_packages(program: Program, root: Path, paths: Iterable[str]) -> bool:
    """Tell whether the program may install packages. `paths` are the files under `root`.

    A wrong yes costs only the time that copying the dependencies takes.
    """
    steps = defaultdict(list)
    for path in paths:
        if _has_steps(path):
            for name, text in _named_steps(root / path):
                steps[name].append(text)
    waiting = []
    for name, *arguments in (step.argv for step in (*program.before, program)):
        waiting += [" ".join([os.path.basename(name), *arguments]), name]
    seen: set[str] = set()
    while waiting:
        text = waiting.pop()
        if _INSTALLS.search(text):
            return True
        for word in set(_WORD.findall(text)) - seen:
            seen.add(word)
            waiting += [*steps[word], *steps[f"pre{word}"], *steps[f"post{word}"]]
            if not word.startswith("/") and (script := _text(root / program.cwd / word)):
                # The words of a program in another language are not commands.
                if _INSTALLS.search(script):
                    return True
                if word.endswith(".sh") or script.partition("\n")[0].endswith("sh"):
                    waiting.append(script)
    return False


def _has_steps(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name == "package.json" or name in _RULE_FILES


def _named_steps(file: Path) -> Iterator[tuple[str, str]]:
    """Yield the name and the commands of each script in a package.json, or of each rule in a Makefile."""
    if file.name == "package.json":
        with suppress(ValueError, AttributeError):
            for name, line in json.loads(_text(file)).get("scripts", {}).items():
                yield name, str(line)
        return
    for number, (targets, commands) in enumerate(_RULE.findall(_text(file).replace("\\\n", " "))):
        for target in targets.split():
            yield target, commands
        if number == 0 and not targets.startswith("."):
            yield "make", commands


def _text(file: Path) -> str:
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= _MAX_SCRIPT_BYTES:
            return file.read_text("utf-8-sig")
    return ""
