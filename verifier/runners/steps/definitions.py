"""Puts back what a command does in a file that also holds other things."""

import json
import posixpath
import re
from collections.abc import Collection

from verifier.runners.registry import OPTION_VARIABLES
from verifier.runners.steps.rule_files import JUSTFILES, split_blocks, with_rules_of

_ASSIGNMENT = re.compile(
    r"""^[ \t]*export (?P<exported>\w+) *[:?]?= *["']?[\w:/.@-]*["']?\n"""
    r"""|(?<=[\s"])(?P<prefixed>[A-Z_][A-Z\d_]*)=[\w:/.@-]* """,
    re.MULTILINE,
)
_STEERS_A_RUNNER = re.compile(r"(?i)PATH|SHELL|\w*(FLAGS|OPTS|OPTIONS|ARGS)|(PYTEST|JEST|VITEST|MOCHA|npm_config)_\w+")


def with_definitions_of(path: str, text: str, other: str, names: Collection[str], related: str) -> str:
    """Return a file with these rules or scripts as they are in `other`, another version. With no names, all of it."""
    if not names or not text or posixpath.basename(path) == "Rakefile":
        return other
    if not path.endswith(".json"):
        return with_rules_of(text, other, names, related, is_justfile=posixpath.basename(path) in JUSTFILES)
    try:
        return _with_scripts_of(text, other, names)
    except (ValueError, AttributeError, TypeError, RecursionError):
        # The run will show that the manifest is broken.
        return text


def reached_definitions(path: str, text: str, name: str) -> str:
    """Return a rule or script with the others that it names, and their variables. With no name, all the file."""
    if not name or posixpath.basename(path) == "Rakefile":
        return text
    if path.endswith(".json"):
        try:
            scripts = json.loads(text)["scripts"].items()
        except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
            return text
        rest = [([key, re.sub("^(pre|post)", "", key)], str(line)) for key, line in scripts]
    else:
        blocks = split_blocks(text, is_justfile=posixpath.basename(path) in JUSTFILES)
        rest = [(block.names, block.text) for block in blocks]
    reached = name
    while named := [
        entry for entry in rest if not set(re.findall(r"\w[\w.-]*(?::[\w-]+)*", reached)).isdisjoint(entry[0])
    ]:
        reached += "".join(f"\n{definition}" for _, definition in named)
        rest = [entry for entry in rest if entry not in named]
    return reached


def without_new_variables(text: str, other: str) -> str:
    """Return a file without the variables that it sets and `other` never names, unless they could steer a runner."""

    def remove(assignment: re.Match[str]) -> str:
        name = assignment["exported"] or assignment["prefixed"]
        if re.search(rf"\b{name}\b", other) or name in OPTION_VARIABLES or _STEERS_A_RUNNER.fullmatch(name):
            return assignment[0]
        return ""

    return _ASSIGNMENT.sub(remove, text)


def _with_scripts_of(text: str, other: str, names: Collection[str]) -> str:
    manifest = json.loads(text)
    scripts, old = manifest.get("scripts", {}), json.loads(other).get("scripts", {})
    # A script that runs before another may build the code, and may be added for that.
    wanted = {name: old.get(name) for script in names for name in (script, f"post{script}")}
    if all(scripts.get(name) == line for name, line in wanted.items()):
        return text
    manifest["scripts"] = {name: line for name, line in (scripts | wanted).items() if line is not None}
    return json.dumps(manifest, indent=2)
