"""Makes temporary folders that do not outlive this process."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

# `read` returns when this process dies, even by SIGKILL. The second pass is for what a dying program still wrote.
_REMOVER = """trap '' HUP INT TERM QUIT; read _
rm -rf -- "$1"; sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"
"""
_OPEN: ContextVar[tuple[Path, ...]] = ContextVar("scratch_folders", default=())


def open_scratch_folders() -> tuple[Path, ...]:
    """Return the folders that this thread has open. A sandboxed program may write to them."""
    return _OPEN.get()


@contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    folder = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
    null = subprocess.DEVNULL
    command = ["/bin/sh", "-c", _REMOVER, "sh", folder.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=null, stderr=null, start_new_session=True) as remover:
        path = Path(folder.name)
        _OPEN.set((*_OPEN.get(), path))
        try:
            yield path
        finally:
            _OPEN.set(tuple(other for other in _OPEN.get() if other != path))
            folder.cleanup()
            remover.kill()
