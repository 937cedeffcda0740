"""Reads the steps of GitHub workflows, and of the local actions and workflows that they call."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.ci.documents import as_list, as_mapping, as_texts, read_yaml
from verifier.runners.ci.expressions import spelled
from verifier.runners.ci.github_actions import action_command
from verifier.runners.ci.github_context import JobContext
from verifier.runners.ci.scripts import TOP, placed, unreadable, variants
from verifier.runners.detection.folders import Folder, ProjectFiles
from verifier.runners.detection.model import Script

_Place = tuple[int, ...]
"""This is the number of a job, and of each step or job on the way down to a script."""
_Found = Iterator[tuple[_Place, Script]]

_EXPORT = re.compile(r"""^([ \t]*)echo +(["']?)(\w+)=(.*)\2 {0,9}>> *"?\$\{?GITHUB_ENV\}?"? *$""", re.MULTILINE)
_FAILURE_IS_ALLOWED = "it is allowed to fail"


def read_workflows(top: Folder) -> list[Script]:
    paths = sorted(top.glob(".github/workflows/*.yml") + top.glob(".github/workflows/*.yaml"))
    top.project.load(paths)
    reader = _WorkflowReader(top.project)
    found = {path: reader.scripts(path) for path in paths}
    for path in reader.not_on_changes & reader.called.keys():
        del found[path]  # Its callers list its steps.
    return list(chain.from_iterable(found.values()))


class _WorkflowReader:
    def __init__(self, project: ProjectFiles) -> None:
        self._project = project
        self.called: dict[str, Json | ConfigError] = {}
        self.not_on_changes: set[str] = set()

    def scripts(self, path: str) -> list[Script]:
        steps: dict[_Place, list[Script]] = {}
        try:
            workflow = read_yaml(self._project, path)
            context = JobContext(path, _judging_events(workflow), job=path, callers=(path,))
            if not context.events:
                self.not_on_changes.add(path)
                context = context.leaving_out("the workflow does not run on pull requests or pushes")
            for place, script in self._workflow(workflow, context, ()):
                context.limit.spend(len(script.env) // 10)
                steps.setdefault(place, []).append(placed(script))
        except (ConfigError, RecursionError) as error:
            return [unreadable(path, error)]
        return [script for place in sorted(steps) for script in variants(steps[place])]

    def _workflow(self, workflow: Json, context: JobContext, place: _Place) -> _Found:
        triggers = _triggers(workflow)
        defaults = _input_defaults(triggers.get("workflow_dispatch", {}) | triggers.get("workflow_call", {}), context)
        context = replace(context, inputs=defaults | context.inputs).with_env(workflow)
        for number, (name, written) in enumerate(as_mapping(workflow.get("jobs"), "jobs").items()):
            job = as_mapping(written, name)
            for row in context.combinations(job):
                inner = _job_context(job, replace(context, job=f"{context.job}:{name}", matrix=row))
                if "uses" in job:
                    yield from self._call(job, inner, (*place, number), {})
                else:
                    yield from self._steps(job, inner, (*place, number), _defaults(workflow) | _defaults(job), {})

    def _steps(self, owner: Json, job: JobContext, place: _Place, defaults: Json, exported: dict[str, str]) -> _Found:
        steps = [as_mapping(step, "steps") for step in as_list(owner.get("steps"))]
        for number, step in enumerate(steps):
            job.limit.spend(1 + len(exported) // 10)
            context = replace(job, env=job.env | exported).with_env(step).under_condition(step)
            if context.value(step.get("continue-on-error")) is True and not _fails_later(step, steps, context):
                context = context.leaving_out(_FAILURE_IS_ALLOWED)
            if "uses" in step:
                yield from self._call(step, context, (*place, number), exported)
                settings: Json = context.texts(step.get("with"), "with")
                text = action_command(context.text(step["uses"], "uses"), settings)
            else:
                settings = defaults | step
                text = context.text(step.get("run"), "run")
            if not text.strip():
                continue
            shell = context.text(settings.get("shell"), "shell").partition(" ")[0]
            if posixpath.basename(shell) not in ("", "sh", "bash"):
                context = context.leaving_out("its shell is not sh or bash")
            folder = context.text(settings.get("working-directory"), "working-directory")
            script = Script(text, context.source, folder, context.env, context.job, context.left_out_because)
            yield (*place, number), script
            if context.left_out_because in (job.left_out_because, _FAILURE_IS_ALLOWED):
                exported.update(_exports(text))

    def _call(self, caller: Json, context: JobContext, place: _Place, exported: dict[str, str]) -> _Found:
        """Follow a job's or a step's `uses`, if it names a workflow or an action of this project."""
        uses = context.text(caller["uses"], "uses")
        if not uses.startswith("./"):
            return
        path = posixpath.normpath(uses)
        is_workflow = path.endswith((".yml", ".yaml"))
        if not is_workflow:
            path = posixpath.normpath(f"{uses}/action.yaml")
            if path not in self._project.entries:
                path = path.removesuffix("yaml") + "yml"
        called = self._read_once(path)
        if path in context.callers:
            called = ConfigError(f"{path} calls itself")
        if isinstance(called, ConfigError):
            yield place, unreadable(context.source, called)
            return
        given = {name: context.value(value) for name, value in as_mapping(caller.get("with"), "with").items()}
        context = replace(context, source=path, callers=(*context.callers, path))
        if is_workflow:
            yield from self._workflow(called, replace(context, inputs=given, env={}), place)
            return
        inputs = {name: spelled(value) for name, value in (_input_defaults(called, context) | given).items()}
        names = context.names | {"github.action_path": posixpath.normpath(f"{TOP}/{uses}")}
        context = replace(context, inputs=inputs, names=names)
        yield from self._steps(as_mapping(called.get("runs"), "runs"), context, place, {}, exported)

    def _read_once(self, path: str) -> Json | ConfigError:
        if path not in self.called:
            try:
                self.called[path] = read_yaml(self._project, path)
            except ConfigError as error:
                self.called[path] = error
        return self.called[path]


def _triggers(workflow: Json) -> dict[str, Json]:
    written = workflow.get("on")
    if isinstance(written, dict):
        return {event: as_mapping(filters, event) for event, filters in written.items() if event != "schedule"}
    return {event: {} for event in as_texts(written, "on")}


def _judging_events(workflow: Json) -> list[str]:
    events = []
    for event, filters in _triggers(workflow).items():
        if event in ("pull_request", "pull_request_target"):
            judges = bool({"opened", "synchronize"} & set(as_texts(filters.get("types", "opened"), "types")))
        elif event == "push":
            is_for_tags = filters.keys() & {"tags", "tags-ignore"}
            is_for_branches = filters.get("branches") or filters.get("branches-ignore") or not is_for_tags
            judges = bool(is_for_branches) and "**" not in as_list(filters.get("branches-ignore"))
        else:
            judges = event == "merge_group"
        if judges:
            events.append(event)
    return events


def _input_defaults(owner: Json, context: JobContext) -> Json:
    inputs = as_mapping(owner.get("inputs"), "inputs")
    return {name: context.value(as_mapping(details, name).get("default", "")) for name, details in inputs.items()}


def _defaults(owner: Json) -> Json:
    return as_mapping(as_mapping(owner.get("defaults"), "defaults").get("run"), "defaults.run")


def _job_context(job: Json, context: JobContext) -> JobContext:
    machine = " ".join(str(context.value(label)) for label in as_list(job.get("runs-on"))).lower()
    system = "Linux"
    if "windows" in machine:
        system, context = "Windows", context.leaving_out("it runs only on Windows")
    elif "macos" in machine:
        system = "macOS"
    if job.get("environment"):
        context = context.leaving_out("the job deploys to an environment")
    if context.value(job.get("continue-on-error")) is True:
        context = context.leaving_out(_FAILURE_IS_ALLOWED)
    return replace(context, names={"runner.os": system}).with_env(job).under_condition(job)


def _fails_later(step: Json, steps: list[Json], context: JobContext) -> bool:
    """Tell whether another step fails the job when this one has failed, so that its failure is only put off."""
    context.limit.spend(len(steps) // 10)
    outcome = f"steps.{step.get('id')}.outcome"
    return any(outcome in str(other.get("if")) and "exit 1" in str(other.get("run")) for other in steps)


def _exports(text: str) -> Iterator[tuple[str, str]]:
    """Yield the variables that a step sets for later steps. An indented line may be under a condition."""
    for indent, _, name, value in _EXPORT.findall(text):
        value = re.sub(r"\$GITHUB_WORKSPACE\b|\$\{GITHUB_WORKSPACE\}", TOP, value)
        is_plain = not indent and not set(value) & set("$`\\\"'")
        yield name, value.strip() if is_plain else UNKNOWN
