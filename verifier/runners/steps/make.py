"""Reads what `make` would run. It is never asked, since even a dry run runs parts of a Makefile."""

import re
import shlex
from collections.abc import Sequence

from verifier.analysis.shell.model import UNKNOWN
from verifier.analysis.shell.options import Arguments
from verifier.runners.detection.folders import MAKEFILES, Folder
from verifier.runners.detection.model import Script
from verifier.runners.steps.model import Recipe
from verifier.runners.steps.rule_files import Block, split_blocks

_MAX_VALUE = 10_000
_MAX_NESTING = 10
_REFERENCE = re.compile(r"\$(?:\(([^$()]*)\)|\{([^${}]*)\}|([^({]))")
_ASSIGNMENT = re.compile(r"\s*((?:(?:export|override)\s+)*)([\w.-]+)\s*([:?+!]|::)?=\s*([^#]*)")
_DOLLAR = "\ue001"
_BUILT_IN = {"MAKE": "make", "CURDIR": ".", "PWD": ".", "CC": "cc", "CXX": "c++", "RM": "rm -f", "$": _DOLLAR}


def read_make(arguments: Sequence[str], folder: Folder, env: dict[str, str]) -> Recipe | None:
    given = Arguments(list(arguments), "-C -f -o --directory --file", attached="-j")
    home = folder.project.folder(folder.path("/".join([".", *given.values("-C", "--directory")])))
    names = given.values("-f", "--file")
    file = home and next(filter(home.holds, names or MAKEFILES), None)
    if home is None or not file:
        return None
    settings = [word for word in given.operands if "=" in word]
    targets = [word for word in given.operands if "=" not in word and not word.isdigit()]
    makefile = _Makefile(home, file, env, dict(word.split("=", 1) for word in settings))
    targets = targets or makefile.default_goal()
    command = ("make", *(f"--file={name}" for name in names), *settings)
    if len(targets) > 1:
        lines = [Script(shlex.join([*command, target]), home.path(file), home.name) for target in targets]
        return Recipe("make", lines, only_delegates=True)
    rules = [rule for rule in makefile.rules if targets and targets[0] in makefile.targets(rule)]
    if not rules:
        return None
    places = [f"{path}#{targets[0]}" for path in makefile.files]
    scripts, prerequisites = makefile.scripts(rules, command)
    command = (*command, targets[0])
    return Recipe(targets[0], scripts, tuple(places), command=command, home=home, prerequisites=prerequisites)


class _Makefile:
    def __init__(self, home: Folder, file: str, env: dict[str, str], settings: dict[str, str]) -> None:
        self._home, self._settings = home, settings
        self._values = _BUILT_IN | env
        self._exported = set(settings)
        self._exports_all = self._lacks_a_file = False
        self._phony: set[str] = set()
        self.files: list[str] = []
        self.rules: list[Block] = []
        self._read(file)

    def default_goal(self) -> list[str]:
        goals = [self._expand("$(.DEFAULT_GOAL)")]
        goals += [name for rule in self.rules for name in rule.names if not re.search(r"^\.|%", name)]
        return list(filter(None, goals))[:1]

    def targets(self, rule: Block) -> list[str]:
        return self._expand(" ".join(rule.names)).split()

    def scripts(self, rules: list[Block], command: tuple[str, ...]) -> tuple[list[Script], tuple[str, ...]]:
        """Return a `make` for each prerequisite and the lines of the recipe, and then the prerequisites' names."""
        prerequisites: list[str] = []
        recipe: list[str] = []
        own = []
        for rule in rules:
            after_colon, _, inline = rule.head.partition(":")[2].lstrip(":").partition(";")
            if assignment := _ASSIGNMENT.match(after_colon):
                own.append(self._assign(assignment))
            else:
                prerequisites += self._expand(after_colon.partition("#")[0]).replace("|", " ").split()
                recipe += filter(None, [inline.strip(), *rule.body])
        # A rule's own variables hold for its prerequisites too.
        passed_on = [f"{name}={self._expand(f'$({name})')}" for name in own]
        lines = [self._line_for(name, (*command, *passed_on)) for name in prerequisites]
        for line in recipe:
            text = self._expand(line).lstrip("@+")
            lines.append(f"{text.lstrip('-@+')} || true" if text.startswith("-") else text)
        env = {name: self._expand(f"$({name})") for name in self._exported}
        if self._lacks_a_file and self._exports_all:
            env["INCLUDED"] = UNKNOWN
        return [Script(line, self.files[0], self._home.name, env) for line in filter(None, lines)], tuple(prerequisites)

    def _line_for(self, prerequisite: str, command: tuple[str, ...]) -> str:
        rules = [rule for rule in self.rules if prerequisite in self.targets(rule)]
        if not rules:
            return ""
        makes_a_file = re.search(r"[./]", prerequisite) or any(re.search(r"\$@| -o ", rule.text) for rule in rules)
        installs = any(re.search(r"\b(install|sync|venv)\b", self._expand(rule.text)) for rule in rules)
        if prerequisite in self._phony or installs or not makes_a_file:
            return shlex.join([*command, prerequisite])
        # A rule that builds a file belongs to the code, so it is not followed.
        return UNKNOWN

    def _read(self, file: str) -> None:
        if not self._home.holds(file):
            self._lacks_a_file = True
            return
        if self._home.path(file) in self.files:
            return
        self.files.append(self._home.path(file))
        for block in split_blocks(self._home.text(file), is_justfile=False):
            keyword, *words = block.head.replace(":", " : ", 1).partition("#")[0].split() or [""]
            if block.kind == "rule":
                self.rules.append(block)
            elif block.kind == "variable" and (assignment := _ASSIGNMENT.match(block.head)):
                self._assign(assignment)
            elif keyword == "define":
                self._values |= dict.fromkeys(block.names, UNKNOWN)
            elif keyword == ".PHONY":
                self._phony.update(words)
            elif keyword in ("export", ".EXPORT_ALL_VARIABLES"):
                self._export(set(words) - {":"})
            elif keyword in ("include", "-include", "sinclude"):
                for name in self._expand(" ".join(words)).split():
                    self._read(name)

    def _export(self, names: set[str]) -> None:
        self._exports_all |= not names
        self._exported |= names or self._values.keys() - _BUILT_IN.keys()

    def _assign(self, assignment: re.Match[str]) -> str:
        modifiers, name, operator, value = assignment.groups()
        value = value.strip()
        if operator == "!":
            value = UNKNOWN
        elif operator == "+":
            value = f"{self._values.get(name, '')} {value}".strip()
        elif operator == "?":
            value = self._values.get(name, value)
        self._values[name] = value
        if "export" in modifiers or self._exports_all:
            self._exported.add(name)
        return name

    def _expand(self, text: str) -> str:
        for _ in range(_MAX_NESTING):
            if "$" not in text:
                return text.replace(_DOLLAR, "$")
            if len(text) > _MAX_VALUE:
                break
            text = _REFERENCE.sub(self._value, text)
        return UNKNOWN

    def _value(self, reference: re.Match[str]) -> str:
        name = reference[1] or reference[2] or reference[3] or ""
        if name in self._settings or name in self._values:
            return self._settings.get(name, self._values.get(name, ""))
        # Functions and automatic variables are not worked out.
        return "" if re.fullmatch(r"[\w.-]+", name) and name != "HOME" else UNKNOWN
