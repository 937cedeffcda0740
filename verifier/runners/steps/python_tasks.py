"""Reads the tasks that PDM, Poe, taskipy and Hatch keep in pyproject.toml. They are run without those tools."""

import re
import shlex
import tomllib
from collections.abc import Sequence

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script
from verifier.runners.steps.model import Recipe

TASK_TABLES = {"pdm": "pdm.scripts", "poe": "poe.tasks", "task": "taskipy.tasks", "hatch": "hatch.envs"}

_FILE = "pyproject.toml"
_ARGUMENTS = re.compile(r"\{args(?::([^}]*))?\}")


def read_python_task(tool: str, words: Sequence[str], folder: Folder) -> Recipe | None:
    name, *arguments = words or [""]
    tasks = _table(folder, TASK_TABLES[tool])
    shared = _table(folder, tool) | _part(tasks, "_")
    prefix = ""
    if tool == "hatch":
        environment, colon, name = name.rpartition(":")
        settings = _part(tasks, "default") | _part(tasks, environment)
        tasks, shared, prefix = _part(settings, "scripts"), {"env": settings.get("env-vars")}, environment + colon
    if name not in tasks:
        return None
    task = tasks[name] if isinstance(tasks[name], dict) else {"composite": tasks[name]}
    variables = {key: str(value) for key, value in (_part(shared, "env") | _part(task, "env")).items()}
    if (shared | task).keys() & {"env_file", "envfile"} or any("{" in value for value in variables.values()):
        variables["ENV_FILE"] = UNKNOWN
    lines = task.get("composite") or task.get("sequence") or [task.get("cmd") or task.get("shell") or UNKNOWN]
    scripts = []
    for line in lines if isinstance(lines, list) else [lines]:
        text = shlex.join(map(str, line)) if isinstance(line, list) else str(line)
        text = _ARGUMENTS.sub(lambda found: shlex.join(arguments) or found[1] or "", text)
        called = text.partition(" ")[0]
        if called in tasks and called != name:
            text = f"{task_command(tool)} {prefix}{text}"
        scripts.append(Script(text, folder.path(_FILE), folder.name, variables))
    return Recipe(name, scripts, only_delegates=True)


def task_command(tool: str) -> str:
    return f"{tool} run" if tool in ("pdm", "hatch") else tool


def _table(folder: Folder, path: str) -> Json:
    try:
        table = _part(tomllib.loads(folder.text(_FILE)), "tool")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{folder.path(_FILE)}: {error}") from None
    for key in path.split("."):
        table = _part(table, key)
    return table


def _part(table: Json, key: str) -> Json:
    part = table.get(key)
    return part if isinstance(part, dict) else {}
