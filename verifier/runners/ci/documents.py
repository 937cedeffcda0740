"""Loads the files that define a project's automation, and checks their size and shape.

What cannot be read raises ConfigError, which each reader turns into a script that is left out.
"""

import json
import re
from typing import Any

import yaml

from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.detection.folders import ProjectFiles

MAX_CHARACTERS = 500_000
MAX_STEPS = 200_000
_TAG = "tag:yaml.org,2002:"


class WorkLimit:
    """Limits the work on one file, since aliases, loops and substitutions can make a small one endless."""

    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise ConfigError("it expands to too much")

    def spend_on(self, text: str) -> str:
        self.spend(1 + len(text) // 100)
        return text


class YamlReference(tuple[Any, ...]):
    """Holds the keys that GitLab's `!reference` names."""


class _WorkflowLoader(yaml.SafeLoader):
    """Keeps `on`, `no`, `3.10` and dates as the text that was written."""

    yaml_implicit_resolvers: Json = {}
    yaml_constructors = {
        tag: construct
        for tag, construct in yaml.SafeLoader.yaml_constructors.items()
        if tag in (None, f"{_TAG}str", f"{_TAG}seq", f"{_TAG}map", f"{_TAG}null")
    }

    def construct_flag(self, node: Any) -> bool:
        return self.construct_scalar(node).lower() == "true"

    def construct_reference(self, node: Any) -> YamlReference:
        return YamlReference(self.construct_sequence(node, deep=True))


for _name, _pattern in {"merge": "<<", "null": "~|null|", "bool": "(?i:true|false)"}.items():
    _WorkflowLoader.add_implicit_resolver(_TAG + _name, re.compile(rf"({_pattern})\Z"), None)
_WorkflowLoader.add_constructor(f"{_TAG}bool", _WorkflowLoader.construct_flag)
_WorkflowLoader.add_constructor("!reference", _WorkflowLoader.construct_reference)


def read_text(project: ProjectFiles, path: str) -> str:
    if path not in project.entries:
        raise ConfigError(f"{path} is not in the project")
    text = project.text(path)
    if len(text) > MAX_CHARACTERS:
        raise ConfigError(f"{path} has more than {MAX_CHARACTERS:,} characters")
    return text


def read_yaml(project: ProjectFiles, path: str) -> Json:
    """Return the mapping in a file's last document."""
    text = read_text(project, path)
    try:
        return as_mapping(json.loads(text), path)  # PyYAML refuses JSON that is indented with tabs.
    except (ValueError, RecursionError):
        pass
    try:
        documents = list(yaml.compose_all(text, _WorkflowLoader))
        if not documents:
            return {}
        _refuse_endless_aliases(documents[-1])
        return as_mapping(_WorkflowLoader("").construct_document(documents[-1]), path)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise ConfigError(f"{path} is not valid YAML: {error}") from None


def _refuse_endless_aliases(document: yaml.Node) -> None:
    limit, waiting = WorkLimit(), [document]
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            limit.spend_on(node.value)
            continue
        limit.spend(len(node.value))
        if isinstance(node, yaml.MappingNode):
            waiting.extend(part for pair in node.value for part in pair)
        else:
            waiting.extend(node.value)


def as_mapping(value: object, name: str) -> Json:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise ConfigError(f"`{name}` is not a mapping")
    return {as_scalar(key, name): item for key, item in value.items()}


def as_list(value: object) -> list[Any]:
    """Return a list as it is, and any other value as a list of one."""
    if value is None:
        return []
    if isinstance(value, list):
        return value
    return [value]


def as_scalar(value: object, name: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        raise ConfigError(f"`{name}` is not text")
    return str(value)


def as_texts(value: object, name: str) -> list[str]:
    return [as_scalar(item, name) for item in as_list(value)]
