"""Finds the builds that must run before a package's script, in the order that the project gives them."""

import shlex
from contextlib import suppress

from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.choosing.purposes import known_variables, purposes_of
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram, Script
from verifier.runners.steps.expansion import Expansion
from verifier.runners.steps.model import Step
from verifier.runners.steps.packages import PACKAGE, members_of
from verifier.store.user_files import as_commented_object

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies")
_ENTRY_POINTS = ("main", "module", "types", "exports")


class BuildOrder:
    def __init__(self, expansion: Expansion) -> None:
        self._expansion = expansion

    def before(self, folder: Folder, task: str, earlier: tuple[Step, ...]) -> tuple[DetectedProgram, ...]:
        """Return what must run before a task. `earlier` has the steps that the project's own script puts first."""
        steps: list[Step] = []
        seen = {(folder, task)}
        for step in earlier:
            for part in _undelegated(step):
                if part.definition is None or (part.folder, part.name) not in seen:
                    seen.add((part.folder, part.name))
                    steps += [*self._needed(part.folder, part.name, seen), part]
        steps += self._needed(folder, task, seen)
        return tuple(map(_as_program, steps))

    def _needed(self, folder: Folder, task: str, seen: set[tuple[Folder, str]]) -> list[Step]:
        steps = []
        for needed in _dependencies(folder, task):
            if needed not in seen:
                seen.add(needed)
                steps += [*self._needed(*needed, seen), *self._build(*needed)]
        return steps

    def _build(self, package: Folder, task: str) -> list[Step]:
        if task not in package.package_section("scripts"):
            return []
        [step] = self._expansion.steps(Script(shlex.join(["npm", "run", task]), package.path(PACKAGE), package.name))
        purposes = purposes_of(step)
        return [step] if purposes & {"build", "unknown"} and not purposes & {"forbidden", "tests"} else []


def _undelegated(step: Step) -> list[Step]:
    """Return the members' own scripts in place of a task runner, which may answer from its cache."""
    only_leads_on = all(inner.definition and inner.definition.only_delegates for inner in step.inner)
    if step.definition and step.inner and (step.definition.only_delegates or only_leads_on):
        return [part for inner in step.inner for part in _undelegated(inner)]
    return [step]


def _as_program(step: Step) -> DetectedProgram:
    variables = [f"{name}={value}" for name, value in known_variables(step).items()]
    launcher = ["env", *variables] if variables else []
    return DetectedProgram(step.name, [*launcher, *step.command], step.folder.name)


def _dependencies(package: Folder, task: str) -> list[tuple[Folder, str]]:
    """Return (package, task) for each task that this one directly needs."""
    if not package.has(PACKAGE):
        return []
    members = {str(member.package.get("name")): member for member in members_of(package)}
    used = [members[name] for key in _DEPENDENCIES for name in package.package_section(key) if name in members]
    # Whatever the settings say, a package that is imported from its build is stale until it is built.
    found = [(member, "build") for member in used if _is_imported_from_a_build(member)]
    for entry in _depends_on(package, task):
        name, _, needed = entry.rpartition("#")
        if entry.startswith("^"):
            found += [(member, entry[1:]) for member in used]
        elif not name or name in members:
            found.append((members.get(name, package), needed))
    return found


def _depends_on(package: Folder, task: str) -> list[str]:
    """Return a task's `dependsOn` in the nearest settings of Turborepo or Nx."""
    for folder in package.and_parents:
        turbo = _settings(folder, "turbo.json") or _settings(folder, "turbo.jsonc")
        tables = (
            turbo.get("tasks") or turbo.get("pipeline"),
            (folder.package_section("nx") or _settings(folder, "project.json")).get("targets"),
            _settings(folder, "nx.json").get("targetDefaults"),
        )
        for table in (table for table in tables if isinstance(table, dict)):
            match table.get(f"{package.package.get('name')}#{task}") or table.get(task):
                case {"dependsOn": list(entries)}:
                    return list(filter(None, map(_as_text, entries)))
    return []


def _as_text(entry: object) -> str:
    match entry:
        case {"target": str(task), "dependencies": True} | {"target": str(task), "projects": "dependencies"}:
            return f"^{task}"
        case {"target": str(task)} | str(task):
            return task
    return ""


def _settings(folder: Folder, name: str) -> Json:
    with suppress(ConfigError):
        return as_commented_object(folder.text(name).encode(), name)
    return {}


def _is_imported_from_a_build(package: Folder) -> bool:
    waiting = [package.package.get(key) for key in _ENTRY_POINTS]
    while waiting:
        entry = waiting.pop()
        if isinstance(entry, dict):
            waiting += entry.values()
        elif isinstance(entry, str) and not package.holds(entry.partition("*")[0]):
            return True
    return False
