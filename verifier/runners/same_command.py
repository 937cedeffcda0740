"""Tells whether a shell command does what one of a contract's commands does, however each is spelt."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from verifier.runners.commands import runs_tests, without_presentation
from verifier.runners.detection.folders import ProjectFiles
from verifier.runners.detection.model import Script
from verifier.runners.linters import as_written, is_routine, launched_call
from verifier.runners.model import TestId
from verifier.runners.registry import RUNNERS
from verifier.runners.spelling import without
from verifier.runners.steps.expansion import Expansion
from verifier.runners.steps.model import Step

_REPORTER = re.compile(r".*\{\w+-reporter\}")
_SAYS_NOTHING = re.compile(r"\.|--|discover|--silent|-r[aAfEsxXpP]+|--durations=\d+")
"""These words name the default, or change only what is printed."""
_COVERS_MORE = re.compile(r"--workspace|--all-targets|--extend-exclude=\.venv,venv,node_modules")
"""The starter adds these, and they leave out none of the project."""


@dataclass(frozen=True)
class ToolRun:
    """Describes one start of a program, without the options that change only how it reports."""

    tool: str
    arguments: tuple[str, ...]
    folder: str
    variables: tuple[tuple[str, str], ...]

    def paths_beyond(self, ours: "ToolRun") -> list[str] | None:
        """Return the paths to which this run narrows ours: none if it is the same, and None if it is another."""
        if self.tool != ours.tool or not set(self.variables) <= set(ours.variables):
            return None
        shared = [word for word in ours.arguments if word in self.arguments or not _COVERS_MORE.fullmatch(word)]
        options = [word for word in self.arguments if word.startswith("-")]
        if self.folder == ours.folder and sorted(self.arguments) == sorted(shared):
            return []
        # If ours names single tests, a file's results are not those of all its tests.
        if any(TestId.parse(word).in_file for word in ours.arguments):
            return None
        if sorted(options) != sorted(word for word in shared if word.startswith("-")):
            return None
        paths = [word for word in self.arguments if word not in options] or ["."]
        return [posixpath.normpath(posixpath.join(self.folder, path)) for path in paths]


def looks_like_a_check(words: Sequence[str]) -> bool:
    return runs_tests(words) or is_routine(words) or launched_call(words) is not None


def tool_runs(project: ProjectFiles, words: Sequence[str], folder: str, variables: dict[str, str]) -> list[ToolRun]:
    """Return what a command starts, through any rules and scripts. It is empty if part of that is not known."""
    line = shlex.join(word for word in as_written(words) if not _REPORTER.fullmatch(word))
    steps = Expansion(project).steps(Script(line, "", folder), variables)
    programs = [program for step in steps for program in step.programs]
    if not all(program.is_known and not program.is_ignored for program in programs):
        return []
    return [_tool_run(program) for program in programs if program.name != "echo"]


def _tool_run(step: Step) -> ToolRun:
    tool, arguments = _tool_and_arguments(step.words)
    plain = (word.removeprefix("./").rstrip("/") or "." for word in without_presentation([tool.split()[0], *arguments]))
    kept = tuple(word for word in list(plain)[1:] if not _SAYS_NOTHING.fullmatch(word))
    return ToolRun(tool, kept, step.folder.name, tuple(step.env.items()))


def _tool_and_arguments(words: Sequence[str]) -> tuple[str, list[str]]:
    for runner in RUNNERS:
        if (arguments := runner.arguments_in(words)) is not None:
            return runner.name, [word for word in without(arguments, runner.clashes) if word not in runner.options]
    if call := launched_call(words):
        in_place = call.tool.in_place or ()
        return call.tool.name, [word for word in call.without(call.tool.adds) if word not in in_place]
    return words[0], list(words[1:])
