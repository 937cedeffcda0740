"""Reads each job of .gitlab-ci.yml as one script, since its lines share a shell."""

import posixpath
import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.ci.documents import WorkLimit, YamlReference, as_list, as_mapping, as_scalar, as_texts, read_yaml
from verifier.runners.ci.gitlab_rules import why_not_on_changes
from verifier.runners.ci.scripts import TOP, placed, unreadable, variants
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script

_FILE = ".gitlab-ci.yml"
_NOT_JOBS = {"default", "include", "stages", "variables", "workflow", "image", "services", "cache", "spec"}
_NOT_JOBS |= {"before_script", "after_script"}
_STAGES = ["build", "test", "deploy"]
_DEPLOYS = re.compile(r"(?<![a-z])(?<!pre[-_])(deploy|releas|publish)", re.IGNORECASE)
_VARIABLE = re.compile(r"\$(\w+|\{\w+\}|\$)")
_INPUT = re.compile(r"\$\[\[[^$]*?\]\]")


class _DefinedElsewhere(ConfigError):
    """A job builds on a template that may be in another repository."""


def read_gitlab(top: Folder) -> list[Script]:
    if not top.holds(_FILE):
        return []
    try:
        return _Pipeline(top).scripts()
    except (ConfigError, RecursionError) as error:
        return [unreadable(_FILE, error)]


