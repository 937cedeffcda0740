"""Knows where this package is installed."""

from __future__ import annotations

import os
import sys

from verifier.store.files import write_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.project import Project

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
GATE = "verifier/hooks/gate.sh"
"""Registered hook commands name this path, so it cannot move."""
LAUNCHER = "launcher"
"""This file lies in a project's state. Portable hook commands name it too."""


def installation_stamp() -> str:
    """Return a stamp that changes whenever this package is installed again, upgraded or removed."""
    try:
        status = os.stat(f"{PACKAGE}/__init__.py")
    except OSError:
        return ""
    return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"


def write_launcher(project: Project) -> None:
    """Leave a script by which a portable hook goes straight to gate.sh."""
    from shlex import quote

    folder = os.path.dirname(PACKAGE)
    python, gate = quote(sys.executable), quote(f"{folder}/{GATE}")
    script = f'[ -x {python} ] && [ -r {gate} ] && set -- {python} {quote(folder)} "$@" && . {gate}\n'
    write_bytes(f"{project.state}/{LAUNCHER}", os.fsencode(script))
