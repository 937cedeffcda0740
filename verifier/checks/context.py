"""Gives a check all that it may look at."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from verifier.analysis.attribution import attribute, written_by_name
from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.edits import Edits
from verifier.analysis.attribution.ignored_changes import IgnoredChanges
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.selectors import BadClaim, FieldPath, is_selector, select
from verifier.analysis.syntax.changed_code import ChangedCode
from verifier.analysis.syntax.sources import Sources
from verifier.checks.scope import CheckScope, ContractCheck
from verifier.execution.model import Execution, Executor, Program
from verifier.model.asking import Models
from verifier.model.changes import Changes, paths_of
from verifier.model.declarations import Declarations
from verifier.model.snapshot import Snapshot
from verifier.model.task import Task
from verifier.model.transcript import NoOtherAgents, OtherAgents, Transcript
from verifier.runners.coverage.model import Probe
from verifier.runners.model import TestId
from verifier.suite.cache import CachedExecutor, run_key
from verifier.suite.likely import LikelyTests
from verifier.suite.named_tests import NamedTests
from verifier.suite.pinned_commands import PinnedCommands
from verifier.suite.suites import Suite, SuiteOptions, Suites, Tolerance
from verifier.suite.trees import WORKSPACE, Trees
from verifier.workspace import Workspace
from verifier.workspace.ignored import is_env_file
from verifier.workspace.installed import packages_in, read_installed

_MAX_PATH = 4096


@dataclass(frozen=True)
class ReadLog:
    """Records what the checks have read, for the verdict. A Context adds to it, and no check depends on it."""

    fields: set[FieldPath] = field(default_factory=set)
    files: dict[str, str] = field(default_factory=dict)
    """This has the SHA-256 of each file, by its path in the workspace."""
    declared_tests: set[str] = field(default_factory=set)


@dataclass(frozen=True, kw_only=True, eq=False)
class Context:
    """Describes the work in one work tree. It is read-only, so no check can change what another sees."""

    report: dict[str, Any]
    transcript: Transcript
    workspace: Workspace
    start: Snapshot
    """This is the workspace when the agent first started, with what it has since pulled or merged from others."""
    end: Snapshot
    """This is the workspace as it was handed in."""
    executor: Executor
    """Checks reach it through `run` and `suites`."""
    checks: Sequence[ContractCheck] = ()
    owns_every_change: bool = False
    others: OtherAgents = field(default_factory=NoOtherAgents)
    environment: Mapping[str, str] = field(default_factory=dict)
    """This is the environment of the hook that queued the job."""
    code_root: Path = Path()
    """The files of `python` checks are named from this folder."""
    pinned_code: Mapping[str, str] = field(default_factory=dict)
    """This has the source of those files when the agent started, by their path from `code_root`."""
    has_report: bool = True
    """This is false for a team check, a try, and work that has words in place of a report."""
    prose: str = ""
    """These are the agent's words outside its report."""
    shows_prose: Callable[[Changes], bool] = lambda _: False
    """This tells, from what changed, whether its parent or a person will be shown those words."""
    declarations: Declarations = field(default_factory=Declarations)
    """These were made outside a report."""
    is_branch: bool = False
    """If this is set, no agent is there, so no transcript is expected."""
    runs_every_check: bool = False
    """If this is set, the slow checks run even after another has failed."""
    is_last_attempt: bool = False
    only_affected_tests: bool = False
    """If this is set, a suite runs only the tests that the change can reach through imports."""
    incoming_paths: frozenset[str] = frozenset()
    incoming_commits: frozenset[str] = frozenset()
    """A pull, merge, rebase or checkout brought these in. `start` holds them too."""
    original_start: Snapshot | None = None
    """This is the start without what came in, if anything did."""
    home: Path | None = None
    """The agent started here. If it moved to another work tree, the report may name paths from either."""
    judged_trees: Callable[[], Sequence["Context"]] = tuple
    """This gives the context of each work tree in which the agent is judged."""
    task: Task | None = None
    task_words: str = ""
    """This is what the agent was asked to do, as far as that can be read."""
    models: Models | None = None
    tree_before_task: str | None = None
    """The agent had handed this in, and had it verified, when it was given this task."""
    agent_id: str | None = None
    """This is None if no run of the agent is stored."""
    permit: Callable[[Program], Program] = lambda program: program
    """This returns a program as the host lets it run, or raises NotPermitted. `executor` applies it by itself."""
    is_private: Callable[[str], bool] = lambda _: False
    """This tells whether a file's lines must stay out of a verdict."""
    read_log: ReadLog = field(default_factory=ReadLog)

    @property
    def root(self) -> Path:
        return Path(self.workspace.root)

    @cached_property
    def other_trees(self) -> list["Context"]:
        return [tree for tree in self.judged_trees() if tree is not self]

    @property
    def answer(self) -> str:
        """Return the agent's words outside its report, if someone will be shown them."""
        if self.prose and self.shows_prose(self.changes):
            return self.prose
        return ""

    @cached_property
    def programs(self) -> list[Program]:
        """Return what the contract's checks run. A task or a claim may ask for these, and for no others."""
        found = filter(None, (check.program_for(self.report) for check in self.checks))
        return list({run_key(program, WORKSPACE): program for program in found}.values())

    @cached_property
    def scope(self) -> CheckScope:
        return CheckScope(self.checks, self.report, self.trees, lambda: self.changed_outside_tree, self.transcript)

    @cached_property
    def trees(self) -> Trees:
        start, end = self.start["tree"], self.end["tree"]
        return Trees(self.workspace, start, end, lambda: self.changes, lambda: self.doubtful_paths)

    @cached_property
    def suites(self) -> Suites:
        red = self.task.red if self.task else []
        options = SuiteOptions(
            tolerances=list(filter(None, map(self._tolerance_of, self.checks))),
            expected=partial(self.named_tests.red_failures, red),
            probes=self._probes,
            likely=LikelyTests(self.trees, lambda: self.changed_code, self.task),
            # Whoever reads the verdict of a branch wants all its failures at once.
            may_stop=not self.is_branch and self.start["tree"] != self.end["tree"],
            is_last_attempt=self.is_last_attempt,
            only_affected=self.only_affected_tests and not self.changed_outside_tree,
        )
        return Suites(self.programs, self._cached_executor, self.trees, options)

    @property
    def reached_suites(self) -> list[Suite]:
        """Return the suites that the changes can reach, or all of them if the changes reach none."""
        return list(map(self.suites.of, self.scope.reached(self.suites.programs)))

    @cached_property
    def named_tests(self) -> NamedTests:
        return NamedTests(self.trees, (self.root, self.code_root))

    def run(self, program: Program, tree: str | None = WORKSPACE) -> Execution:
        """Run a program other than a test command, in the workspace or on a copy of a tree."""
        if program.runs_tests:
            raise TypeError(f"{program.name} is a test command, which only a Suite runs")
        return self._cached_executor.run(program, tree)

    @cached_property
    def changes(self) -> Changes:
        return self._attributed.claiming(self.claimed_paths)

    @cached_property
    def changed_code(self) -> ChangedCode:
        """Return the code that the agent may have changed."""
        before, after = (Sources.of(self.workspace, snapshot["tree"]) for snapshot in (self.start, self.end))
        return ChangedCode(before, after, self.changes.own + self.changes.unclear)

    @cached_property
    def changed_for_task(self) -> list[str]:
        """Return the agent's own paths, without those that it changed only for an earlier task."""
        own = paths_of(self.changes.own)
        if self.tree_before_task is None:
            return own
        since = set(paths_of(self.workspace.diff(self.tree_before_task, self.end["tree"])))
        # A task may be to undo an earlier change, which leaves no difference from the start.
        undone = since.difference(paths_of(self.changes.all), self.incoming_paths)
        return sorted(since.intersection(own) | (undone & self.written_by_name))

    @cached_property
    def claimed_paths(self) -> set[str]:
        """Return the changed paths that the report calls the agent's."""
        named = set()
        for text in self._texts_that_claim_files():
            if 0 < len(text) <= _MAX_PATH:
                with suppress(BadClaim):
                    named.add(self.inside(text))
        named.discard(".")
        changed = map(Path, paths_of(self._attributed.all))
        return {str(path) for path in changed if not named.isdisjoint(map(str, (path, *path.parents)))}

    @cached_property
    def doubtful_paths(self) -> set[str]:
        """Return the changed paths that may be someone else's, and that the agent neither claims nor wrote by name."""
        doubtful = set(paths_of(self.changes.unclear)) - self.claimed_paths
        return doubtful and doubtful - self.written_by_name

    @cached_property
    def written_by_name(self) -> set[str]:
        return written_by_name(self.workspace, self.transcript)

    @cached_property
    def writing_calls(self) -> list[WritingCall]:
        """Return the calls of the agent and its descendants that could have written files."""
        return ConcurrentAgents(self.workspace.root, self.transcript, self.others, self.start["time"]).own

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.workspace, self.start, self.end, self.transcript, self.writing_calls, self.changes)

    @cached_property
    def ignored_changes(self) -> IgnoredChanges:
        """Return what became of the files that git ignores, which `changes` leaves out."""
        return IgnoredChanges(self.workspace, self.start, self.writing_calls, self.changes)

    @cached_property
    def changed_outside_tree(self) -> list[str]:
        """Return the ignored settings and the folders of packages that the agent may have changed."""
        if not self.writing_calls:
            return []
        recorded = read_installed(self.workspace.store, self.start.get("installed"))["packages"]
        folders = [folder for folder, then in recorded.items() if not then.items() <= packages_in(folder).items()]
        settings = filter(is_env_file, self.ignored_changes.own)
        return [*settings, *(os.path.relpath(folder, self.root) for folder in folders)]

    def claims(self, source: object, *, keys: tuple[str, ...] = ()) -> list[Any]:
        """Return the values behind a literal, a selector, or a list of both. Raises BadClaim for an absent claim.

        A selector that names a list gives its items. `keys` are the parts of each item that the check reads.
        """
        values = []
        for item in _items(source):
            if not is_selector(item):
                values.append(item)
                continue
            selected, fields = select(item, self.report)
            if keys and any(selected):
                items = ("*",) if isinstance(selected[0], list) else ()
                fields = {(*path, *items, key) for path in fields for key in keys}
            self.read_log.fields.update(fields)
            for value in selected:
                values += _items(value)
        return values

    def texts(self, source: object) -> list[str]:
        values = self.claims(source)
        if not all(isinstance(value, str) for value in values):
            raise BadClaim(f"{source} must give strings")
        return values

    def declared(self, *sources: object) -> list[str]:
        """Return the tests that were removed or changed on purpose, by these fields of the report or in other ways."""
        entries = [*(text for source in sources for text in self.texts(source)), *self.declarations.tests]
        self.read_log.declared_tests.update(entries)
        return [self._declared_from_top(entry.strip()) for entry in entries]

    def number(self, source: int | str) -> int:
        values = self.claims(source)
        if len(values) != 1 or type(values[0]) not in (int, float) or values[0] < 0 or values[0] % 1:
            raise BadClaim(f"{source} must give one whole number, zero or more")
        return int(values[0])

    def inside(self, claimed: str) -> str:
        """Return a path from the report as one relative to the workspace. A link is named, not its target.

        An agent that started in a subfolder may name it from there. The reading that fits what is on disk counts.
        """
        readings = []
        for folder in dict.fromkeys((".", self.start_folder)):
            with suppress(BadClaim):
                readings.append(self._inside(claimed if folder == "." else os.path.join(folder, claimed)))
        if not readings:
            raise BadClaim(f"{claimed!r} is not a path inside the workspace, {self.root}")
        if len(readings) > 1:
            readings.sort(key=lambda path: (path not in self._changed_places, not os.path.lexists(self.root / path)))
        return readings[0]

    @cached_property
    def start_folder(self) -> str:
        """Return the folder of the workspace in which the agent made its first call, or `.`."""
        first = next((call.cwd for call in self.transcript.calls if call.cwd), None)
        if first is None or not Path(first).resolve().is_relative_to(self.root):
            return "."
        return Path(first).resolve().relative_to(self.root).as_posix()

    @cached_property
    def _changed_places(self) -> set[str]:
        changed = map(Path, paths_of(self.workspace.diff(self.start["tree"], self.end["tree"])))
        return {str(place) for path in changed for place in (path, *path.parents)}

    def _inside(self, claimed: str) -> str:
        for base in filter(None, (self.home, self.root)):
            with suppress(ValueError, OSError):
                folder, name = os.path.split(os.path.join(base, claimed).rstrip("/"))
                named = Path(os.path.normpath(os.path.join(os.path.realpath(folder), name)))
                is_for_home = base != self.root and base.is_relative_to(self.root) and named.is_relative_to(base)
                if Path(os.path.realpath(named)).is_relative_to(self.root) and not is_for_home:
                    return named.relative_to(self.root).as_posix()
        raise BadClaim(claimed)

    def log_fields(self, *keys: str) -> None:
        """Record that a check has read these fields of the report by itself."""
        self.read_log.fields.update((key,) for key in keys)

    def log_file(self, path: str, digest: str) -> None:
        self.read_log.files[path] = digest

    @cached_property
    def _cached_executor(self) -> CachedExecutor:
        return CachedExecutor(PinnedCommands(self.executor, self.trees))

    @cached_property
    def _attributed(self) -> Changes:
        is_alone = self.owns_every_change
        return attribute(self.workspace, self.start, self.end, self.transcript, self.others, isolated=is_alone)

    def _declared_from_top(self, entry: str) -> str:
        entry = entry.removeprefix(f"{self.root}/").removeprefix("./")
        file = TestId.parse(entry).file
        if self.start_folder != "." and len(file) <= _MAX_PATH:
            with suppress(BadClaim):
                if (path := self.inside(file)) in self._changed_places:
                    return path + entry.removeprefix(file)
        return entry

    def _tolerance_of(self, check: ContractCheck) -> Tolerance | None:
        tolerance = check.tolerance(self.report)
        if tolerance is None:
            return None
        return replace(tolerance, rejects=check.severity == "error" and not self.scope.excludes(check))

    def _probes(self) -> tuple[Probe, ...]:
        if not any(check.needs_coverage for check in self.checks):
            return ()
        return tuple(Probe(found.path, found.line, found.column) for found in self.changed_code.statements)

    def _texts_that_claim_files(self) -> list[str]:
        """Return the report's list of changed files. If the contract names none, any text in the report may be one."""
        sources = [check.file_claims for check in self.checks if check.file_claims]
        if not sources:
            return list(texts_in(self.report))
        texts = []
        for source in sources:
            with suppress(BadClaim):
                texts += self.texts(source)
        return texts


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from texts_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
