"""Makes our folders, and names the files in them."""

from __future__ import annotations

import os

from verifier.model.project import SETTINGS
from verifier.store.files import names_in, remove, write_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.project import Project

MAX_NAME = 100
PROBE_BYTES = 1 << 16

_FORMATTER_SIGNS = ("package.json", "biome.json", "biome.jsonc", ".prettierrc", ".prettierrc.json")
# Neither reads a nested .gitignore. Prettier skips a file that lacks its pragma, but not one that it parses as JSON.
_AGAINST_FORMATTERS = {
    "biome.jsonc": b'{ "root": false, "files": { "includes": ["!**"] } }\n',
    ".prettierrc": b'{ "requirePragma": true, "parser": "yaml" }\n',
}


def prepare(project: Project) -> None:
    if not os.path.isdir(project.root):
        raise FileNotFoundError(f"the project {project.root} is gone")
    markers = (project.active, project.unwatched, project.untraced, project.workspace_locks)
    for folder in (project.user_folder, project.state, project.runs, project.queue, project.sessions, *markers):
        os.makedirs(folder, 0o700, exist_ok=True)


def write_fault(project: Project) -> str | None:
    """Return why no run can be recorded, as on a disk that is full or read-only, or None if one can."""
    probe = f"{project.runs}/.{os.urandom(4).hex()}.probe"
    try:
        prepare(project)
        # A small write may still fit where a run's files do not.
        write_bytes(probe, bytes(PROBE_BYTES))
        remove(probe)
    except OSError as error:
        return f"{project.state} cannot be written: {error.strerror or error}"
    return None


def make_generated(folder: str, root: str) -> None:
    """Make a folder that git, and the formatters of a JavaScript project, leave alone."""
    files = {".gitignore": b"*\n"}
    if any(os.path.exists(f"{root}/{sign}") for sign in _FORMATTER_SIGNS):
        files |= _AGAINST_FORMATTERS
    os.makedirs(folder, exist_ok=True)
    for name, content in files.items():
        if not os.path.exists(f"{folder}/{name}"):
            write_bytes(f"{folder}/{name}", content, mode=0o666)


def ids_in(folder: str) -> list[str]:
    """Return the agents that have a verdict in the folder."""
    return [name.removesuffix(".json") for name in names_in(folder) if name.endswith(".json")]


def folder_in_the_way(project: Project) -> str | None:
    """Return why a folder for verdicts cannot be taken: git and the checks would stop seeing the user's files in it."""
    for key, name in (("verified", project.settings.verified), ("rejected", project.settings.rejected)):
        folder = f"{project.root}/{name}"
        is_ours = os.path.exists(f"{folder}/.gitignore")
        if not is_ours and any(not file.endswith(".json") for file in names_in(folder)):
            return f'{name}/ holds files of your own; set {key} = "FOLDER" in {SETTINGS}'
    return None


def is_work_tree(folder: str) -> bool:
    """Tell whether the folder has a real `.git`. A sandbox can leave an empty one behind, even in /tmp."""
    return os.path.isfile(f"{folder}/.git") or os.path.exists(f"{folder}/.git/HEAD")


def safe_name(identifier: object) -> str:
    """Return an id from the host as a file name that cannot leave its folder or pass for an option."""
    text = str(identifier)
    kept = "".join(map(_safe_character, text[:MAX_NAME])).lstrip("-")
    if kept and kept == text:
        return text
    from zlib import crc32

    return f"{kept[: MAX_NAME - 9]}_{crc32(text.encode(errors='backslashreplace')):08x}"


def _safe_character(character: str) -> str:
    is_safe = character.isascii() and (character.isalnum() or character in "-_@")
    return character if is_safe else "_"
