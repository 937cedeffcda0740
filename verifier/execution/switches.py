"""Names the variables that keep package managers and build tools from changing what the user has installed."""

import os
from collections.abc import Mapping
from pathlib import Path

from verifier.runners.toolchains import BUILD_FOLDER_VARIABLES
from verifier.workspace.folders import is_environment

# Each switch has a path that shows that there is something to protect. With nothing installed, a run needs its install.
_ANYWHERE = (
    ("node_modules", "pnpm_config_verify_deps_before_run", "false"),  # pnpm 11 and 12 install before `run` and `exec`
    ("node_modules/.modules.yaml", "npm_config_verify_deps_before_run", "false"),  # for pnpm 10; npm warns of it
)
# These tools would make an environment in the user's own folders for each copy's path, and leave it there.
_ON_A_COPY = {
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    "PDM_IGNORE_SAVED_PYTHON": "1",  # the saved path is that of the original's environment
}


def switches_anywhere(folder: Path) -> dict[str, str]:
    """Return the switches for any run in `folder`."""
    places = (folder, *folder.parents)
    return {name: value for sign, name, value in _ANYWHERE if any(os.path.exists(place / sign) for place in places)}


def switches_elsewhere(root: Path, cwd: str, variables: Mapping[str, str], *, is_copy: bool) -> dict[str, str]:
    """Return the further switches for a run in a copy or a worktree."""
    folder = root / cwd
    switches = {name: str(folder / build) for name, build in BUILD_FOLDER_VARIABLES.items()}
    # uv would install this checkout into the user's environment. A worktree may have one of its own.
    name = variables.get("UV_PROJECT_ENVIRONMENT") or ".venv"
    environment = next(filter(is_environment, (place / name for place in (folder, *folder.parents))), None)
    if environment and (is_copy or _is_shared(environment, root, name)):
        switches["UV_NO_SYNC"] = "1"
    if is_copy:
        switches |= _ON_A_COPY | {"HATCH_DATA_DIR": str(root.parent / ".verifier-hatch")}
    return switches


def _is_shared(environment: Path, worktree: Path, name: str) -> bool:
    # One above the worktree is the project's, which uv does not use: it makes a new one.
    is_used = environment.is_relative_to(worktree) or Path(name).is_absolute()
    return is_used and not environment.resolve().is_relative_to(worktree)
