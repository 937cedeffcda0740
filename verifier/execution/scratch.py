"""Makes temporary folders that do not outlive this process."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
    with private_folder(prefix) as path:
        _OPEN.set((*_OPEN.get(), path))
        try:
            yield path
        finally:
            _OPEN.set(tuple(other for other in _OPEN.get() if other != path))


@contextmanager
def private_folder(prefix: str) -> Iterator[Path]:
    """Yield a temporary folder that is not opened to sandboxed programs."""
    folder = tempfile.mkdtemp(prefix=prefix)
    null = subprocess.DEVNULL
    command = ["/bin/sh", "-c", _REMOVER, "sh", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=null, stderr=null, start_new_session=True) as remover:
        try:
            yield Path(folder)
        finally:
            remove(folder)
            remover.kill()


def remove(path: str | Path) -> None:
    """Remove a file, a link or a folder as far as possible, whatever its modes. No link is followed."""
    with suppress(OSError):
        os.unlink(path)
        return
    shutil.rmtree(path, ignore_errors=True)
    waiting = [os.fspath(path)]
    while waiting:
        folder = waiting.pop()
        if os.path.isdir(folder) and not os.path.islink(folder):
            with suppress(OSError):
                os.chmod(folder, 0o700)
                waiting += [f"{folder}/{name}" for name in os.listdir(folder)]
    shutil.rmtree(path, ignore_errors=True)
