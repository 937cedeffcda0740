"""Finds a project, and reads its settings. They are cached, so that only a miss imports the models."""

from __future__ import annotations

import os
import stat

from verifier import hosts
from verifier.errors import CannotJudge, ConfigError
from verifier.model.project import SETTINGS, Project, Settings
from verifier.store.files import names_in, read_bytes, read_cache, remove, write_bytes, write_cache
from verifier.store.folders import is_work_tree
from verifier.store.installation import installation_stamp
from verifier.store.migrations import move_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping


def find_root(start: str) -> str:
    """Return the project that a person means by a command in `start`."""
    start = os.path.realpath(start)
    root = session_root(start)
    # A host's worktree serves the project around it, unless a session was started there.
    if _is_hosts_worktree(root) and not has_state(root):
        return session_root(os.path.dirname(root))
    return root


def session_root(start: str) -> str:
    """Return the project of a session that was started in `start`: the nearest folder that has contracts.

    With none, it is the nearest that once had some, or that shows other signs of being a project, else `start`.
    """
    start = os.path.realpath(start)
    folders = []
    for folder in _enclosing_folders(start):
        if _has_contracts(folder):
            return folder
        folders.append(folder)
    for folder in folders:
        if read_cache(Project(folder).compiled_contracts).get("contracts"):
            return folder
    return next((folder for folder in folders if _is_root(folder)), start)


def has_state(folder: str) -> bool:
    return os.path.exists(Project(folder).state)


def contracts_left_behind(project: Project) -> str | None:
    """Return a notice if this worktree lacks contracts of the main checkout.

    A worktree with contracts of its own does not get those that are uncommitted in the main checkout.
    """
    main = _main_checkout(project.root)
    if main is None:
        return None
    folder = f"{main}/{project.settings.contracts}"
    lacking = set(names_in(folder)) - set(names_in(project.contracts))
    names = ", ".join(sorted(name for name in lacking if name.endswith(".json") and _is_contract(f"{folder}/{name}")))
    if not names:
        return None
    return f"This worktree lacks {names} of {main}, so they bind no agent here."


def _enclosing_folders(start: str) -> Iterator[str]:
    """Yield the folders from `start` up to the top of the repository.

    From a linked worktree, go on from the same place in the main checkout.
    """
    folder = start
    while True:
        yield folder
        if is_work_tree(folder):
            if main := _main_checkout(folder):
                yield from _enclosing_folders(main + start.removeprefix(folder))
            return
        parent = os.path.dirname(folder)
        if parent == folder or _is_public(parent):
            return
        folder = parent


def _is_public(folder: str) -> bool:
    """Tell whether this is a shared folder such as /tmp, where anyone may put contracts."""
    return os.path.isdir(folder) and bool(os.stat(folder).st_mode & stat.S_ISVTX)


def _main_checkout(top: str) -> str | None:
    if not os.path.isfile(f"{top}/.git"):
        return None
    link = os.fsdecode(read_bytes(f"{top}/.git") or b"").removeprefix("gitdir: ").rstrip("\r\n")
    git_folder = os.path.realpath(os.path.join(top, link))
    main, is_linked, _ = git_folder.rpartition("/.git/worktrees/")
    return main if is_linked and os.path.isdir(git_folder) else None


def _has_contracts(folder: str) -> bool:
    if os.path.exists(f"{folder}/{SETTINGS}"):
        # A worktree may have the settings, and not the contracts that they point to.
        return not _main_checkout(folder) or bool(names_in(open_project(folder).contracts))
    # Some projects keep other things in contracts/.
    paths = (f"{folder}/contracts/{name}" for name in names_in(f"{folder}/contracts") if name.endswith(".json"))
    return any(_is_contract(path) for path in paths)


def _is_contract(path: str) -> bool:
    try:
        data = read_bytes(path) or b""
    except OSError as error:  # An unreadable contract is a broken one, not an absent one.
        return not isinstance(error, IsADirectoryError)
    return b'"agents"' in data or (b'"extends"' in data and b'"starter"' in data)


def _is_hosts_worktree(folder: str) -> bool:
    return any(os.path.dirname(folder).endswith(f"/{name}") for name in hosts.WORKTREE_FOLDERS)


def _is_root(folder: str) -> bool:
    if has_state(folder):
        return True
    if _is_hosts_worktree(folder):
        return False
    if is_work_tree(folder):
        return True
    # Either alone is too common to mark a project: the home folder has a host's settings.
    has_host_settings = any(os.path.isdir(f"{folder}/{name}") for name in hosts.CONFIG_FOLDERS)
    return has_host_settings and os.path.isdir(f"{folder}/contracts")


def open_project(root: str, environment: Mapping[str, str] = os.environ) -> Project:
    """Open a project. Bad settings never raise: the project then has a `problem`, which every verdict reports."""
    default = Project(root, environment=environment)
    try:
        move_state(default)
    except (CannotJudge, OSError) as error:
        default.problem = f"the state in {root} cannot be moved to {default.state}: {error}"
        return default
    settings, problem = _read_settings(default)
    project = Project(root, settings, problem, environment)
    if not os.path.exists(project.state):
        from verifier.store.orphans import follow_move

        follow_move(project)
    return project


def _read_settings(project: Project) -> tuple[Settings | None, str | None]:
    """Return the settings, or the last good ones with what is wrong now."""
    try:
        data = read_bytes(f"{project.root}/{SETTINGS}")
    except OSError as error:
        return None, str(error)
    cached = read_cache(project.compiled_settings)
    last_good = Settings.from_json(cached.get("settings", {}))
    if data is None:
        if cached and _has_contracts(project.root):
            remove(project.compiled_settings)
            return None, None
        return last_good, None  # The file may have gone together with the contracts.
    key = [installation_stamp(), data.hex()]
    if cached.get("key") == key:
        return last_good, None
    from verifier.contract.settings import parse_settings

    try:
        settings = parse_settings(data, SETTINGS)
    except ConfigError as error:
        return last_good, str(error)
    write_cache(project.compiled_settings, {"key": key, "settings": settings.to_json()})
    return settings, None


def remember_settings(project: Project) -> None:
    """Cache the settings in a state folder that may be new, and the contracts' folder where gate.sh can read it."""
    _read_settings(project)
    if os.path.exists(f"{project.root}/{SETTINGS}") and not project.problem:
        write_bytes(f"{project.state}/contracts-folder", os.fsencode(project.settings.contracts) + b"\n")
