"""Parses a file in this process. Each parser returns its first complaint, or None."""

import ast
import json
import re
import tomllib
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Literal
from xml.parsers import expat

import yaml
from tree_sitter import Node

from verifier.analysis.syntax.tree import nests_deeper_than, parse, walk

MAX_DEPTH = 900
_NEWER_PYTHON = re.compile(r"""\b(def|class|type) \w+ *[\[=]|\b(?i:r?[ft]r?)["']|\bexcept\b.*,|\blazy |[\[{(]\*""")
_ALLOWS_COMMENTS = re.compile(
    r"\.(jsonc|code-workspace)$|(^|/)\.(vscode|devcontainer|zed)/|(^|/)\.[^/]*rc(\.json)?$"
    r"|([tj]sconfig|devcontainer|pyrightconfig|appsettings|launchSettings|language-configuration)[^/]*(/[^/]+)?$"
    r"|(^|/)\.?(deno|biome|turbo|nx|rush|wrangler|tslint|typedoc|api-extractor|cspell|renovate|babel\.config)\.json$"
)
_ALLOWS_NO_COMMENTS = re.compile(r"(^|/)(package|package-lock|composer)\.json$")
_JSX = re.compile(r"</\w*>| />")
_JSON_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"?|//.*|/\*(?s:.*?)(?:\*/|\Z)|(?<=[^\s,\[{])\s*,(?=\s*[}\]])')
_TOML_TOKEN = re.compile(
    r'''"""(?s:\\.|.)*?(?:"{3,5}|\Z)|'{3}(?s:.*?)(?:'{3,5}|\Z)|"(?:\\.|[^"\n])*"?|'.*?'|#.*|[{}\n]'''
)


@dataclass(frozen=True, slots=True)
class Complaint:
    line: int
    message: str
    weight: Literal["certain", "likely", "doubtful"] = "certain"
    """This says how far it is believed if no tool of the project's answers."""


def python(path: str, text: str) -> Complaint | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        line = error.lineno or 1
        source = "".join(text.split("\n")[line - 1 : line])
        may_be_newer = _NEWER_PYTHON.search(source) or "f-string" in error.msg
        if may_be_newer and not _has_open_bracket(parse("file.py", text), text):
            return Complaint(line, error.msg, "doubtful")
        return Complaint(line, error.msg)
    return None


def grammar(path: str, text: str) -> Complaint | None:
    """Parse with tree-sitter, whose grammars lag behind their languages."""
    if nests_deeper_than(MAX_DEPTH, text):
        raise RecursionError
    root = parse(path, text)
    if not root.has_error:
        return None
    faulty = (node for node in walk(root, lambda node: not node.has_error) if node.is_error or node.is_missing)
    node = next(faulty, root)
    found = (node.text or b"").decode(errors="replace").partition("\n")[0][:40]
    line, message = node.start_point[0] + 1, f"cannot read `{found}`"
    if node.is_missing:
        message = f"`{node.type}` is missing"
    # What a grammar lacks is a use of some word. It knows the operators, the brackets and the quotes.
    if re.fullmatch(r"""[-+=,:()\[\]{} ]+|'[^']*|\"[^\"]*""", found) or _has_open_bracket(root, text):
        return Complaint(line, message)
    if path.endswith(("ts", "tsx")) or _JSX.search(text):
        return Complaint(line, message, "doubtful")
    return Complaint(line, message, "likely")


def flow(path: str, text: str) -> Complaint | None:
    """Look only at the brackets, since we have no grammar for Flow."""
    complaint = grammar(path, text)
    if complaint and not _has_open_bracket(parse(path, text), text):
        return Complaint(complaint.line, complaint.message, "doubtful")
    return complaint


