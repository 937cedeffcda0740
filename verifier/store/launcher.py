"""A note of where verifier is installed, which lets a portable hook go straight to gate.sh."""

from __future__ import annotations

import os
import sys

from verifier.store.files import write_bytes
from verifier.store.project import STATE
from verifier.store.workers import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.store.project import Project

GATE = "verifier/hooks/gate.sh"
LAUNCHER = f"{STATE}/launcher"


def remember(project: Project) -> None:
    from shlex import quote

    folder = os.path.dirname(PACKAGE)
    python, gate = quote(sys.executable), quote(f"{folder}/{GATE}")
    script = f'[ -x {python} ] && [ -r {gate} ] && set -- {python} {quote(folder)} "$@" && . {gate}\n'
    write_bytes(f"{project.root}/{LAUNCHER}", os.fsencode(script))
