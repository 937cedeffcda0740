"""Finds lock files and migrations that did not follow a change.

A lock file's own tool is asked first. A migration tool is not, since it would connect to the user's database.
"""

import os
import re
from collections.abc import Iterator

from verifier.analysis.source_findings import SourceFinding, line_at
from verifier.analysis.syntax.database import MIGRATION_TOOLS, MigrationTool
from verifier.analysis.syntax.layout import is_test_path, is_vendored
from verifier.analysis.syntax.modules.index import folders_above
from verifier.analysis.syntax.sources import Sources
from verifier.checks.base import listed
from verifier.checks.loose_ends.change import IndexedChange
from verifier.errors import CannotJudge
from verifier.execution.model import Program
from verifier.runners.lock_files import LOCK_FILES, OFFLINE, LockFile
from verifier.workspace.installed import package_name

TOOL_SECONDS = 30


def stale_lock_files(change: IndexedChange) -> Iterator[SourceFinding]:
    own = [path for path in change.paths if not is_vendored(path) and not is_test_path(path)]
    for kind in LOCK_FILES:
        manifests: dict[str, list[str]] = {}
        for path in own:
            name = os.path.basename(path)
            is_relevant = name in (kind.manifest, kind.name) and path in change.after.paths
            if is_relevant and (folder := _locked_in(change.after, kind, path)) is not None:
                manifests.setdefault(folder, []).append(path.removesuffix(name) + kind.manifest)
        for folder, paths in manifests.items():
            lock = folder + kind.name
            unlocked = {path: _not_followed(change, kind, path, lock) for path in paths}
            path = max(unlocked, key=lambda manifest: len(unlocked[manifest]))
            is_stale = _ask(change, kind.command, folder, kind.complaint)
            source = change.after.text(path)
            if is_stale is None:
                is_stale = bool(unlocked[path])
            # npm does not mind a package that only the lock file still has.
            locked = change.after.text(lock)
            if is_stale or any(name not in source and f'/{name}"' in locked for name in unlocked[path]):
                offset = min((source.find(name) for name in unlocked[path] if name in source), default=0)
                names = f" for {listed(unlocked[path], ', ')}" if unlocked[path] else ""
                message = f"is out of step with {lock}{names}: update the lock file with its own tool"
                yield SourceFinding(path, line_at(source, offset), message)


def missing_migrations(change: IndexedChange) -> Iterator[SourceFinding]:
    changed = set(change.paths)
    for tool in MIGRATION_TOOLS:
        schemas = [path for path in change.paths if re.search(tool.schemas, path) and not is_test_path(path)]
        migrations = schemas and list(filter(re.compile(tool.migrations).search, change.after.paths))
        if not migrations:
            continue
        old, new = (_statements(tool, sources, schemas) for sources in (change.before, change.after))
        places = {
            path: line for statement, (path, line) in (old | new).items() if (statement in old) != (statement in new)
        }
        for path, line in places.items():
            own = _migrations_of(tool, path, migrations)
            if own and changed.isdisjoint(own):
                yield SourceFinding(path, line, "changes the database's schema, and no migration does: add one")


def _migrations_of(tool: MigrationTool, schema: str, migrations: list[str]) -> list[str]:
    """Return the migrations that are nearest to a schema."""
    for folder in folders_above(schema):
        if found := [path for path in migrations if path.startswith(folder + tool.folder)]:
            return found
    return []


def _statements(tool: MigrationTool, sources: Sources, paths: list[str]) -> dict[str, tuple[str, int]]:
    found: dict[str, tuple[str, int]] = {}
    for path, source in sources.load(paths).items():
        if not re.search(tool.migrations, path):
            found |= {statement: (path, line) for statement, line in tool.read(path, source)}
    return found


def _ask(change: IndexedChange, command: str, folder: str, complaint: str) -> bool | None:
    """Return whether a tool finds a fault that the start did not have, or None if it cannot tell."""
    if not command:
        return None
    context = change.context
    argv, cwd = tuple(command.split()), folder.rstrip("/") or "."
    program = Program(argv, TOOL_SECONDS, cwd, OFFLINE, may_write=True, look_up=True, is_optional=True)
    try:
        now = context.run(program)
        if not re.search(complaint, now.output):
            return False if now.succeeded else None
        at_start = context.run(program, context.start["tree"])
    except CannotJudge:
        return None
    return True if at_start.succeeded and not re.search(complaint, at_start.output) else None


def _locked_in(sources: Sources, kind: LockFile, path: str) -> str | None:
    """Return the folder of the lock file that covers a manifest: its own, or that of a workspace which lists it."""
    own = os.path.dirname(path)
    folder = next((folder for folder in folders_above(path) if folder + kind.name in sources.paths), None)
    if folder is None or folder.rstrip("/") == own:
        return folder
    member = own.removeprefix(folder)
    listing = sources.text(folder + kind.name) + sources.text(folder + kind.manifest)
    patterns = (f'{member}"', f"  {member}:", f'{os.path.dirname(member)}/*"')
    return folder if any(pattern in listing for pattern in patterns) else None


def _not_followed(change: IndexedChange, kind: LockFile, manifest: str, lock: str) -> list[str]:
    """Return the packages whose entries in the manifest changed, where the lock file shows no sign of it."""
    old = kind.wanted(change.before.text(change.old_paths.get(manifest, manifest)))
    new = kind.wanted(change.after.text(manifest))
    locked = change.after.text(lock)
    spelled = package_name(locked)
    names = {name for name, _ in new - old if package_name(name) not in spelled}
    if kind.records_ranges and locked == change.before.text(lock):
        names = {name for name, _ in old ^ new}
    # Not every lock file records what a workspace's members take from each other.
    return sorted(names - change.manifests.own_packages)
