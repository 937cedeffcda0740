"""Reads the tasks of a Taskfile. They are run without Task, which may answer from its cache."""

import re
import shlex
from collections.abc import Sequence

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.runners.ci.documents import as_list, as_mapping, read_yaml
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script
from verifier.runners.steps.model import Recipe

TASKFILES = "[Tt]askfile.y*ml"


def read_taskfile(arguments: Sequence[str], folder: Folder) -> Recipe | None:
    file, name = folder.path(folder.glob(TASKFILES)[0]), "".join(arguments[:1])
    try:
        document = read_yaml(folder.project, file)
        task = as_mapping(document.get("tasks"), "tasks").get(name)
        if not isinstance(task, dict):
            task = {"cmds": task}
        env = as_mapping(document.get("env"), "env") | as_mapping(task.get("env"), "env")
    except (ConfigError, RecursionError) as error:
        raise ConfigError(f"{file}: {error}") from None
    variables = {str(variable): _text(value) for variable, value in env.items()}
    if "dotenv" in document or "dotenv" in task:
        variables["DOTENV"] = UNKNOWN
    calls = [{"task": call} if isinstance(call, str) else call for call in as_list(task.get("deps"))]
    lines = map(_line, [*calls, *as_list(task.get("cmds") or task.get("cmd"))])
    scripts = [Script(line, file, folder.path(_text(task.get("dir", "."))), variables) for line in lines]
    return Recipe(name, scripts, only_delegates=True) if scripts else None


def _line(command: object) -> str:
    match command:
        case {"task": str(name)}:
            return shlex.join(["task", name])
        case {"cmd": line}:
            return _text(line)
    return _text(command)


def _text(value: object) -> str:
    if isinstance(value, dict | list):
        return UNKNOWN
    return re.sub(r"\{\{.*?\}\}", lambda found: "" if "CLI_ARGS" in found[0] else UNKNOWN, str(value))
