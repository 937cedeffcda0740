"""Defines what verifier may ask of a test runner. Every member but the name has a default."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from verifier.analysis.shell.model import UNKNOWN
from verifier.analysis.syntax.sources import Sources
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.hooks import StartupHook
from verifier.runners.model import CaseResult, FinishedRun
from verifier.runners.results.sources import ResultSource
from verifier.runners.spelling import after_options, program_position, without

Arguments = Sequence[str]

NEVER = "(?!)"
"""This pattern matches nothing."""
ANY_FILE = "."
"""A runner has this for its `source_files` if its tests start programs in any language."""

_TAKES_A_VALUE = {"-p", "-c", "-o", "-W", "-n", "-m", "--junitxml", "--junit-xml", "--config", "--reporter"}
_ONLY_ASKS = {"--version", "--help", "-h"}


class Runner:
    """Stands for one tool. This class itself stands for any tool that has no file here.

    The attributes of type `str`, other than the name, are regular expressions. Paths are named from the top.
    """

    name: ClassVar[str] = "unknown"
    programs: ClassVar[tuple[str, ...]] = ()
    """A command that has one of these among its words is this runner's."""
    only_runs_tests: ClassVar[bool] = False
    """If this is set, those programs have no command that builds, installs or rewrites anything."""
    option_variables: ClassVar[tuple[str, ...]] = ()
    """These environment variables add options to its command line."""

    spelling: ClassVar[str] = NEVER
    """This finds the word that starts it, which may be a path. JavaScript and `grep -E` read it too."""
    subcommand: ClassVar[str | None] = None
    """It runs tests only if this is its first argument that is no option."""
    plain_command: ClassVar[tuple[str, ...]] = ()
    """This command runs all its tests. It is needed only where the name is no such command."""
    runs_no_tests: ClassVar[str] = NEVER
    """With an argument that matches this, it does something else than run its tests once."""
    options: ClassVar[tuple[str, ...]] = ()
    """These ask for each test's result, and to go on after a failure."""
    clashes: ClassVar[str] = NEVER
    """This finds the options that a line must lose: those that clash with ours, wait, stop early, run a share of the
    suite or update snapshots."""
    launcher: ClassVar[tuple[str, ...]] = ()
    """These words go before the command, to set variables."""
    junit: ClassVar[str | None] = None
    """It always writes its results to the files that match this glob."""
    hook: ClassVar[StartupHook | None] = None
    """This reaches it when a script starts it."""
    shims: ClassVar[tuple[str, ...]] = ()
    """A script that starts it through one of these names reaches a shim on PATH first."""

    test_files: ClassVar[str] = NEVER
    """It collects these files by default."""
    source_files: ClassVar[str] = NEVER
    """These files are in its language, so a runner of another language does not load them."""
    manifests: ClassVar[tuple[str, ...]] = ()
    """A file with one of these names makes its folder a package."""
    settings: ClassVar[str] = NEVER
    """These files hold nothing but its settings."""
    shared_settings: ClassVar[str] = NEVER
    """These files hold its settings beside others. `with_settings_of` tells the two apart."""
    exclusions: ClassVar[str] = NEVER
    """These words of its settings leave out the tests that follow them."""
    inclusions: ClassVar[str] = NEVER
    """These words of its settings may leave out tests without naming them."""

    errors: ClassVar[tuple[str, ...]] = ()
    """Each finds an error in its output that fails a run and belongs to no test. The groups are the message."""
    found_no_tests: ClassVar[str] = NEVER
    """It prints this when it works and has nothing to run."""
    unexpected_pass: ClassVar[str] = NEVER
    """A failure has this message when a test that was expected to fail has passed."""
    no_parameters: ClassVar[str] = NEVER
    """A skipped test has this id when its list of cases is empty."""
    fails_only_with_status_1: ClassVar[bool] = False
    """If this is set, any other status means that it stopped before the end of the suite."""
    also_runs: ClassVar[str | None] = None
    """It runs the tests that were written for the runner of this name too."""
    builds_apart: ClassVar[bool] = False
    """If this is set, the project's own build folder cannot be copied, so `detect` gives a command with a fresh one."""
    runs_any_named_file: ClassVar[bool] = False
    """If this is set, it runs a selected file even when its settings leave that file out."""
    runs_example_alone: ClassVar[bool] = False
    """If this is set, `select_example` runs no other file. If not, other files of tests are emptied for that run."""
    examples_left_to_it: ClassVar[str] = NEVER
    """An example at such a path is named on the command line only if the project's own paths do not collect it."""
    imported_as: ClassVar[str] = NEVER
    """An example that has this gets results from it, where the suite gives only an exit status."""
    names_no_file: ClassVar[bool] = False
    """If this is set, its results may not say which file a test is in."""

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        """Return the commands that run the tests of `folder`, if it uses this runner."""
        return []

    def detect_as_scripted(self, folder: Folder, scripts: str) -> list[DetectedProgram]:
        """Detect as `detect` does, with what the text of the project's CI says of how to build."""
        return self.detect(folder)

    def results(self, argv: Arguments) -> ResultSource | None:
        """Return where the command leaves results in this runner's own format. JUnit XML needs no code here."""
        return None

    def arguments_in(self, words: Arguments) -> Arguments | None:
        """Return what a simple command gives this runner, or None if the command does not run its tests."""
        at = program_position(words)
        if at >= len(words) or not re.search(self.spelling, words[at]):
            return None
        if self.subcommand:
            at = after_options(words, at + 1, "-C -Z --color --config")
            if self.subcommand not in words[at : at + 1]:
                return None
        return self._if_they_run_tests(words[at + 1 :])

    def naming_tests(self, words: Arguments) -> list[str] | None:
        """Return a simple command as one that names each test and goes on after a failure, if it runs these tests."""
        arguments = self.arguments_in(words)
        if arguments is None:
            return None
        start = words[: len(words) - len(arguments)]
        return [*self.launcher, *self._with_options(list(start), without(arguments, self.clashes))]

    def command_for(self, words: Arguments) -> DetectedProgram | None:
        """Return a project's own line for this runner as one that names each test and goes on after a failure."""
        run = self.naming_tests(words)
        return DetectedProgram(self.name, run, junit=self.junit) if run else None

    def is_reachable(self, words: Arguments, variables: Mapping[str, str]) -> bool:
        """Tell whether the environment gets results from this line of a script, which sets these variables."""
        if self.hook and keeps(variables, self.hook.variable) and not is_isolated(words):
            return True
        return self.junit is not None or (words[0] in self.shims and keeps(variables, "PATH"))

    def fallback(self) -> ResultSource | None:
        """Return the source for starts that neither the hook nor a shim sees. Its variables are added to the run's."""
        return None

    def with_results(self, argv: Arguments) -> Arguments | None:
        """Return a command that gives only an exit status with the options that give each test's result."""
        return None

    def may_hold_tests(self, file: str) -> bool:
        """Tell whether `select_files` may be given a file."""
        return bool(re.search(self.test_files, file))

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        """Return the command for at least these files, named from where it runs, or None if there is none."""
        return None

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        """Return the command for at least these cases of an earlier run, or None if there is none."""
        return None

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments | None:
        """Return the command for a new file that has tests of these names, in place of any paths that it names."""
        return self.select_files(argv, [file])

    def following_plan(self, argv: list[str], env: dict[str, str], folder: Path) -> tuple[list[str], dict[str, str]]:
        """Return the command and the variables that follow a plan of `ordering`. Our own reporters look for it."""
        return argv, env

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        """Tell whether the run is known to have gone on after its failures."""
        return False

    def read_errors(self, output: str) -> list[str]:
        """Return the errors that fail a run and that its results leave out."""
        found = []
        for pattern in self.errors:
            found += [": ".join(match.groups()) for match in re.finditer(pattern, output, re.MULTILINE)]
        return found

    def with_settings_of(self, path: str, text: str, other: str) -> str:
        """Return a file of `shared_settings` with this runner's part as it is in `other`, another version of it."""
        return text

    def forgery_in(self, settings: str) -> str | None:
        """Return the code in a file of settings that turns failures into passes, which collecting cannot show."""
        return None

    def support_files(self, code: Sources, tests: Sources, changed: list[str]) -> set[str]:
        """Return the changed files that serve the tests only because this runner's settings say so."""
        return set()

    def _without_paths(self, argv: Arguments, flags: str) -> list[str]:
        """Remove the paths that a command names. `flags` finds the options that take no word after them."""
        # A launcher such as `uv run` may come first.
        commands = (argv[at:] for at in reversed(range(len(argv))) if at == 0 or "/" not in argv[at])
        start = len(argv) - len(next(filter(None, map(self.arguments_in, commands)), ()))
        kept, may_be_value = list(argv[:start]), False
        for word in argv[start:]:
            is_option = word.startswith("-")
            if word != "--" and (is_option or may_be_value):
                kept.append(word)
            may_be_value = is_option and not re.fullmatch(f"{flags}|--|--no-.*|-.*=.*", word)
        return kept

    def _if_they_run_tests(self, arguments: Arguments) -> Arguments | None:
        if any(word in _ONLY_ASKS or re.fullmatch(self.runs_no_tests, word) for word in arguments):
            return None
        return arguments

    def _with_options(self, start: list[str], arguments: list[str]) -> list[str]:
        """Join the words up to the runner's name, its arguments and our options."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        return [*start, *arguments[:end], *self.options, *arguments[end:]]


def is_isolated(words: Arguments) -> bool:
    """Tell whether a command starts Python with an option by which it ignores PYTHONPATH."""
    return any(re.fullmatch("-[a-zA-Z]*[IE][a-zA-Z]*", word) for word in words[: program_position(words)])


def keeps(variables: Mapping[str, str], name: str) -> bool:
    """Tell whether the value that a variable had before a script survives what the script sets."""
    return UNKNOWN in variables.get(name, UNKNOWN)


def program_names(argv: Arguments) -> set[str]:
    """Return each word as the name of a program, without its folder, version or suffix."""
    return {os.path.basename(word).partition("@")[0].partition(".")[0] for word in argv}


def names_tests(argv: Arguments, *commands: str) -> bool:
    """Tell whether a path or a filter follows the last of `commands`. One more would widen the selection."""
    positions = [index for index, word in enumerate(argv) if os.path.basename(word) in commands]
    last = max(positions, default=0)
    pairs = zip(argv[last:], argv[last + 1 :], strict=False)
    return any(not word.startswith("-") and previous not in _TAKES_A_VALUE for previous, word in pairs)


def named_from(folder: str, runner: Runner, cases: Sequence[CaseResult]) -> list[CaseResult]:
    """Return cases with the paths in their ids named from the folder in which their runner starts."""
    renamed = []
    for case in cases:
        if runner.may_hold_tests(case.test.file):
            renamed.append(replace(case, id=case.id.removeprefix(f"{folder}/")))
        else:
            renamed.append(case)
    return renamed


def has_load_failure(cases: Sequence[CaseResult]) -> bool:
    return any(case.is_load_failure for case in cases)