class _Pipeline:
    def __init__(self, top: Folder) -> None:
        self._top, self._limit = top, WorkLimit()
        self._settings: Json = {}
        self._sources: dict[str, str] = {}
        self._included: set[str] = set()
        self._unread: list[Script] = []
        self._include(_FILE, ())

    def scripts(self) -> list[Script]:
        stages = [".pre", *as_texts(self._resolved(self._settings.get("stages", _STAGES)), "stages")]
        by_stage: dict[str, list[Script]] = {stage: [] for stage in stages}
        for name in self._settings:
            if name.startswith(".") or name in _NOT_JOBS:
                continue
            try:
                job = self._resolved(self._extended(name, ()))
            except _DefinedElsewhere as error:
                self._unread.append(unreadable(self._sources[name], error))
                continue
            stage = as_scalar(job.get("stage", "test"), "stage")
            by_stage.setdefault(stage, []).extend(variants(self._job_scripts(name, job, stage)))
        return [script for scripts in by_stage.values() for script in scripts] + self._unread

    def _include(self, path: str, callers: tuple[str, ...]) -> None:
        if path in callers:
            raise ConfigError(f"{path} includes itself")
        if path in self._included:
            return
        self._included.add(path)
        settings = read_yaml(self._top.project, path)
        for entry in as_list(settings.get("include")):
            local = as_scalar(entry.get("local") if isinstance(entry, dict) else entry, "include")
            if not local or "://" in local or "$" in local:
                self._unread.append(unreadable(path, ConfigError("it includes a file from outside the project")))
            elif "*" in local:
                for other in self._top.glob(local.replace("**.", "**/*.").lstrip("/")):
                    self._include(other, ())
            else:
                self._include(posixpath.normpath(local.lstrip("/")), (*callers, path))
        self._settings = self._merged(self._settings, settings)
        self._sources |= dict.fromkeys(settings, path)

    def _merged(self, base: Json, over: Json) -> Json:
        self._limit.spend(1 + (len(base) + len(over)) // 10)
        merged = base | over
        for key in base.keys() & over.keys():
            if isinstance(base[key], dict) and isinstance(over[key], dict):
                merged[key] = self._merged(base[key], over[key])
        return merged

    def _extended(self, name: str, heirs: tuple[str, ...]) -> Json:
        if name in heirs:
            raise ConfigError(f"`{name}` extends itself")
        if name not in self._settings:
            raise _DefinedElsewhere(f"`{name}` is not defined in the project")
        own = as_mapping(self._settings[name], name)
        inherited: Json = {}
        for parent in as_texts(own.get("extends"), "extends"):
            inherited = self._merged(inherited, self._extended(parent, (*heirs, name)))
        return self._merged(inherited, own)

    def _resolved(self, value: Any) -> Any:
        """Follow references, and flatten the lists that they and anchors nest."""
        self._limit.spend()
        if isinstance(value, YamlReference):
            keys = as_texts(list(value), "!reference") or [""]
            target = self._settings
            if isinstance(target.get(keys[0]), dict):
                target = {keys[0]: self._extended(keys[0], ())}
            for key in keys:
                if key not in as_mapping(target, "!reference"):
                    raise _DefinedElsewhere(f"`{'.'.join(keys)}` is not defined in the project")
                target = target[key]
            return self._resolved(target)
        if isinstance(value, dict):
            return {key: self._resolved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [item for nested in value for item in as_list(self._resolved(nested))]
        if isinstance(value, str):
            return _INPUT.sub(UNKNOWN, self._limit.spend_on(value))
        return value

    def _shared(self, key: str) -> Json:
        return as_mapping(self._resolved(self._settings.get(key)), key)

    def _job_scripts(self, name: str, job: Json, stage: str) -> Iterator[Script]:
        if not job.get("script"):
            return
        inherit = as_mapping(job.get("inherit"), "inherit")
        defaults = {"before_script": self._resolved(self._settings.get("before_script"))} | self._shared("default")
        job = _inherited(defaults, inherit.get("default")) | job
        text = "\n".join(as_texts(job.get("before_script"), "before_script") + as_texts(job["script"], "script"))
        written = _inherited(self._shared("variables"), inherit.get("variables"))
        written |= as_mapping(job.get("variables"), "variables")
        for row in _combinations(job.get("parallel")):
            self._limit.spend_on(text)
            env = {key: self._variable(key, written | row, ()) for key in written | row}
            reason = _why_it_decides_nothing(job, name, stage) or why_not_on_changes(job, self._shared("workflow"), env)
            yield placed(Script(_with_top(text), self._sources[name], ".", env, f"{_FILE}:{name}", reason))

    def _variable(self, name: str, written: Json, users: tuple[str, ...]) -> str:
        if name not in written or name in users:
            return {"CI_PROJECT_DIR": TOP, "CI_COMMIT_SHA": "HEAD", "$": "$"}.get(name, UNKNOWN)
        details = written[name] if isinstance(written[name], dict) else {"value": written[name]}
        value = as_scalar(details.get("value"), name)
        if details.get("expand") is not False:
            value = _VARIABLE.sub(lambda found: self._variable(found[1].strip("{}"), written, (*users, name)), value)
        return self._limit.spend_on(value)


def _inherited(values: Json, wanted: object) -> Json:
    if wanted is None or wanted is True:
        return values
    return {key: values[key] for key in as_texts(wanted, "inherit") if key in values}


def _combinations(parallel: object) -> Iterator[Json]:
    if not isinstance(parallel, dict):
        yield {}
        return
    for entry in as_list(parallel.get("matrix")):
        axes = as_mapping(entry, "matrix")
        for values in product(*map(as_list, axes.values())):
            yield dict(zip(axes, values, strict=True))


def _with_top(text: str) -> str:
    """Fill in the project's folder as far as the first `cd`, after which a relative path would lead elsewhere."""
    first_cd = re.search(r"\b(cd|pushd) [^\n;&]*", text)
    end = first_cd.end() if first_cd else len(text)
    return re.sub(r"\$CI_PROJECT_DIR\b|\$\{CI_PROJECT_DIR\}", TOP, text[:end]) + text[end:]


def _why_it_decides_nothing(job: Json, name: str, stage: str) -> str | None:
    if job.get("environment"):
        return "the job deploys to an environment"
    if _DEPLOYS.search(stage) or name == "pages":
        return "the job is part of a deployment or a release"
    if "windows" in str(job.get("tags")).lower():
        return "it runs only on Windows"
    return None
