"""Holds what the expressions of a GitHub job can see, and expands its matrix."""

import math
import re
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.ci.documents import WorkLimit, as_list, as_mapping, as_scalar
from verifier.runners.ci.expressions import evaluate, spelled, truth
from verifier.runners.ci.scripts import TOP

MAX_COMBINATIONS = 1024

_EXPRESSION = re.compile(r"\$\{\{((?:(?!\$\{\{).)*?)\}\}", re.DOTALL)
_ALWAYS = {"github.workspace": TOP, "github.sha": "HEAD"}
_IN_CONDITIONS = {"github.ref_type": "branch", "steps.*.outcome": "success", "steps.*.conclusion": "success"}
_REFS = {"pull_request": f"refs/pull/{UNKNOWN}"}


@dataclass(frozen=True)
class JobContext:
    source: str
    events: list[str]
    """These are the events of the workflow that judge a change."""
    limit: WorkLimit = field(default_factory=WorkLimit)
    job: str = ""
    callers: tuple[str, ...] = ()
    names: Json = field(default_factory=dict)
    """This has the values of whole names, such as `runner.os`."""
    matrix: Json | None = None
    """This is None where the whole matrix is computed when the workflow runs."""
    inputs: Json = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    left_out_because: str | None = None

    def lookup(self, name: str) -> object:
        scope, *keys = name.replace("github.event.inputs.", "inputs.").split(".")
        if scope == "env":
            return self.env.get(".".join(keys), UNKNOWN)
        if scope == "steps":
            return self.names.get(f"steps.*.{name.rpartition('.')[2]}", UNKNOWN)
        value: Any = {"matrix": self.matrix, "inputs": self.inputs}.get(scope)
        if value is None:
            return (_ALWAYS | self.names).get(name, UNKNOWN)
        for key in keys:
            if isinstance(value, dict):
                value = value.get(key, "")
            elif value:
                return UNKNOWN
        return value

    def value(self, written: object) -> object:
        """Fill in a value's expressions. One that is only an expression keeps its type."""
        if not isinstance(written, str):
            return written
        if whole := _EXPRESSION.fullmatch(self.limit.spend_on(written).strip()):
            return evaluate(whole[1], self.lookup)
        return _EXPRESSION.sub(lambda found: self.limit.spend_on(spelled(evaluate(found[1], self.lookup))), written)

    def text(self, written: object, name: str) -> str:
        return spelled(self.value(as_scalar(written, name)))

    def texts(self, written: object, name: str) -> dict[str, str]:
        if isinstance(written, str) and "${{" in written:
            return {}
        return {key: self.text(value, key) for key, value in as_mapping(written, name).items()}

    def with_env(self, owner: Json) -> "JobContext":
        return replace(self, env=self.env | self.texts(owner.get("env"), "env"))

    def leaving_out(self, reason: str) -> "JobContext":
        return replace(self, left_out_because=self.left_out_because or reason)

    def under_condition(self, owner: Json) -> "JobContext":
        """Keep the events on which the `if` of a job or a step may hold. It is left out if there are none."""
        condition = as_scalar(owner.get("if"), "if").replace("${{", "").replace("}}", "").strip()
        if not condition:
            return self
        events = []
        for event in self.events:
            names = _IN_CONDITIONS | {"github.event_name": event}
            names["github.ref"] = _REFS.get(event, f"refs/heads/{UNKNOWN}")
            on_event = replace(self, names=self.names | names)
            if truth(evaluate(self.limit.spend_on(condition), on_event.lookup)) is not False:
                events.append(event)
        if not events:
            return self.leaving_out(f"it runs only if `{' '.join(condition.split())[:120]}`")
        return replace(self, events=events)

    def combinations(self, job: Json) -> list[Json | None]:
        """Return the values of the matrix in each run of a job."""
        strategy = job.get("strategy")
        if isinstance(strategy, str) or isinstance(matrix := as_mapping(strategy, "strategy").get("matrix"), str):
            return [None]
        axes = {key: list(map(self.value, as_list(values))) for key, values in as_mapping(matrix, "matrix").items()}
        included, excluded = axes.pop("include", []), axes.pop("exclude", [])
        count = math.prod(map(len, axes.values()))
        if count + len(included) > MAX_COMBINATIONS:
            raise ConfigError(f"a matrix has more than {MAX_COMBINATIONS:,} combinations")
        if UNKNOWN in included:
            return [None]
        self.limit.spend(count * (len(axes) + len(included) + len(excluded)))
        rows = [dict(zip(axes, values, strict=True)) for values in product(*axes.values()) if values]
        rows = [row for row in rows if not any(_covers(row, pattern) for pattern in excluded)]
        added: list[Json] = []
        for entry in included:
            extra = {key: self.value(value) for key, value in as_mapping(entry, "include").items()}
            fitting = [row for row in rows if all(row[key] == extra[key] for key in axes.keys() & extra.keys())]
            for row in fitting:
                row.update(extra)
            if not fitting:
                added.append(extra)
        return [*rows, *added] or [{}]


def _covers(value: object, pattern: object) -> bool:
    if isinstance(value, dict) and isinstance(pattern, dict):
        return all(_covers(value.get(key), part) for key, part in pattern.items())
    return value == pattern
