"""Finds the parts of a repository that were renamed or deleted, and runs their programs where each tree has them."""

import posixpath
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from verifier.analysis.globs import path_matcher
from verifier.execution.model import Execution, Executor, Program
from verifier.runners.linting.model import LintOutput
from verifier.runners.model import CaseResult
from verifier.suite.overlay import with_files
from verifier.suite.selection import gives_results
from verifier.workspace import Workspace
from verifier.workspace.git import Entry

_is_leftover = path_matcher(["*.md", "*.rst", "LICENSE*", ".gitignore", ".gitkeep"])


@dataclass(frozen=True)
class PartChanges:
    moved: dict[str, str] = field(default_factory=dict)
    """This has the new folder of each part that was renamed, by its old one."""
    deleted: set[str] = field(default_factory=set)
    old_words: dict[str, str] = field(default_factory=dict)
    """This has what stood in a pinned command, for each argument that followed a renamed part."""
    added: list[Program] = field(default_factory=list)
    """These are the programs of the checks that the start lacked."""


def files_in(folder: str, entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """Return the entries below a folder, named from it."""
    if folder == ".":
        return dict(entries)
    prefix = f"{folder}/"
    return {path.removeprefix(prefix): entry for path, entry in entries.items() if path.startswith(prefix)}


def follow(path: str, moved: Mapping[str, str]) -> str:
    """Return where a path is once these folders have moved. The innermost folder decides."""
    for folder in sorted(moved, key=lambda name: (name == ".", -len(name))):
        if folder == "." or f"{path}/".startswith(f"{folder}/"):
            return posixpath.normpath(f"{moved[folder]}/{posixpath.relpath(f'/{path}', f'/{folder}')}")
    return path


def find_part_changes(
    workspace: Workspace, start: str, end: str, old_parts: Collection[str], new_parts: Collection[str]
) -> PartChanges:
    """Find what became of the parts that the end lacks. One whose files are still there keeps its checks."""
    changes = PartChanges()
    lost = sorted(set(old_parts).difference(new_parts))
    if not lost:
        return changes
    before, after = workspace.entries(start), workspace.entries(end)
    arrived = {path: entry for path, entry in after.items() if path not in before}
    renames = [(change.old_path, change.path) for change in workspace.diff(start, end) if change.old_path]
    for part in lost:
        files, left = files_in(part, before), files_in(part, after)
        # A deleted part may leave its README or an ignore file behind.
        is_empty = all(map(_is_leftover, left))
        own_files = {name for name in files if "/" not in name}
        scores: Counter[str] = Counter()
        for folder in _destinations(files, renames).difference(old_parts, changes.moved.values()):
            there = files_in(folder, arrived)
            shared = files.keys() & there.keys()
            if is_empty:
                # A part that was moved out of the survey's sight is still judged.
                is_same_part = folder in new_parts or own_files <= shared
            else:
                is_same_part = folder in new_parts and 2 * len(shared) > len(files)
            if is_same_part and any(_is_move(part, folder, old, new) for old, new in renames):
                scores[folder] = len(shared) + sum(files[name] == there[name] for name in shared)
        if scores:
            changes.moved[part] = max(sorted(scores), key=scores.__getitem__)
        elif is_empty and part != ".":
            changes.deleted.add(part)
    return changes


def _destinations(files: Collection[str], renames: list[tuple[str, str]]) -> set[str]:
    """Return the folders in which a renamed file has the name that one of these files has."""
    found = set()
    for _, path in renames:
        names = path.split("/")
        for depth in range(len(names)):
            if "/".join(names[depth:]) in files:
                found.add("/".join(names[:depth]) or ".")
    return found


def _is_move(part: str, folder: str, old: str, new: str) -> bool:
    return (part == "." or old.startswith(f"{part}/")) and (folder == "." or new.startswith(f"{folder}/"))


class PartsExecutor:
    """Runs the programs of new and renamed parts on trees that lack their folders."""

    def __init__(self, executor: Executor, workspace: Workspace, start: str, end: str, changes: PartChanges) -> None:
        self._executor, self._workspace, self._changes = executor, workspace, changes
        self._start, self._end = start, end
        self._back = {new: old for old, new in changes.moved.items()}
        self._entries = cache(workspace.entries)

    def run(self, program: Program, tree: str | None = None) -> Execution:
        if tree is None or tree == self._end:
            return self._executor.run(program, tree)
        has_folder = bool(files_in(program.cwd, self._entries(tree)))
        if tree == self._start or not has_folder:
            earlier = self._as_at_start(program)
            if self._has_no_past(program, earlier, tree):
                return _nothing_found(program)
            # Moving the starting files instead would make what the rename broke look like an old failure.
            execution = self._executor.run(earlier, tree)
            if execution.cases and earlier.cwd != program.cwd:
                return replace(execution, cases=tuple(self._as_at_end(case, tree) for case in execution.cases))
            return execution
        if program.cwd in self._back:
            tree = self._with_restored_files(tree, self._back[program.cwd])
        return self._executor.run(program, tree)

    def _as_at_start(self, program: Program) -> Program:
        return replace(
            program,
            argv=tuple(self._changes.old_words.get(word, word) for word in program.argv),
            cwd=follow(program.cwd, self._back),
            before=tuple(map(self._as_at_start, program.before)),
            defined_in=tuple(follow(path, self._back) for path in program.defined_in),
        )

    def _as_at_end(self, case: CaseResult, tree: str) -> CaseResult:
        """Return a result under the id that its test has now, if the id opens with its file's path from the top."""
        path = case.test.file
        if path not in self._entries(tree) or not case.id.startswith(path):
            return case
        return replace(case, id=follow(path, self._changes.moved) + case.id.removeprefix(path))

    def _has_no_past(self, program: Program, earlier: Program, tree: str) -> bool:
        added = [other for other in self._changes.added if other.cwd == program.cwd]
        if added and not files_in(earlier.cwd, self._entries(tree)):
            return True
        # A test command that was not there yet fails just as one whose tests fail.
        return program.runs_tests and not gives_results(program) and any(other.argv == program.argv for other in added)

    def _with_restored_files(self, tree: str, old_folder: str) -> str:
        """Return the tree with what was put back in a part's old folder, such as its starting tests, in the new one."""
        restored = [path for path in self._entries(tree) if path not in self._entries(self._end)]
        inside = [path for path in restored if old_folder == "." or path.startswith(f"{old_folder}/")]
        contents = self._workspace.read_many(tree, inside)
        moved = {follow(path, self._changes.moved): content for path, content in contents.items()}
        return with_files(self._workspace, self._workspace.overlay(tree, self._end, inside), moved)


def _nothing_found(program: Program) -> Execution:
    """Return a run with no test and no finding, so that nothing is excused as old."""
    if program.lints:
        return Execution(0, "", 0, lint=LintOutput())
    if gives_results(program):
        return Execution(0, "", 0, cases=())
    return Execution(0, "", 0)
