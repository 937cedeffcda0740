"""Temporary folders that do not outlive this process."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# `read` returns when this process dies, even by SIGKILL. The second pass is for what a dying program still wrote.
_REMOVER = """trap '' HUP INT TERM QUIT; read _
rm -rf -- "$1"; sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"
"""


@contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    folder = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
    null = subprocess.DEVNULL
    command = ["/bin/sh", "-c", _REMOVER, "sh", folder.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=null, stderr=null, start_new_session=True) as remover:
        try:
            yield Path(folder.name)
        finally:
            folder.cleanup()
            remover.kill()
