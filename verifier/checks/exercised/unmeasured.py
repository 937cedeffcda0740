"""Finds what may have run a change where that cannot be measured: a suite for its part and language, or a command."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from verifier.analysis.shell.effects import only_reads
from verifier.analysis.shell.model import Command, Unreadable, shown
from verifier.analysis.shell.parsing import parse
from verifier.analysis.shell.writes import writes
from verifier.analysis.syntax.layout import is_test_path
from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.model.changes import paths_of
from verifier.runners.commands import runs_tests, topic_checked
from verifier.runners.registry import UNKNOWN, runner_for
from verifier.suite.reach import SuiteReach

# These are compiled into, or loaded as, a file of the language beside them.
_LOADED_AS = {".vue": ".js", ".svelte": ".js", ".coffee": ".js", ".kt": ".java", ".scala": ".java", ".groovy": ".java"}
_TESTS_TYPES = re.compile(r"^(tsd|tstyche|tsc|tests?[:-](types?|typescript|tsd?))$")
_RUNS_NO_CODE = re.compile(
    r"git|mkdir|gcc|g\+\+|cc|clang|javac|rustc|build(:.*)?|compile(all)?|py_compile|install|ci|sync|lock|add|docs?"
    r"|format|fmt|prettier|black|isort|vet|pre-commit|--check|--version"
)


def unmeasured(evidence: str) -> Finding:
    return Finding("passed", f"{evidence}; whether that ran the change was not measured", counts={"measured": 0})


class SuitesByFile:
    """Tells which of the suites that ran may have run a file."""

    def __init__(self, reaches: list[SuiteReach], context: Context) -> None:
        self._reaches, self._context = reaches, context

    def of(self, path: str) -> list[SuiteReach]:
        """Return the suites of the file's language in the innermost part that holds it."""
        holding = [reach for reach in self._reaches if PurePosixPath(path).is_relative_to(reach.run.program.cwd)]
        suited = [reach for reach in holding if _is_of_language(path, reach)]
        if not suited and holding and os.path.basename(path) in self._named_by_tests:
            suited = holding
        innermost = max(map(_depth, suited), default=0)
        return [reach for reach in suited if _depth(reach) == innermost]

    @cached_property
    def _named_by_tests(self) -> set[str]:
        """Return the names of the changed files that a test may start as programs, as tests of a shell script do."""
        context = self._context
        names = map(os.path.basename, paths_of(context.changes.all))
        listing = context.workspace.search("-o", context.end["tree"], names)
        matches = (line.partition(":")[2].partition("\0") for line in os.fsdecode(listing).split("\n"))
        return {name for path, _, name in matches if is_test_path(path)}


def _depth(reach: SuiteReach) -> int:
    return len(PurePosixPath(reach.run.program.cwd).parts)


def _is_of_language(path: str, reach: SuiteReach) -> bool:
    program = reach.run.program
    runner = runner_for(program)
    if any(map(_TESTS_TYPES.search, program.argv)):
        return False
    # A build may make an extension from another language.
    if runner is UNKNOWN or program.before:
        return True
    stem, suffix = os.path.splitext(path)
    return bool(re.search(runner.source_files, stem + _LOADED_AS.get(suffix, suffix)))


def command_that_runs_code(context: Context) -> str | None:
    """Return a command of the task or the contract that does more than build or inspect the code.

    Its own check rejects the work if it has not succeeded.
    """
    for command in _required_commands(context):
        words = [command.program, *command.arguments]
        if command.wraps or only_reads(Command(command.words)) or writes(Command(command.words), str(context.root)):
            continue
        # What the contract's suites reach is known.
        if topic_checked(words) or (runs_tests(words) and context.suites):
            continue
        if not any(map(_RUNS_NO_CODE.fullmatch, words[:3])):
            return f"`{shown(' '.join(words))}`"
    return None


def _required_commands(context: Context) -> Iterator[Command]:
    for line in context.task.commands if context.task else ():
        with suppress(Unreadable):
            yield from (command for command in parse(line) if command.words and command.program != "cd")
    for check in context.checks:
        is_required = check.type == "command" and check.severity == "error" and not context.scope.excludes(check)
        if is_required and (program := check.program_for(context.report)):
            yield Command(list(program.argv))
