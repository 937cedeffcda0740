"""Finds imports of packages that no manifest declares."""

from collections.abc import Iterator

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.modules.index import ModuleIndex, is_indexed, module_name
from verifier.checks.loose_ends.change import IndexedChange
from verifier.runners.manifests import Manifests, import_names, imported_package, is_manifest


def undeclared_imports(change: IndexedChange) -> Iterator[SourceFinding]:
    """Yield the first import of each package that the change brought in, or whose declaration it removed."""
    dropped: set[str] = set()
    old_manifests = Manifests(change.before, change.manifests.environments)
    for path in filter(is_manifest, change.paths):
        for package in old_manifests.names_in(path) - change.manifests.names_in(path):
            dropped |= {package, *import_names(package)}
    importers = change.written.union(*change.new.mentioning(dropped).values())
    found: dict[str, SourceFinding] = {}
    for path in sorted(filter(is_indexed, importers)):
        for package, line in _undeclared(change.new, change.manifests, path):
            message = f"imports {package}, which no manifest declares: another machine will not have it"
            found.setdefault(package, SourceFinding(path, line, message))
    ignored = set(map(module_name, change.ignored))
    for package, paths in change.old.mentioning(found).items():
        old = (name for path in filter(is_indexed, paths) for name, _ in _undeclared(change.old, old_manifests, path))
        if package not in ignored and package not in old:
            yield found[package]


def _undeclared(index: ModuleIndex, manifests: Manifests, path: str) -> Iterator[tuple[str, int]]:
    if not manifests.govern(path):
        return
    uses = index.module(path).uses
    optional = {imported_package(path, use.module) for use in uses if use.is_guarded}
    for use in uses:
        package = imported_package(path, use.module)
        if not package or package in optional or use.is_for_types or manifests.provide(path, use.module):
            continue
        if path.endswith(".py"):
            if package not in index.python_roots:
                yield package, use.line
        elif not index.script_file(path, use.module) and not manifests.may_be_alias(package):
            yield package, use.line
