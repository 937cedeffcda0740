"""Lists the scripts from which checks are taken: those of CI, and those that a developer would type."""

import re

from verifier.runners.ci.github import read_workflows
from verifier.runners.ci.gitlab import read_gitlab
from verifier.runners.ci.tox_settings import find_settings_file
from verifier.runners.detection.folders import MAKEFILES, Folder
from verifier.runners.detection.model import Script
from verifier.runners.steps.python_tasks import TASK_TABLES, task_command
from verifier.runners.steps.rule_files import JUSTFILES
from verifier.runners.steps.taskfiles import TASKFILES

TEST_NAMES = ("test", "tests", "check")
CHECK_NAMES = ("lint", "typecheck", "type-check", "check-types", "mypy", "format:check", "format-check")

_TEST_SCRIPTS = ("scripts/test.sh", "scripts/test", "script/test", "test.sh", "run_tests.sh", "runtests.sh")


def ci_scripts(top: Folder) -> list[Script]:
    return [*read_workflows(top), *read_gitlab(top)]


def named_commands(folder: Folder, names: tuple[str, ...]) -> list[Script]:
    """Return a command for each name, in each of the folder's files of rules or scripts. The rule may not exist."""
    lines = []
    for program, files in (("make", MAKEFILES), ("just", JUSTFILES), ("npm run", ("package.json",))):
        if any(map(folder.has, files)):
            lines += [f"{program} {name}" for name in names]
    for program, file in (("composer", "composer.json"), ("task", TASKFILES)):
        if folder.has(file):
            lines += [f"{program} {name}" for name in names]
    for tool, table in TASK_TABLES.items():
        if folder.has("pyproject.toml", rf"^\[tool\.{table}"):
            lines += [f"{task_command(tool)} {name}" for name in names]
    return [Script(line, folder.name, folder.name) for line in lines]


def other_test_commands(folder: Folder) -> list[Script]:
    """Return the commands that may run a folder's tests if neither its CI nor a rule named `test` does."""
    lines = []
    for name in _TEST_SCRIPTS:
        if shell := re.match(r"#!.*\b((?:ba)?sh)\b", folder.text(name)):
            lines.append(f"{shell[1]} {name}")
    if has_tox(folder):
        lines += ["tox -e py", "tox"]
    if folder.has("noxfile.py"):
        lines += ["nox -s tests", "nox -s test", "nox"]
    if folder.has("Rakefile"):
        lines += ["bundle exec rake spec", "bundle exec rake test"]
    return [Script(line, folder.name, folder.name) for line in lines]


def has_tox(folder: Folder) -> bool:
    return find_settings_file(folder) is not None
