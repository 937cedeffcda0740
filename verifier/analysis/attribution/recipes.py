"""Reads the lines that `make` or a package's script runs. Variables and included files are not followed."""

import json
import re

from verifier.analysis.attribution.programs import read_script
from verifier.analysis.shell.model import Command, joined
from verifier.analysis.shell.options import Arguments

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(r"^(\w[^\s:=]*) *:(?!=)(.*)\n((?:\t.*\n?)*)", re.MULTILINE)


def recipe_lines(command: Command, folder: str) -> list[str]:
    if command.program == "make":
        return _make_lines(command, folder)
    if command.program in ("npm", "pnpm", "yarn"):
        return _package_lines(command, folder)
    return []


def _make_lines(command: Command, folder: str) -> list[str]:
    makefile = next(filter(None, (read_script(joined(folder, name)) for name in _MAKEFILES)), "")
    rules = {name: (needed.split(), body) for name, needed, body in _RULE.findall(makefile)}
    targets = Arguments(command.arguments, "-C", attached="-j").operands or list(rules)[:1]
    lines = []
    while targets:
        needed, body = rules.pop(targets[0], ([], ""))
        targets = targets[1:] + needed
        lines += [line.lstrip("\t@-") for line in body.replace("\\\n", " ").splitlines()]
    return lines


def _package_lines(command: Command, folder: str) -> list[str]:
    name = next((word for word in command.arguments if word != "run" and not word.startswith("-")), "")
    try:
        return [str(json.loads(read_script(joined(folder, "package.json")))["scripts"][name])]
    except (ValueError, LookupError, TypeError):
        return []
