"""The hook as a process: one event on stdin, the answer on stdout."""

from __future__ import annotations

import os
import sys

from verifier.hooks.dispatch import handle
from verifier.store.codec import decode, encode
from verifier.store.project import find_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import NoReturn

    from verifier.store.codec import Json

BLOCK = 2
MAX_EVENT_BYTES = 128 << 20


def main(registration: str | None = None, role: str = "event") -> NoReturn:
    if sys.flags.no_site:
        sys.meta_path.append(_LateSite())
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    try:
        event = decode(data) if len(data) <= MAX_EVENT_BYTES else _refuse(f"it is over {MAX_EVENT_BYTES} bytes")
    except ValueError as error:
        _refuse(str(error))
    root = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or find_root(event.get("cwd") or os.getcwd()))
    if role == "rewake":
        _rewake(root, event, registration)
    if answer := handle(root, event, os.environ, registration):
        _leave(0, 1, encode(answer) + b"\n")
    _leave(0)


def _rewake(root: str, event: Json, registration: str | None) -> NoReturn:
    from verifier.lifecycle.delivery import rewake
    from verifier.lifecycle.hook import Invocation

    text = rewake(Invocation(root, event, os.environ, registration))
    _leave(BLOCK if text else 0, 2, (text or "").encode())


def _refuse(why: str) -> NoReturn:
    _leave(1, 2, f"verifier: cannot read the hook event on stdin: {why}\n".encode())


def _leave(status: int, descriptor: int = 1, data: bytes = b"") -> NoReturn:
    while data:
        data = data[os.write(descriptor, data) :]
    # Everything is on disk by now, and the interpreter's own shutdown takes milliseconds.
    os._exit(status)


class _LateSite:
    """gate.sh starts Python without `site`, which is slow. This runs it once an import turns out to need it."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        # `copy` probes for Jython's `org`.
        if path is not None or name in sys.stdlib_module_names or name == "org":
            return None
        import site
        from importlib.util import find_spec

        sys.meta_path.remove(self)
        site.main()
        return find_spec(name)
