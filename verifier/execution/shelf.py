"""Keeps one copy of each workspace between runs, in a private folder that does not outlive this process."""

import atexit
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from verifier.execution.kept_files import KeptFiles
from verifier.execution.scratch import private_folder, remove
from verifier.workspace import Workspace

MOST_KEPT = 3
IDLE_SECONDS = 600
_TIDY_SECONDS = 2


class _Kept(NamedTuple):
    files: KeptFiles
    store: str
    since: float


class Shelf:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._kept: dict[str, _Kept] = {}
        self._folder: Path | None = None
        self._cleanup = ExitStack()
        self._is_tidying = False

    def folder(self) -> Path:
        """Return the folder of the kept copies, which is made at the first call."""
        with self._lock:
            if self._folder is None or not self._folder.is_dir():
                self._folder = self._cleanup.enter_context(private_folder("verifier-kept-")).resolve()
            return self._folder

    @contextmanager
    def lend(self, workspace: Workspace, root: Path, *, keep: bool) -> Iterator[KeptFiles]:
        """Yield the files for a copy at `root`, which no other run has meanwhile. `keep` keeps what is left of them."""
        files = self._take(workspace) or KeptFiles(Path(tempfile.mkdtemp(dir=self.folder())))
        try:
            yield files
        finally:
            if not (keep and self._keep(workspace, files, root)):
                remove(files.home)

    def tidy(self) -> None:
        """Remove the copies that are idle or too many, and those whose workspace is gone."""
        with self._lock:
            newest = list(self._kept)[-MOST_KEPT:]
            unwanted = []
            for root, kept in list(self._kept.items()):
                if root not in newest or time.time() - kept.since > IDLE_SECONDS or not os.path.isdir(root):
                    unwanted.append(self._kept.pop(root))
        for kept in unwanted:
            remove(kept.files.home)

    def close(self) -> None:
        with self._lock:
            self._kept.clear()
            self._cleanup.close()

    def _take(self, workspace: Workspace) -> KeptFiles | None:
        with self._lock:
            # Another worktree of the project has nearly the same files.
            for root in (workspace.root, *self._kept):
                if root in self._kept and self._kept[root].store == workspace.store:
                    files = self._kept.pop(root).files
                    if files.home.is_dir():
                        return files
        return None

    def _keep(self, workspace: Workspace, files: KeptFiles, root: Path) -> bool:
        # With TMPDIR in the workspace, the next snapshot would hold the copy.
        if workspace.root in self._kept or files.home.is_relative_to(workspace.root):
            return False
        try:
            files.take_back(root)
        except OSError:
            return False
        with self._lock:
            if workspace.root in self._kept:
                return False
            self._kept[workspace.root] = _Kept(files, workspace.store, time.time())
            if not self._is_tidying:
                self._is_tidying = True
                threading.Thread(target=self._tidy_until_empty, daemon=True).start()
        self.tidy()
        return True

    def _tidy_until_empty(self) -> None:
        while True:
            time.sleep(_TIDY_SECONDS)
            self.tidy()
            with self._lock:
                if not self._kept:
                    self._is_tidying = False
                    return


SHELF = Shelf()
atexit.register(SHELF.close)
