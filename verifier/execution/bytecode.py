"""Removes stale .pyc files. Python checks only a source's size and mtime in seconds, and can miss a quick edit."""

import os
from contextlib import suppress
from pathlib import Path

from verifier.workspace.folders import own_folders


def drop_stale_bytecode(root: Path) -> None:
    """Remove what was compiled before its source last changed. A fresh cache would recompile every dependency."""
    for folder, files in own_folders(root):
        parent, name = os.path.split(folder)
        if name != "__pycache__":
            continue
        for file in files:
            compiled, source = os.path.join(folder, file), os.path.join(parent, file.partition(".")[0] + ".py")
            with suppress(OSError):
                if file.endswith(".pyc") and os.stat(source).st_ctime_ns >= os.stat(compiled).st_mtime_ns:
                    os.unlink(compiled)
