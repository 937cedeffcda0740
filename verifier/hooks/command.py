"""Runs the hook as a process, which reads one event on stdin and writes the answer on stdout."""

from __future__ import annotations

import os
import sys

from verifier import hosts
from verifier.contract.projects import find_root, session_root
from verifier.hooks.dispatch import handle
from verifier.store.files import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import NoReturn
MAX_EVENT_BYTES = 128 << 20


def main(registration: str | None = None, role: str = "event", host_name: str | None = None) -> NoReturn:
    if sys.flags.no_site:
        sys.meta_path.append(_LateSite())
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        _refuse(f"it is over {MAX_EVENT_BYTES} bytes")
    try:
        payload = decode(data)
    except ValueError as error:
        _refuse(str(error))
    host = hosts.named(host_name)
    started_in = os.environ.get(host.project_variable)
    root = session_root(started_in) if started_in else find_root(host.working_folder(payload) or os.getcwd())
    output = handle(root, payload, os.environ, registration, host=host, role=role, abandoned=_is_unheard)
    for line in filter(None, (*output.preface, output.body)):
        sys.stdout.buffer.write(encode(line) + b"\n")
    _exit(output.status, output.stderr)


def _is_unheard() -> bool:
    """Tell whether the host has closed our output. One that dies, or kills only our shell, leaves us running."""
    import select

    poller = select.poll()
    poller.register(sys.stdout, select.POLLHUP)
    return any(events & (select.POLLHUP | select.POLLERR) for _, events in poller.poll(0))


def _refuse(why: str) -> NoReturn:
    _exit(1, f"verifier: cannot read the hook event on stdin: {why}\n")


def _exit(status: int, complaint: str) -> NoReturn:
    sys.stderr.buffer.write(complaint.encode())
    sys.stdout.flush()
    sys.stderr.flush()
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
