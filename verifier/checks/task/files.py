"""Judges the `change` and `within` keys of a task."""

import posixpath
from collections.abc import Callable
from contextlib import suppress

from verifier.analysis.globs import path_matcher
from verifier.analysis.selectors import BadClaim
from verifier.checks.base import listed
from verifier.checks.changes import ChangeFacts
from verifier.checks.context import Context
from verifier.checks.task.needed_files import NeededFiles
from verifier.model.changes import paths_of
from verifier.model.task import RequirementResult, Task


def changed(context: Context, task: Task) -> list[RequirementResult]:
    results: list[RequirementResult] = []
    for entry in task.change:
        found: list[str] = []
        for tree in _trees(context):
            found += filter(entry_matcher(tree, entry), _written(tree))
        if found:
            results.append(("met", f"changed {listed(found, ', ')}"))
        elif doubtful := list(filter(entry_matcher(context, entry), paths_of(context.changes.unclear))):
            results.append(
                ("unmet", f"nothing shows that you changed {doubtful[0]}; if you did, list it in the report")
            )
        else:
            results.append(("unmet", f"the task requires a change to {entry}, and there is none"))
    return results


def within(context: Context, task: Task) -> list[RequirementResult]:
    entries = task.within or []
    scope = listed(entries, ", ") or "nothing"
    own: list[str] = []
    doubtful: list[str] = []
    for_tests: list[str] = []
    for tree in _trees(context):
        # What the task requires to be changed may be changed.
        allowed = _any_matcher(tree, [*entries, *task.change])
        facts = ChangeFacts(tree)
        doubtful += (path for path in paths_of(tree.changes.unclear) + facts.unrecorded if not allowed(path))
        outside = [path for path in tree.changed_for_task if not allowed(path)]
        if not outside:
            continue
        needed = NeededFiles(tree, task, allowed)
        is_ruled_out = _any_matcher(tree, [entry[1:] for entry in entries if entry.startswith("!")])
        for path in outside:
            if is_ruled_out(path):
                own.append(path)
            elif facts.is_spared(path, is_read_only=not entries):
                continue
            elif needed.admits(path):
                for_tests.append(path)
            elif path in needed.holders:
                own.append(f"{path} (add the test that the task names, and leave the rest of the file as it was)")
            else:
                own.append(path)
    if own:
        return [("unmet", f"the task allows changes to {scope}; undo those to {listed(own, ', ')}")]
    if doubtful:
        return [
            ("unchecked", f"outside {scope}, and ignored by git or perhaps someone else's: {listed(doubtful, ', ')}")
        ]
    if for_tests:
        return [("met", f"outside {scope}, changed only what the named tests need: {listed(for_tests, ', ')}")]
    if entries:
        return [("met", f"changed nothing outside {scope}")]
    return [("met", "changed nothing")]


def files_to_change(context: Context, tree: str) -> list[str]:
    """Return the changed files of this tree that the task's `change` names."""
    if not context.task:
        return []
    matchers = [entry_matcher(context, entry) for entry in context.task.change]
    changed = paths_of(context.workspace.diff(context.start["tree"], tree))
    return [path for path in changed if any(matches(path) for matches in matchers)]


def entry_matcher(context: Context, entry: str) -> Callable[[str], bool]:
    """Return a test for the paths that an entry names: a file or folder if one has that name, or else a glob."""
    if entry.startswith("/"):
        for root in (context.root, context.home, context.code_root):
            if root and entry.startswith(f"{root}/"):
                entry = "./" + entry.removeprefix(f"{root}/")
                break
    with suppress(BadClaim):
        named = context.inside(entry)

        def is_named(path: str) -> bool:
            return named == "." or f"{path}/".startswith(f"{named}/")

        if (context.root / named).exists() or any(map(is_named, paths_of(context.changes.all))):
            return is_named
    if context.start_folder != "." and "/" in entry.rstrip("/"):
        return path_matcher([entry, posixpath.normpath(f"{context.start_folder}/{entry}")])
    return path_matcher([entry])


def _any_matcher(context: Context, entries: list[str]) -> Callable[[str], bool]:
    matchers = [(entry_matcher(context, entry.removeprefix("!")), not entry.startswith("!")) for entry in entries]
    return lambda path: next((includes for matches, includes in reversed(matchers) if matches(path)), False)


def _trees(context: Context) -> list[Context]:
    return [context, *context.other_trees]


def _written(context: Context) -> list[str]:
    return context.changed_for_task + ChangeFacts(context).unrecorded