def _has_open_bracket(root: Node, text: str) -> bool:
    """Tell whether a bracket lacks its partner. After an error, strings may be misread, so the raw text must agree."""
    tokens = Counter(node.type[-1] for node in walk(root) if not node.is_named and not node.is_missing)
    pairs = zip("([{", ")]}", strict=True)
    return any(tokens[left] != tokens[right] and text.count(left) != text.count(right) for left, right in pairs)


def strict_json(path: str, text: str) -> Complaint | None:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        return Complaint(error.lineno, error.msg)
    return None


def any_json(path: str, text: str) -> Complaint | None:
    """Parse JSON, with comments and trailing commas if the file's tool allows them, or JSON lines."""
    complaint = strict_json(path, text)
    if complaint is None or _ALLOWS_NO_COMMENTS.search(path):
        return complaint
    if complaint.message == "Extra data" and not json_lines(path, text):
        return None
    plain = _JSON_TOKEN.sub(_without_json_extra, _JSON_TOKEN.sub(_without_json_extra, text))
    remaining = strict_json(path, plain) if plain.strip() else None
    if _ALLOWS_COMMENTS.search(path):
        return remaining
    # A comment is put there on purpose, perhaps for a tool that we do not know. A trailing comma is a slip.
    if not remaining and plain.count("/") < text.count("/"):
        return Complaint(complaint.line, "plain JSON allows no comments", "likely")
    return complaint


def _without_json_extra(token: re.Match[str]) -> str:
    return token[0] if token[0].startswith('"') else "\n" * token[0].count("\n")


def json_lines(path: str, text: str) -> Complaint | None:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and (complaint := strict_json(path, line)):
            return Complaint(number, complaint.message)
    return None


def toml(path: str, text: str) -> Complaint | None:
    complaint = _old_toml(text)
    # Python's own tools read this one with tomllib.
    if complaint and not path.endswith("pyproject.toml") and not _old_toml(_as_old_toml(text)):
        return None
    return complaint


def _old_toml(text: str) -> Complaint | None:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        message, _, place = str(error).rpartition(" (at ")
        line = re.search(r"\d+", place)
        return Complaint(int(line[0]) if line else text.rstrip().count("\n") + 1, message)
    return None


def _as_old_toml(text: str) -> str:
    """Take out what TOML 1.1 added: inline tables of several lines, two escapes, and times with no seconds."""
    depth = 0

    def rewrite(token: re.Match[str]) -> str:
        nonlocal depth
        depth += (token[0] == "{") - (token[0] == "}")
        if token[0].startswith("#") or (depth and token[0] == "\n"):
            return " "
        return re.sub(r"\\(\\|e|x[\da-fA-F]{2})", "_", token[0])

    text = re.sub(r", *}", "}", _TOML_TOKEN.sub(rewrite, text))
    return re.sub(r"(?<![:\d+-])(\d\d:\d\d)(?![:\d])", r"\1:00", text)


def any_yaml(path: str, text: str) -> Complaint | None:
    """Read events and build nothing, so that any tag passes and no alias is expanded."""
    depth, anchors = 0, set()
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise RecursionError
            if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
                line = event.start_mark.line if event.start_mark else 0
                return Complaint(line + 1, f"the alias *{event.anchor} has no anchor")
            anchors.add(getattr(event, "anchor", None))
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):
            raise RecursionError from None
        line = error.problem_mark.line if error.problem_mark else 0
        # YAML 1.2 allows more characters in an anchor's name.
        if error.context == "while scanning an anchor":
            return Complaint(line + 1, str(error.problem), "doubtful")
        return Complaint(line + 1, f"{error.problem} {error.context or ''}".strip())
    except yaml.YAMLError as error:
        return Complaint(1, str(error).partition("\n")[0], "likely")
    return None


def xml(path: str, text: str) -> Complaint | None:
    # Entities can multiply without bound.
    if "<!ENTITY" in text:
        return None
    try:
        expat.ParserCreate("utf-8").Parse(text.encode(), True)
    except expat.ExpatError as error:
        return Complaint(error.lineno, expat.ErrorString(error.code))
    return None
