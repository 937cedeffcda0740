"""Turns shell text into steps, and follows each step that is a rule or a script of the project."""

import posixpath
import re
import shlex
from dataclasses import replace
from itertools import dropwhile

from verifier.analysis.shell.model import UNKNOWN, Command, Unreadable
from verifier.analysis.shell.parsing import parse
from verifier.analysis.shell.wrappers import REMOTE, SHELLS, shell_arguments
from verifier.runners.ci.nox import read_nox
from verifier.runners.ci.tox import read_tox
from verifier.runners.detection.folders import Folder, ProjectFiles
from verifier.runners.detection.model import Script
from verifier.runners.steps.just import read_just
from verifier.runners.steps.make import read_make
from verifier.runners.steps.model import Recipe, Step
from verifier.runners.steps.packages import read_composer, read_manager, read_task_runner
from verifier.runners.steps.python_tasks import TASK_TABLES, read_python_task
from verifier.runners.steps.rake import read_rake
from verifier.runners.steps.taskfiles import TASKFILES, read_taskfile

MAX_NESTING = 10
MAX_STEPS = 20_000
"""Past either limit a step is not followed, and so counts as one that may do anything."""

_DEFAULT_VALUE = re.compile(r"\$\{([\w@*]+):?[-=]([^${}]*)\}")
_ALL_ARGUMENTS = re.compile(r'"\$[@*]"|"\$\{[@*]\}"|\$[@*]|\$\{[@*]\}')
_OWN_FOLDER = re.compile(r"""(?:\$\(|`)dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?[)`]""")
# Scripts put the folder of an environment's programs before a name, as in `${PREFIX}pytest`.
_PROGRAM_PREFIX = re.compile(r"^([ \t]*)\$\{\w+\}(?=[a-z]+\b(?![=/]))", re.MULTILINE)
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_UNKNOWN_REPORT = re.compile(rf"--[\w-]*(report|junit|html|xml|output|shard)[\w-]*=.*{UNKNOWN}")
_IS_SHELL = re.compile(r"#!.*\b(ba|z|da)?sh\b")
_ONLY_SET_STATE = {"", "export", "local", "declare", "readonly", "cd", "pushd", "popd", "set", "unset", "shift"}
# What these add is lost if a program is looked up and started without them.
_KEPT_LAUNCHERS = {"bundle", "xvfb-run", "pipenv", "direnv", "sudo"}
_TASK_RUNNERS = {"turbo", "nx", "lerna", "run-s", "run-p", "npm-run-all", "npm-run-all2"}
# These say where programs are, or how they print.
_OF_THE_MACHINE = re.compile(
    r"PATH|HOME|SHELL|TERM|COLUMNS|VIRTUAL_ENV|MAKEFLAGS|CC|CXX|PREFIX|\w*COLORS?|CLICOLOR\w*"
    r"|(UV|PIP|BUNDLE|GEM|TURBO|NX|GITHUB|GH)_\w+"
)


class Expansion:
    def __init__(self, project: ProjectFiles) -> None:
        self._project = project
        self._count = 0

    def steps(self, script: Script, env: dict[str, str] | None = None, callers: tuple[str, ...] = ()) -> list[Step]:
        """Return the commands of a script. `env` has the variables of the scripts that lead to it."""
        folder = self._project.folder(script.folder)
        env = _without_the_machine((env or {}) | script.env)
        text = _with_values(script.text, env | script.env)
        try:
            commands = parse(text)
        except Unreadable:
            commands = [Command([UNKNOWN])]
        steps: list[Step] = []
        launchers: list[Command] = []
        exported = set(env)
        task_words = None
        for command, following in zip(commands, [*commands[1:], None], strict=False):
            assigned = dict(word.split("=", 1) for word in command.assignments)
            if command.program in _ONLY_SET_STATE and command.words != [UNKNOWN]:
                if command.program == "export" or re.search(r"^\s*set -\w*a", text, re.MULTILINE):
                    exported.update(assigned, command.arguments)
                env = env | _without_the_machine({name: assigned[name] for name in assigned if name in exported})
            elif command.program in ("source", "."):
                env = env | self._sourced(command, folder)
            elif command.wraps and _is_a_task(command, folder):
                steps.append(self._followed(self._step(command, launchers, folder, env, text), callers))
                launchers, task_words = [], following
            elif command is task_words:
                continue
            elif command.wraps and command.program not in REMOTE:
                launchers.append(command)
            else:
                step = self._step(command, launchers, folder, env, text)
                is_ignored = following is not None and following.words in (["true"], [":"]) and "||" in text
                steps.append(self._followed(replace(step, is_ignored=is_ignored), callers))
                launchers = []
        return steps

    def _step(
        self, command: Command, launchers: list[Command], start: Folder | None, env: dict[str, str], text: str
    ) -> Step:
        kept: list[str] = []
        for launcher, launched in zip(launchers, [*launchers[1:], command], strict=False):
            if launcher.program in _KEPT_LAUNCHERS or any(word.startswith("--env-file") for word in launcher.words):
                kept += launcher.words[: -len(launched.words)]
        for setter in (*launchers, command):
            env = env | _without_the_machine(dict(word.split("=", 1) for word in setter.assignments))
        folder = start and self._project.folder(start.path(command.folder))
        words = tuple(word for word in command.words if not _UNKNOWN_REPORT.match(word))
        globs = frozenset(word for word in words if "*" in word and re.search(rf"\s{re.escape(word)}", text))
        is_elsewhere = command.remote or folder is None
        return Step(words, folder or self._project.top, env, tuple(kept), is_elsewhere, globs=globs)

    def _sourced(self, command: Command, folder: Folder | None) -> dict[str, str]:
        """Return the variables that a sourced file sets."""
        file = "".join(command.arguments[:1])
        if file.endswith("/activate"):
            return {}
        if folder is None or not folder.holds(posixpath.join(command.folder, file)):
            return {"SOURCED": UNKNOWN}
        try:
            commands = parse(_with_values(folder.text(posixpath.join(command.folder, file)), {}))
        except Unreadable:
            return {"SOURCED": UNKNOWN}
        return _without_the_machine(dict(word.split("=", 1) for found in commands for word in found.assignments))

    def _followed(self, step: Step, callers: tuple[str, ...]) -> Step:
        self._count += 1
        call = f"{step.folder.name}: {step.words}"
        if step.is_elsewhere or call in callers or len(callers) > MAX_NESTING or self._count > MAX_STEPS:
            return step
        found = _definition(step)
        if found is None:
            return step
        if isinstance(found, Step):
            return self._followed(found, (*callers, call))
        inner = [
            found_step for script in found.scripts for found_step in self.steps(script, step.env, (*callers, call))
        ]
        if found.command and found.home:
            step = replace(step, words=found.command, folder=found.home)
        return replace(step, definition=found, inner=tuple(inner))


