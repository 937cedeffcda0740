"""Finding a project, and reading its settings. They are cached, so that only a miss imports the models."""

from __future__ import annotations

import os

from verifier import hosts
from verifier.errors import ConfigError
from verifier.model.project import SETTINGS, STATE, Project, Settings
from verifier.store.files import read_bytes, read_cache, write_bytes, write_cache
from verifier.store.installation import installation_stamp


def find_root(start: str) -> str:
    """The nearest folder at or above `start` that uses verifier, else the top of its repository, else `start`."""
    folder = start = os.path.realpath(start)
    while not _is_root(folder):
        if folder == os.path.dirname(folder):
            return start
        folder = os.path.dirname(folder)
    return folder


def _is_root(folder: str) -> bool:
    if os.path.exists(f"{folder}/{STATE}"):
        return True
    # A host's worktrees lie inside the project that they serve.
    if any(os.path.dirname(folder).endswith(f"/{name}") for name in hosts.WORKTREE_FOLDERS):
        return False
    if os.path.exists(f"{folder}/{SETTINGS}") or os.path.exists(f"{folder}/.git"):
        return True
    # Either alone is too common to mark a project: the home folder has a host's settings.
    has_host_settings = any(os.path.isdir(f"{folder}/{name}") for name in hosts.CONFIG_FOLDERS)
    return has_host_settings and os.path.isdir(f"{folder}/contracts")


def open_project(root: str) -> Project:
    """Never raises for bad settings: the project then has a `problem`, which every verdict reports."""
    try:
        data = read_bytes(f"{root}/{SETTINGS}")
    except OSError as error:
        return Project(root, problem=str(error))
    if data is None:
        return Project(root)
    cache, key = f"{root}/{STATE}/settings.json", [installation_stamp(), data.hex()]
    cached = read_cache(cache)
    last_good = Settings.from_json(cached.get("settings", {}))
    if cached.get("key") == key:
        return Project(root, last_good)
    from verifier.contract.settings import parse_settings

    try:
        settings = parse_settings(data, SETTINGS)
    except ConfigError as error:
        return Project(root, last_good, str(error))
    write_cache(cache, {"key": key, "settings": settings.to_json()})
    return Project(root, settings)


def note_contracts_folder(project: Project) -> None:
    """Leave the name of the contracts folder where gate.sh can read it without parsing TOML."""
    if os.path.exists(f"{project.root}/{SETTINGS}") and not project.problem:
        write_bytes(f"{project.state}/contracts-folder", os.fsencode(project.settings.contracts) + b"\n")
