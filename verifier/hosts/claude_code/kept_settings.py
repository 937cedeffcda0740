"""Keeps the hooks on when git removes the file that holds them. The host drops a deleted file's hooks in seconds."""

from __future__ import annotations

import os

from verifier.store.files import read_bytes, remove, write_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.project import Project

LOCAL = ".claude/settings.local.json"
PUT_BACK = f"{LOCAL} was deleted, and verifier has put it back to stay on. `verifier uninstall` turns verifier off."


def save(project: Project, content: bytes) -> None:
    write_bytes(_copy_path(project), content)


def put_back(project: Project) -> str | None:
    """Restore the local settings if they are gone, and return a notice that says so."""
    local = f"{project.root}/{LOCAL}"
    if os.path.lexists(local):
        return None
    copy = read_bytes(_copy_path(project))
    if copy is None:
        return None
    os.makedirs(os.path.dirname(local), exist_ok=True)
    write_bytes(local, copy)
    return PUT_BACK


def forget(project: Project) -> None:
    remove(_copy_path(project))


def _copy_path(project: Project) -> str:
    """Return the path of the saved copy. filter.sh looks for it too."""
    return f"{project.state}/claude-settings.json"
