"""Reads the usual tasks of a Rakefile. It is a program, so any other task may do anything."""

import re
from collections.abc import Sequence

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script
from verifier.runners.steps.model import Recipe

_DEFAULT_TASKS = re.compile(r"^task[ (]+:?default\W+?(?:%[iw])?([\w\s,:'\"\[(]+?)[\])]*$", re.MULTILINE)
# Each class that defines a task has the task's usual name, and the program that it starts.
_TASK_CLASSES = {
    "RSpec::Core::RakeTask": ("spec", "rspec"),
    "RuboCop::RakeTask": ("rubocop", "bundle exec rubocop"),
    "TestTask": ("test", UNKNOWN),
}


def read_rake(arguments: Sequence[str], folder: Folder) -> Recipe | None:
    text, file = folder.text("Rakefile"), folder.path("Rakefile")
    if len(arguments) != 1:
        default = _DEFAULT_TASKS.search(text)
        tasks = list(arguments) or re.findall(r"\w+", default[1] if default else "")
        lines = [Script(f"bundle exec rake {task}", file, folder.name) for task in tasks if task.isidentifier()]
        return Recipe("rake", lines, only_delegates=True) if lines else None
    for task_class, (usual_name, program) in _TASK_CLASSES.items():
        names = re.findall(rf"""{task_class}\.(?:new|create)\b[( ]*(?:[:'"](\w+))?""", text)
        if arguments[0] in (name or usual_name for name in names):
            return Recipe(arguments[0], [Script(program, file, folder.name)], (f"{file}#{arguments[0]}",))
    return None
