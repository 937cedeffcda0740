"""Splits a Makefile or a justfile into its rules and variables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

JUSTFILES = ("justfile", "Justfile", ".justfile")

_BLOCK = re.compile(r"^define\b(?s:.*?)^endef\b.*\n|^.*\n", re.MULTILINE)
_VARIABLE = re.compile(r" *(?:(?:export|override)\s+)*([\w.-]+)\s*(?:[:?+!]|::)?=")
_MAKE_RULE = re.compile(r"([^\s#:=][^#:=]*?)\s*::?(?!=)")
_JUST_RULE = re.compile(r"@?([\w-]+)[^:#\n]*:(?!=)")
_CONDITION = re.compile(r"\s*(ifn?eq|ifn?def|else|endif)\b")
_NAME = re.compile(r"[\w.-]+")
_STEER_EVERY_RULE = {"SHELL", ".SHELLFLAGS", "MAKEFLAGS"}


@dataclass
class Block:
    kind: Literal["rule", "variable", "directive", "comment"]
    names: list[str]
    text: str

    @property
    def head(self) -> str:
        """Return its first line, with the lines that continue it."""
        return self._lines[0]

    @property
    def body(self) -> list[str]:
        return [line.strip() for line in self._lines[1:] if line.strip() and not _CONDITION.match(line)]

    @property
    def is_exported(self) -> bool:
        return self.kind == "variable" and self.text.split()[0] == "export"

    @property
    def _lines(self) -> list[str]:
        return re.sub(r"\\\n\s*", " ", self.text).split("\n")


def split_blocks(text: str, *, is_justfile: bool) -> list[Block]:
    """Return blocks whose texts add up to the file."""
    blocks: list[Block] = []
    indents = (" ", "\t") if is_justfile else ("\t",)
    last_rule = None
    for line in _BLOCK.findall(text.removesuffix("\n") + "\n"):
        if blocks and blocks[-1].text.endswith("\\\n"):
            blocks[-1].text += line
        elif last_rule is not None and line.startswith(indents) and line.strip():
            # Comments and conditions between the lines of a recipe are part of it.
            blocks[last_rule].text += "".join(block.text for block in blocks[last_rule + 1 :]) + line
            del blocks[last_rule + 1 :]
        else:
            blocks.append(_block(line, _JUST_RULE if is_justfile else _MAKE_RULE))
            if blocks[-1].kind == "rule":
                last_rule = len(blocks) - 1
            elif blocks[-1].kind == "variable":
                last_rule = None
    return blocks


def with_rules_of(text: str, other: str, rules: Iterable[str], related: str, *, is_justfile: bool) -> str:
    """Return a file with these rules, and the variables that steer them, as they are in `other`, another version.

    The rest is kept, since it may say how to build the code. `related` is the text of files that are read with it.
    """
    now, then = split_blocks(text, is_justfile=is_justfile), split_blocks(other, is_justfile=is_justfile)
    if _directives(now) != _directives(then):
        return other
    wanted = set(rules)
    variables = _variables_of(then + split_blocks(related, is_justfile=is_justfile), wanted) | _variables_of(now, set())

    def steers(block: Block) -> bool:
        return not (wanted if block.kind == "rule" else variables).isdisjoint(block.names)

    old = list(filter(steers, then))
    if list(filter(steers, now)) == old:
        return text
    merged = []
    for block in now:
        if not steers(block):
            merged.append(block)
        elif same := next((earlier for earlier in old if earlier.names == block.names), None):
            old.remove(same)
            merged.append(same)
    return "".join(block.text for block in (*merged, *old))


def _block(line: str, rule: re.Pattern[str]) -> Block:
    if not line.strip() or line.lstrip().startswith(("#", ".PHONY", "[")):
        return Block("comment", [], line)
    if line.startswith("define"):
        return Block("variable", line.split()[1:2], line)
    if found := _VARIABLE.match(line):
        return Block("variable", [found[1]], line)
    found = rule.match(line)
    # A special target such as `.IGNORE` bears on every rule.
    if found and not _CONDITION.match(line) and not re.match(r"\.[A-Z_]+\s*:|(set|alias|import|mod) ", line):
        return Block("rule", found[1].split(), line)
    return Block("directive", [], line)


def _directives(blocks: list[Block]) -> list[str]:
    return [block.text for block in blocks if block.kind == "directive"]


def _variables_of(blocks: list[Block], rules: set[str]) -> set[str]:
    """Return the variables that every rule sees, and those that these rules use."""
    variables = [block for block in blocks if block.kind == "variable"]
    found = _STEER_EVERY_RULE.union(*(block.names for block in variables if block.is_exported))
    waiting = [block for block in blocks if block.kind == "rule" and not rules.isdisjoint(block.names)]
    waiting += [block for block in blocks if block.kind == "directive" or block.is_exported]
    while waiting:
        new = set(_NAME.findall(waiting.pop().text)) - found
        found |= new
        waiting += [block for block in variables if not new.isdisjoint(block.names)]
    return found
