"""Reads what `just` would run."""

import re
import shlex
from collections.abc import Sequence

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script
from verifier.runners.steps.model import Recipe
from verifier.runners.steps.rule_files import JUSTFILES, split_blocks

_TEXT = r"""(?:"[^"\n]*"|'[^'\n]*')"""
_PARAMETER = re.compile(rf"([*+]?)(\$?)([\w-]+)(?:\s*=\s*({_TEXT}|[^\s:]+))?")
_HEAD = re.compile(rf"@?[\w-]+((?:{_TEXT}|[^:])*):([^#]*)")
_DEFAULTED = re.compile(rf"env(?:_var_or_default)?\(\s*{_TEXT}\s*,\s*({_TEXT})\s*\)")


def read_just(arguments: Sequence[str], folder: Folder, env: dict[str, str]) -> Recipe | None:
    home = next((parent for parent in folder.and_parents if any(map(parent.has, JUSTFILES))), None)
    if home is None or any(word.startswith("-") for word in arguments[:1]):
        return None
    file = next(filter(home.has, JUSTFILES))
    blocks = split_blocks(home.text(file), is_justfile=True)
    recipes = {block.names[0]: block for block in blocks if block.kind == "rule"}
    name, *given = arguments or list(recipes)[:1] or [""]
    head = _HEAD.match(recipes[name].head) if name in recipes else None
    if head is None:
        return None
    parameters = _PARAMETER.findall(head[1])
    if given and not parameters:
        lines = [Script(shlex.join(["just", *words]), home.path(file), home.name) for words in ([name], given)]
        return Recipe("just", lines, only_delegates=True)
    values: dict[str, str] = {}
    exported = []
    exports_all = home.has(file, r"^set export\b(?!.*false)")
    for block in blocks:
        if block.kind == "variable":
            values[block.names[0]] = _value(block.head.partition(":=")[2], values)
            if block.is_exported or exports_all:
                exported += block.names
    for index, (variadic, dollar, parameter, default) in enumerate(parameters):
        own = given[index:] if variadic else given[index : index + 1]
        values[parameter] = shlex.join(own) or _value(default or "''", values)
        if dollar:
            exported.append(parameter)
    variables = {variable: values[variable] for variable in exported}
    # The file that this setting loads is not in the snapshot.
    if home.has(file, r"^set dotenv-(?!load\s*:=\s*false)"):
        variables["DOTENV"] = UNKNOWN
    earlier, _, later = head[2].partition("&&")
    body = [re.sub(r"\{\{(.*?)\}\}", lambda found: _value(found[1], values), line) for line in recipes[name].body]
    texts = [*_dependencies(earlier), *_commands(body), *_dependencies(later)]
    scripts = [Script(text, home.path(file), home.name, variables) for text in texts]
    return Recipe(name, scripts, (f"{home.path(file)}#{name}",), command=("just", name, *given), home=home)


def _dependencies(text: str) -> list[str]:
    return [f"just {found.strip('()')}" for found in re.findall(r"\([^)]*\)|[\w-]+", text)]


def _commands(body: list[str]) -> list[str]:
    if body and body[0].startswith("#!"):
        return ["\n".join(body)] if re.search(r"\b(ba|z)?sh\b", body[0]) else [UNKNOWN]
    lines = [line.lstrip("@") for line in body]
    return [f"{line.lstrip('-@')} || true" if line.startswith("-") else line for line in lines]


def _value(expression: str, values: dict[str, str]) -> str:
    expression = expression.strip()
    if defaulted := _DEFAULTED.fullmatch(expression):
        expression = defaulted[1]
    if re.fullmatch(_TEXT, expression):
        return expression[1:-1]
    if expression == "justfile_directory()":
        return "."
    return values.get(expression, UNKNOWN)
