"""Decides which linters and builds run: CI's, then pre-commit's, the project's named ones, and those it configures."""

from dataclasses import replace
from itertools import takewhile

from verifier.runners.choosing import sources
from verifier.runners.choosing.builds import BuildOrder
from verifier.runners.choosing.checkers import CheckCommand, CheckerFinder
from verifier.runners.choosing.purposes import is_named_for_builds, purpose_of
from verifier.runners.choosing.reach import reach_of
from verifier.runners.choosing.suite_plan import SuitePlan
from verifier.runners.detection.folders import Folder, ProjectFiles
from verifier.runners.detection.model import DetectedProgram, Script
from verifier.runners.linters import as_check, detect_linters, kind_of, rewrites
from verifier.runners.steps.expansion import Expansion
from verifier.runners.steps.model import Step


class CheckPlan:
    def __init__(self, project: ProjectFiles, expansion: Expansion, builds: BuildOrder, suites: SuitePlan) -> None:
        self._project, self._expansion, self._suites = project, expansion, suites
        self._finder = CheckerFinder(builds)
        self._chosen: list[CheckCommand] = []
        # An old failure would hide a tool that comes after the tests, so such a tool gets a check of its own.
        before_tests = (takewhile(lambda line: purpose_of(line) != "tests", command.runs) for command in suites.chosen)
        self._in_suites = [tool for lines in before_tests for tool in _tools_in(list(lines))]
        self.covered: set[Step] = set()
        """These programs run, or another command does what they do."""

    @property
    def programs(self) -> list[DetectedProgram]:
        """Return the checks, without the builds that another check runs first."""
        programs = [command.program for command in self._chosen]
        users = (*programs, *(command.program for command in self._suites.chosen))
        built = [(build.folder, build.name) for user in users for build in user.before if build.folder == user.folder]
        return [program for program in programs if (program.folder, program.name) not in built]

    def add_job(self, steps: list[Step]) -> None:
        for command in self._finder.find(steps):
            self.covered.update(command.runs)
            if not self._is_repeated(command):
                self._chosen.append(command)

    def add_hook(self, hook: Script, steps: list[Step]) -> None:
        found = list(self._finder.find(steps))
        # Only a program is given the names of files. A script may not pass them on.
        if hook.files and not any(step.definition for step in steps):
            found = [replace(command, program=replace(command.program, files=hook.files)) for command in found]
        self._add_new_tools(found)

    def add_the_rest(self) -> None:
        for folder in self._project.parts:
            scripts = sources.named_commands(folder, sources.CHECK_NAMES)
            if sources.has_tox(folder):
                scripts.append(Script("tox", folder.name, folder.name))
            steps = [step for script in scripts for step in self._expansion.steps(script)]
            steps += [step for step in self._suites.named_steps if step.folder is folder]
            self._add_new_tools(
                [command for step in steps for command in self._finder.find([step]) if _only_checks(command)]
            )
        for folder in self._project.parts:
            self._add_new_tools([self._finder.configured(program, folder) for program in detect_linters(folder)])
            self._add_build(folder)

    def _add_build(self, folder: Folder) -> None:
        # A type checker finds what a build would, and much sooner.
        here = [command.program.name for command in self._tools if command.program.folder == folder.name]
        if "build" in folder.package_section("scripts") and not {"tsc", "vue-tsc"}.intersection(here):
            steps = self._expansion.steps(Script("npm run build", folder.name, folder.name))
            self._add_new_tools(
                [command for command in self._finder.find(steps) if command.program.folder == folder.name]
            )

    def _add_new_tools(self, commands: list[CheckCommand]) -> None:
        """Add the commands whose tool does not check their folder yet."""
        earlier = self._tools
        for command in commands:
            self.covered.update(command.runs)
            if not self._is_repeated(command) and not any(_checks_folder_of(other, command) for other in earlier):
                self._chosen.append(command)

    def _is_repeated(self, command: CheckCommand) -> bool:
        return any(_is_same_tool(other, command) and other.reach.covers(command.reach) for other in self._tools)

    @property
    def _tools(self) -> list[CheckCommand]:
        """Return the checks so far, and the tools that run inside a chosen script."""
        inside = [tool for command in self._chosen if command.script for tool in _tools_in(command.runs)]
        return [*self._chosen, *inside, *self._in_suites]


def _tools_in(programs: list[Step]) -> list[CheckCommand]:
    found = ((line, as_check(line.words, line.folder)) for line in programs if not line.is_ignored)
    return [CheckCommand(tool, [line], reach_of(tool.run[1:], line.folder)) for line, tool in found if tool]


def _only_checks(command: CheckCommand) -> bool:
    """Tell whether a command that CI does not run is meant as a check. One that formats or builds is a convenience."""
    if command.script:
        return not is_named_for_builds(command.script)
    kind = kind_of(command.program.name)
    return kind != "build" and not (kind == "format" and rewrites(command.runs[0].words))


def _is_same_tool(one: CheckCommand, other: CheckCommand) -> bool:
    return one.program.name == other.program.name


def _checks_folder_of(one: CheckCommand, other: CheckCommand) -> bool:
    if not _is_same_tool(one, other) or (one.program.files and other.program.files):
        return False
    folder, wanted = one.program.folder, other.program.folder
    if folder == wanted:
        return True
    if not (folder == "." or wanted.startswith(f"{folder}/")):
        return False
    if one.reach.paths:
        return one.reach.names(wanted)
    # A type checker or a script goes by the settings of its own folder.
    return not one.script and kind_of(one.program.name) in ("lint", "format")
