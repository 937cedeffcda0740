"""All that a check may look at."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from verifier.analysis.attribution import written_by_name
from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.ignored_changes import IgnoredChanges
from verifier.analysis.selectors import BadClaim, FieldPath, is_selector, select
from verifier.execution.model import Executor, Program
from verifier.model.changes import Changes, paths_of
from verifier.model.declarations import Declarations
from verifier.model.snapshot import Snapshot
from verifier.model.task import RequirementResult, Task
from verifier.model.transcript import NoOtherAgents, OtherAgents, Transcript
from verifier.workspace import Workspace

_MAX_PATH = 4096


@dataclass
class Context:
    report: dict[str, Any]
    transcript: Transcript
    workspace: Workspace
    start: Snapshot
    """The workspace when the agent first started, with what it has since pulled or merged from others."""
    end: Snapshot
    """The workspace as it was handed in."""
    runner: Executor
    attribute: Callable[[], Changes]
    environment: dict[str, str] = field(default_factory=dict)
    """The environment of the hook that queued the job."""
    code_root: Path = Path()
    """The folder that the files of `python` checks are named from."""
    pinned_code: dict[str, str] = field(default_factory=dict)
    """The source of those files when the agent started, by their path from `code_root`."""
    has_report: bool = True
    """False for a team check, a try, and work that has words in place of a report."""
    declarations: Declarations = field(default_factory=Declarations)
    """What was declared outside a report."""
    declared_tests: set[str] = field(default_factory=set)
    """Filled by checks: the entries that they took as declarations."""
    is_branch: bool = False
    """No agent is there, so no transcript is expected."""
    runs_every_check: bool = False
    """Even the slow ones, after another has failed."""
    files: dict[str, str] = field(default_factory=dict)
    """Filled by checks: the SHA-256 of each file that they read, by its path in the workspace."""
    looked_at: set[FieldPath] = field(default_factory=set)
    others: OtherAgents = field(default_factory=NoOtherAgents)
    file_claims: list[object] = field(default_factory=list)
    """Where the report lists what the agent changed. With none, any text in it that is a path does."""
    incoming_paths: frozenset[str] = frozenset()
    incoming_commits: frozenset[str] = frozenset()
    """What a pull, merge, rebase or checkout brought in. `start` holds it too."""
    home: Path | None = None
    """Where the agent started. If it moved to another work tree, the report may name paths from either."""
    other_trees: list["Context"] = field(default_factory=list)
    """The other work trees in which it is judged."""
    programs: list[Program] = field(default_factory=list)
    """What the contract's checks run. A task or a claim may ask for these, and for no others."""
    out_of_scope: list[Program] = field(default_factory=list)
    """Those of `programs` that the agent's changes cannot reach."""
    runs_original_tests: bool = False
    """Whether the contract rejects work on which the starting tests fail."""
    task: Task | None = None
    tree_before_task: str | None = None
    """What the agent had handed in, and had verified, when it was given this task."""
    requirements: dict[tuple[str, str], RequirementResult] = field(default_factory=dict)
    """Filled by the task's checks, by key and subject."""
    answer: str = ""
    """The agent's words outside its report, if its parent or a person will be shown them."""
    original_start: Snapshot | None = None
    """The start without what came in, if anything did."""
    agent_id: str | None = None
    """None if no run of the agent is stored."""
    permit: Callable[[Program], Program] = lambda program: program
    """Returns a program as the host lets it run, or raises NotPermitted. `runner` applies it by itself."""

    @property
    def root(self) -> Path:
        return Path(self.workspace.root)

    @property
    def suites(self) -> list[Program]:
        return [program for program in self.programs if program.runs_tests]

    def in_scope(self, programs: list[Program]) -> list[Program]:
        """Those that the changes can reach. All of them, if they reach none."""
        return [program for program in programs if program not in self.out_of_scope] or programs

    @cached_property
    def changes(self) -> Changes:
        return self._attributed.claiming(self.claimed_paths)

    @cached_property
    def changed_for_task(self) -> list[str]:
        """The agent's own paths, without those that it changed only for an earlier task."""
        own = paths_of(self.changes.own)
        if self.tree_before_task is None:
            return own
        since = set(paths_of(self.workspace.diff(self.tree_before_task, self.end["tree"])))
        # A task may be to undo an earlier change, which leaves no difference from the start.
        undone = since.difference(paths_of(self.changes.all), self.incoming_paths)
        undone &= written_by_name(self.workspace, self.transcript)
        return sorted(since.intersection(own) | undone)

    @cached_property
    def claimed_paths(self) -> set[str]:
        """The changed paths that the report calls the agent's."""
        texts = [] if self.file_claims else list(texts_in(self.report))
        for source in self.file_claims:
            with suppress(BadClaim):
                texts += self.texts(source)
        named = set()
        for text in texts:
            if 0 < len(text) <= _MAX_PATH:
                with suppress(BadClaim):
                    named.add(self.inside(text))
        named.discard(".")
        changed = map(Path, paths_of(self._attributed.all))
        return {str(path) for path in changed if not named.isdisjoint(map(str, (path, *path.parents)))}

    @cached_property
    def ignored_changes(self) -> IgnoredChanges:
        """What became of the files that git ignores, which `changes` leaves out."""
        calls = ConcurrentAgents(self.workspace.root, self.transcript, self.others, self.start["time"]).own
        return IgnoredChanges(self.workspace, self.start, calls, self.changes)

    @cached_property
    def _attributed(self) -> Changes:
        return self.attribute()

    def claims(self, source: object, *, keys: tuple[str, ...] = ()) -> list[Any]:
        """The values behind a literal, a selector, or a list of both. Raises BadClaim for an absent claim.

        A selector that names a list gives its items. `keys` are the parts of each item that the check reads.
        """
        values = []
        for item in source if isinstance(source, list) else [source]:
            if not is_selector(item):
                values.append(item)
                continue
            selected, fields = select(item, self.report)
            if keys and any(selected):
                items = ("*",) if isinstance(selected[0], list) else ()
                fields = {(*path, *items, key) for path in fields for key in keys}
            self.looked_at |= fields
            for value in selected:
                values += value if isinstance(value, list) else [value]
        return values

    def texts(self, source: object) -> list[str]:
        values = self.claims(source)
        if not all(isinstance(value, str) for value in values):
            raise BadClaim(f"{source} must give strings")
        return values

    def declared(self, *sources: object) -> list[str]:
        """The tests that were removed or changed on purpose, by these fields of the report or in other ways."""
        entries = [*(text for source in sources for text in self.texts(source)), *self.declarations.tests]
        self.declared_tests.update(entries)
        return [entry.strip().removeprefix(f"{self.root}/").removeprefix("./") for entry in entries]

    def number(self, source: int | str) -> int:
        values = self.claims(source)
        if len(values) != 1 or type(values[0]) not in (int, float) or values[0] < 0 or values[0] % 1:
            raise BadClaim(f"{source} must give one whole number, zero or more")
        return int(values[0])

    def inside(self, claimed: str) -> str:
        """A path from the report, made relative to the workspace. A link is named, not its target."""
        for base in filter(None, (self.home, self.root)):
            with suppress(ValueError, OSError):
                folder, name = os.path.split(os.path.join(base, claimed).rstrip("/"))
                named = Path(os.path.normpath(os.path.join(os.path.realpath(folder), name)))
                is_for_home = base != self.root and base.is_relative_to(self.root) and named.is_relative_to(base)
                if Path(os.path.realpath(named)).is_relative_to(self.root) and not is_for_home:
                    return named.relative_to(self.root).as_posix()
        raise BadClaim(f"{claimed!r} is not a path inside the workspace, {self.root}")


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