def _is_a_task(command: Command, folder: Folder | None) -> bool:
    """Tell whether what follows `pdm run` or `hatch run` is a task of the project, and not a program."""
    if folder is None or command.program not in TASK_TABLES:
        return False
    return read_python_task(command.program, command.arguments[1:], folder) is not None


def _definition(step: Step) -> Recipe | Step | None:
    """Return what a step stands for, or the same step without a launcher. A program stands for nothing."""
    program, arguments, folder = step.name, step.words[1:], step.folder
    if arguments[:1] == ("-m",) and (program == UNKNOWN or arguments[1:2] in (("tox",), ("nox",))):
        return replace(step, words=("python", *arguments) if program == UNKNOWN else arguments[1:])
    if program == UNKNOWN and arguments and not arguments[0].startswith("-"):
        return replace(step, words=arguments, launcher=(*step.launcher, UNKNOWN))
    if program in ("cross-env", "cross-env-shell") or (program == "node" and arguments[:1] == ("--run",)):
        return _without_launcher(step)
    if program in ("npm", "pnpm", "yarn", "bun"):
        found = read_manager(program, arguments, folder)
        return replace(step, words=tuple(found)) if isinstance(found, list) else found
    if program in _TASK_RUNNERS:
        return read_task_runner(program, arguments, folder)
    if program in ("make", "gmake"):
        return read_make(arguments, folder, step.env)
    if program == "just":
        return read_just(arguments, folder, step.env)
    if program == "composer":
        return read_composer(arguments, folder)
    if program == "rake":
        return read_rake(arguments, folder)
    if program == "task" and folder.has(TASKFILES):
        return read_taskfile(arguments, folder)
    if program in TASK_TABLES:
        return read_python_task(program, list(dropwhile("run".__eq__, arguments)), folder)
    if program in ("tox", "nox"):
        read = read_tox if program == "tox" else read_nox
        scripts = [script for script in read(folder, list(arguments), step.env) or () if not script.left_out_because]
        return Recipe(program, scripts, only_delegates=True) if scripts else None
    return _shell_script(step)


def _without_launcher(step: Step) -> Step | None:
    if step.name == "node":
        return replace(step, words=("npm", "run", *step.words[2:]))
    words, variables = list(step.words[1:]), {}
    while words and "=" in words[0]:
        name, _, variables[name] = words.pop(0).partition("=")
    return replace(step, words=tuple(words), env=step.env | variables) if words else None


def _shell_script(step: Step) -> Recipe | None:
    words = list(step.words)
    if step.name in SHELLS:
        words = shell_arguments(Command(words)).operands
    elif "/" not in words[0]:
        return None
    if not words or step.folder.path(words[0]) not in step.folder.project.entries:
        return None
    file, *arguments = words
    text = step.folder.text(file)
    if step.name not in SHELLS and not file.endswith(".sh") and not _IS_SHELL.match(text):
        return None
    text = _OWN_FOLDER.sub(lambda _: posixpath.dirname(file) or ".", text)
    text = _PROGRAM_PREFIX.sub(r"\1", text)
    text = _ALL_ARGUMENTS.sub(lambda _: shlex.join(arguments), text)
    text = _with_values(text, {str(number): word for number, word in enumerate(arguments, 1)})
    path = step.folder.path(file)
    return Recipe(posixpath.basename(file), [Script(text, path, step.folder.name)], (path,))


def _with_values(text: str, variables: dict[str, str]) -> str:
    """Fill in the variables that are known, and the defaults of those that are not."""

    def value(found: re.Match[str]) -> str:
        known = variables.get(found[1] or found[2], "$")
        is_plain = not re.search(r"""[$`"'\\;&|<>()\n]""", known)
        return known if is_plain and f"{found[1] or found[2]}=" not in text else found[0]

    text = _DEFAULT_VALUE.sub(lambda found: f"${{{found[1]}}}" if found[1] in variables else found[2], text)
    return _VARIABLE.sub(value, text)


def _without_the_machine(variables: dict[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in variables.items() if not _OF_THE_MACHINE.fullmatch(name)}
    # A search path that is extended works without its old value.
    for name in kept:
        if name.endswith("PATH"):
            kept[name] = ":".join(part for part in kept[name].split(":") if part != UNKNOWN)
    return kept
