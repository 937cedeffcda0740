"""Lists Codex's agent types: the built-in ones, and the roles that TOML files define."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path

from verifier.errors import ConfigError
from verifier.hosts.codex.agents import user_config_folder
from verifier.model.aliases import Json
from verifier.model.contract import MAIN
from verifier.model.diagnosis import Diagnosis
from verifier.store.user_files import as_text

BUILT_IN_WRITERS = ("default", "worker")


def agent_types(root: Path) -> tuple[set[str], list[Diagnosis]]:
    roles, unreadable = read_roles(root, os.environ)
    return {*BUILT_IN_WRITERS, "explorer", *roles}, unreadable


def writing_agents(root: Path, *, personal: bool) -> list[str]:
    environment = os.environ if personal else None
    roles, _ = read_roles(root, environment)
    names = dict.fromkeys([*BUILT_IN_WRITERS, *sorted(roles)])
    return [name for name in names if name != MAIN and roles.get(name, {}).get("sandbox_mode") != "read-only"]


def read_roles(root: Path, environment: Mapping[str, str] | None) -> tuple[dict[str, Json], list[Diagnosis]]:
    """Return each role's fields by its name, and a diagnosis for each file that cannot be read.

    The user's own are included if there is an `environment` to find them by.
    """
    files = []
    if environment is not None:
        files += sorted(Path(user_config_folder(environment)).glob("agents/**/*.toml"))
    files += sorted((root / ".codex").glob("agents/**/*.toml"))
    roles, unreadable = {}, []
    for file in files:
        try:
            fields = tomllib.loads(as_text(file.read_bytes(), file.name))
        except (ConfigError, OSError, tomllib.TOMLDecodeError) as error:
            unreadable.append(Diagnosis("warned", f"{file} cannot be read: {error}", "Mend the file."))
            fields = {}
        roles[str(fields.get("name") or file.stem)] = fields
    return roles, unreadable
