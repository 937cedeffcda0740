"""Finds what a change removed: while it is still imported, or without a word."""

import os
import re
from collections.abc import Iterator
from itertools import chain

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.modules.index import is_indexed, module_name
from verifier.analysis.syntax.modules.model import ModuleUse, PublicDefinition
from verifier.checks.loose_ends.change import IndexedChange, is_by_hand
from verifier.runners.manifests import imported_package

_CLEARS_OUT = re.compile(r"(?i)\b(unused|dead code|deprecat\w+|obsolete|revert\w*)\b")


def broken_imports(change: IndexedChange) -> Iterator[tuple[str, SourceFinding]]:
    """Yield each use that the start satisfied and the change does not, after the changed file that is its cause."""
    lost = {path: names for path in change.paths if (names := _lost_names(change, path))}
    every_lost = set().union(*lost.values())
    changed = set(change.paths)
    for path in sorted(_importers(change, lost)):
        old_path, reported = change.old_paths.get(path, path), set()
        for use in change.new.module(path).uses:
            may_be_lost = path != old_path or not every_lost.isdisjoint([*re.split(r"[./]", use.module), *use.names])
            if use.is_guarded or (use.names and not may_be_lost) or change.new.provider(path, use):
                continue
            origin = change.old.provider(old_path, use)
            module = change.new.provider(path, use._replace(names=()))
            wanted = f"`{'.'.join(use.names)}` from `{use.module}`" if module else f"`{use.module}`"
            if not origin or wanted in reported or _may_come_from_elsewhere(change, path, use, origin, module):
                continue
            # A folder is there for as long as a file is in it.
            inside = (other for other in lost if other.startswith(f"{origin}/"))
            causes = chain([origin, module or ""], inside, {old_path} - {path})
            if cause := next(filter(changed.__contains__, causes), None):
                reported.add(wanted)
                message = f"still imports {wanted}, which is no longer there (it was in {origin})"
                yield cause, SourceFinding(path, use.line, message)


def vanished_definitions(change: IndexedChange) -> Iterator[SourceFinding]:
    """Yield the public definitions that are gone, though they were not moved, renamed, or dropped by their callers."""
    gone: dict[tuple[str, str], PublicDefinition] = {}
    kept: set[str] = set()
    for path in change.product:
        old, new = change.old.module(path), change.new.module(path)
        is_readable = path not in change.after.paths or (path in change.written and new.is_read)
        if is_readable and is_by_hand(change.before.text(path)):
            gone |= {(path, name): old.public[name] for name in old.public.keys() - new.public.keys() - new.names}
        for name in new.public.keys() - old.public.keys():
            kept |= {name.rpartition(".")[2], new.public[name].body}
        kept |= old.called - new.called
    if not gone or _CLEARS_OUT.search(change.said):
        return
    said = _words(change.said)
    for (path, name), definition in sorted(gone.items()):
        owner, _, own_name = name.rpartition(".")
        if (path, owner) in gone or own_name in kept or definition.body in kept or _words(own_name) <= said:
            continue
        is_file_gone = path not in change.after.paths
        if not (is_file_gone and _words(module_name(path)) <= said):
            message = f"no longer defines `{name}`, and nothing says so: put it back, or say that you removed it"
            yield SourceFinding(path, definition.line, message)


def _words(text: str) -> set[str]:
    """Return the words of prose or of a name, so that `export_csv` is mentioned by "the CSV exports"."""
    return {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", text)}


def _lost_names(change: IndexedChange, path: str) -> set[str]:
    if path not in change.before.paths or path.endswith(".go"):
        return set()
    if path not in change.after.paths:
        return {module_name(path), *change.old.module(path).names} if is_indexed(path) else {module_name(path)}
    if not is_indexed(path):
        return set()
    old, new = change.old.module(path), change.new.module(path)
    names = old.names - new.names
    for star in set(old.stars).difference(new.stars):
        if source := change.old.provider(path, ModuleUse(star, (), 0)):
            names |= change.old.module(source).names
    return names


def _importers(change: IndexedChange, lost: dict[str, set[str]]) -> set[str]:
    """Return the files that may need what was lost, and those that were moved away from what they import."""
    mentions = change.new.mentioning({*map(module_name, lost), *set().union(*lost.values())} - {"default"})
    found = set(change.old_paths)
    for path, names in lost.items():
        naming_module = mentions.get(module_name(path), set())
        if path not in change.after.paths or "default" in names:
            found |= naming_module
        # Most files mention a name such as `os`, and few take it from a module that merely imported it.
        borrowed = {word for use in change.old.module(path).uses for word in (use.module, *use.names)}
        is_package = os.path.basename(path).startswith(("__init__.", "index."))
        for name in names - {"default"}:
            found |= mentions[name] & naming_module if name in borrowed and not is_package else mentions[name]
    return set(change.after.load(path for path in found if is_indexed(path) and not path.endswith(".go")))


def _may_come_from_elsewhere(
    change: IndexedChange, importer: str, use: ModuleUse, origin: str, module: str | None
) -> bool:
    """Tell whether what seems to be missing may be built, installed, or found in a way that the index cannot follow."""
    is_relative, package = use.module.startswith("."), imported_package(importer, use.module)
    # A file `flask.py` that imports `flask` is only named after the package that is meant.
    imports = (imported_package(origin, inner.module) for inner in change.old.module(origin).uses)
    if os.path.basename(origin) == f"{package}.py" and package in imports:
        return True
    if origin in change.after.paths:
        return module is None and not is_relative
    if (change.context.root / origin).is_file() or change.is_ignored(origin):
        return True
    if importer.endswith(".py"):
        if change.new.module(os.path.join(os.path.dirname(origin), "__init__.py")).is_open:
            return True
        still_there = package and change.new.provider(importer, ModuleUse(package, (), 0))
        if still_there in change.after.paths:
            return False
    return not is_relative and change.manifests.provide(importer, use.module)
