"""Finds the packages that a copy of the start borrows in another state than the start had. A new one is no change."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from verifier.execution.model import Execution, Program
from verifier.model.changes import paths_of
from verifier.model.snapshot import Snapshot
from verifier.runners.declared_packages import Declared, declared_packages, language_of
from verifier.runners.registry import UNKNOWN, runner_for
from verifier.workspace import Workspace
from verifier.workspace.installed import is_python_folder, package_folders, package_name, packages_in, read_installed

_INSTALLERS = {"pip", "uv", "wheel"}
_NODE_SOURCES = (".js", ".cjs", ".mjs", ".ts")
_NO_MODULE = re.compile(r"No module named '(\w+)")


class ChangedPackages:
    """`project` differs from the workspace's root when the agent has a worktree."""

    def __init__(
        self, workspace: Workspace, start: Snapshot, end: Snapshot, environment: Mapping[str, str], project: Path
    ) -> None:
        self._workspace, self._start, self._end, self._environment = workspace, start, end, environment
        self._checkouts = (Path(workspace.root), project)
        self._recorded = read_installed(workspace.store, start.get("installed"))["packages"]

    def find(self, program: Program, execution: Execution, loaded: Collection[str]) -> list[str]:
        """Describe each change that may explain a run. Its Python, if it ran one, had the folders `loaded`."""
        folders = {
            *self._recorded,
            *package_folders(self._workspace.root, self._workspace.ignored(), self._environment),
        }
        if loaded:
            folders = {folder for folder in folders if not is_python_folder(folder) or self._is_inside(folder)}
            folders.update(loaded)
        changes: list[str] = []
        for ending in (".py", ".js", ".php"):
            if not _may_load(program, ending):
                continue
            own = sorted(folder for folder in folders if _language(folder) == ending)
            for folder in own:
                if folder in self._recorded:
                    changes += self._since_record(folder)
                elif folder in loaded and not self._is_inside(folder):
                    changes += self._without_record(folder, execution)
            if not own or not all(folder in self._recorded for folder in own):
                changes += self._no_longer_declared(ending)
        return list(dict.fromkeys(changes))

    def _since_record(self, folder: str) -> Iterator[str]:
        then, now = self._recorded[folder], packages_in(folder)
        is_python = is_python_folder(folder)
        for name in sorted(then):
            if is_python and name in _INSTALLERS:
                continue
            if name not in now:
                yield f"the package {name} was removed"
            elif now[name] != then[name] and not (is_python and name in self._own_installs(folder)):
                yield f"another version of {name} was installed"
        yield from (f"the installed {name} was edited" for name in self._edited(folder) if name in then)

    def _without_record(self, folder: str, execution: Execution) -> Iterator[str]:
        """Go by times in an environment that nobody knew of at the start. What the start names was there then."""
        if not self._start["time"] or not self._is_new(Path(folder)):
            return
        own = self._own_installs(folder) | _INSTALLERS
        for record in Path(folder).glob("*.dist-info"):
            name = _name_of(record)
            if self._is_new(record) and name not in own and self._start_names(name):
                yield f"{name} was installed anew in {folder}"
        for module in _NO_MODULE.findall(execution.printed):
            yield f"{module} may have been removed from {folder}"

    def _no_longer_declared(self, ending: str) -> Iterator[str]:
        """Go by manifests and lock files, since what is installed may have followed them."""
        trees = self._start["tree"], self._end["tree"]
        paths = [path for path in paths_of(self._workspace.diff(*trees)) if language_of(path) == ending]
        then, now = (self._declared(tree, paths) for tree in trees)
        for name, version in sorted(then.keys() - now.keys()):
            yield f"{name} was changed or removed in {then[name, version]}"

    def _declared(self, tree: str, paths: list[str]) -> dict[Declared, str]:
        files = self._workspace.read_many(tree, paths)
        return {package: path for path in sorted(files) for package in declared_packages(path, files[path])}

    def _edited(self, folder: str) -> Iterator[str]:
        """Yield the packages that have a source file which is newer than the start, and were not installed since."""
        if is_python_folder(folder):
            for record in Path(folder).glob("*.dist-info/RECORD"):
                files = (line.partition(",")[0] for line in record.read_text(errors="replace").splitlines())
                sources = (Path(folder, file) for file in files if file.endswith(".py"))
                if not self._is_new(record.parent) and any(map(self._is_new, sources)):
                    yield _name_of(record.parent)
        elif _language(folder) == ".js":
            for name, version in self._recorded[folder].items():
                package = Path(folder, name)
                if version != "link" and self._has_new_source(package):
                    yield name

    def _has_new_source(self, package: Path) -> bool:
        with suppress(OSError):
            # An installer may set the modification times of what it unpacks.
            if (package / "package.json").stat().st_ctime >= self._start["time"]:
                return False
            for folder, subfolders, files in os.walk(package):
                subfolders[:] = [name for name in subfolders if name != "node_modules" and not name.startswith(".")]
                if any(self._is_new(Path(folder, name)) for name in files if name.endswith(_NODE_SOURCES)):
                    return True
        return False

    def _own_installs(self, folder: str) -> set[str]:
        """Return the packages that were installed from the project itself. A copy has its own code for those."""
        found = set()
        for origin in Path(folder).glob("*.dist-info/direct_url.json"):
            text = origin.read_text(errors="replace")
            is_own = any(re.search(rf'"{re.escape(checkout.as_uri())}[/"]', text) for checkout in self._checkouts)
            if is_own and '"dir_info"' in text:
                found.add(_name_of(origin.parent))
        return found

    def _start_names(self, package: str) -> bool:
        pattern = package.replace("-", "[-_.]")
        return bool(
            self._workspace.git("grep", "-l", "-I", "-i", "-w", "-e", pattern, self._start["tree"], check=False)
        )

    def _is_new(self, path: Path) -> bool:
        try:
            return path.stat().st_mtime >= self._start["time"]
        except OSError:
            return False

    def _is_inside(self, folder: str) -> bool:
        return any(map(Path(folder).is_relative_to, self._checkouts))


def _name_of(record: Path) -> str:
    return package_name(record.stem.partition("-")[0])


def _language(folder: str) -> str:
    if is_python_folder(folder):
        return ".py"
    return ".php" if folder.endswith("/vendor") else ".js"


def _may_load(program: Program, ending: str) -> bool:
    runner = runner_for(program)
    if program.before or runner is UNKNOWN or not program.runs_tests:
        return True
    return bool(re.search(runner.source_files, f"source{ending}"))
