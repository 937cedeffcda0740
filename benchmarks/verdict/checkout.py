"""Keeps a clone of the project, which is put back as it was before each measurement."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.verdict.plan import Edit
from verifier.contract.projects import open_project
from verifier.store import workers
from verifier.testing import Host
from verifier.testing.process import clean_environment

TOOLS = ("node", "npm", "pnpm", "yarn", "bun", "uv", "poetry")
HOST_SECONDS = 3600


class Checkout:
    def __init__(self, repository: Path, root: Path, setup: str) -> None:
        self.root = root
        subprocess.run(["git", "clone", "-q", repository, root], check=True)
        subprocess.run(setup, shell=True, cwd=root, check=True)
        self._commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=root, text=True).strip()
        self._installed = {path for path, _ in self._entries()}

    def require_match(self, edit: Edit) -> None:
        path = self.root / edit.file
        if not path.is_file() or path.read_text(encoding="utf-8").count(edit.old) != 1:
            raise SystemExit(f"{edit.file} must hold this text exactly once: {edit.old!r}")

    def commit(self, host: Host, edit: Edit) -> None:
        path = self.root / edit.file
        path.write_text(path.read_text(encoding="utf-8").replace(edit.old, edit.new), encoding="utf-8")
        self.run(host, "git commit -qam 'Break a test'")

    def run(self, host: Host, line: str) -> None:
        done = subprocess.run(line, shell=True, cwd=self.root, env=host.environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{line} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")

    @contextmanager
    def fresh_host(self) -> Iterator[Host]:
        """Give a host with a new home, so that no run, copy, cache or failure is remembered from an earlier one."""
        with TemporaryDirectory(prefix="home-", dir=self.root.parent, ignore_cleanup_errors=True) as folder:
            home = Path(folder)
            host = Host(self.root, home, {"PATH": clean_environment(home, *TOOLS)["PATH"]}, timeout=HOST_SECONDS)
            try:
                yield host
            finally:
                workers.stop(open_project(str(self.root), host.environment))
                self._put_back()

    def _put_back(self) -> None:
        subprocess.run(["git", "reset", "-q", "--hard", self._commit], cwd=self.root, check=True)
        for path, is_folder in self._entries():
            if path in self._installed:
                continue
            if is_folder:
                shutil.rmtree(path)
            else:
                os.remove(path)

    def _entries(self) -> Iterator[tuple[str, bool]]:
        """Yield each path outside `.git`, and whether it is a folder. Runners keep caches among their packages too."""
        for folder, folders, files in os.walk(self.root):
            if ".git" in folders:
                folders.remove(".git")
            for name in files:
                yield f"{folder}/{name}", False
            for name in folders:
                yield f"{folder}/{name}", not os.path.islink(f"{folder}/{name}")
