"""Keeps a member's git objects between jobs, so that it fetches only what it lacks."""

import base64
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from verifier.execution.remote.signing import Message
from verifier.workspace.contents import FILTER_ATTRIBUTES
from verifier.workspace.git import Git

KEEP_DAYS = 7
_MAX_OBJECTS_PER_REQUEST = 5000
# The member's own settings, such as autocrlf, must not change what is checked out.
_NO_USER_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
}
_COMMIT_IDENTITY = {f"GIT_{role}_{key}": "verifier" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}


class ObjectCache:
    def __init__(self, folder: Path, tree: str) -> None:
        self._format = "sha256" if len(tree) == 64 else "sha1"
        self._folder = folder / self._format
        self._git = Git(str(self._folder), _NO_USER_CONFIG | {"GIT_DIR": str(self._folder)})

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Hold the cache for a job. Old objects are deleted, at most once a day, when no job is using any."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with open(self._folder / "lock", "ab") as lock:
            tidied = self._folder / "tidied"
            if not tidied.exists() or time.time() - tidied.stat().st_mtime > 86_400:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._prune()
                    tidied.touch()
            fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    def fetch_missing(self, trees: list[str], fetch: Callable[[list[str]], Message]) -> int:
        """Fetch the trees' missing objects, one folder level at a time. Return how many were fetched."""
        fetched = 0
        answers = self._git("cat-file", "--batch-check", stdin=_lines(trees)).decode().splitlines()
        missing = [answer.split()[0] for answer in answers if answer.endswith(" missing")]
        while missing := missing or self._missing_under(trees):
            batch = fetch(missing[:_MAX_OBJECTS_PER_REQUEST])
            self._git("unpack-objects", "-q", stdin=base64.b64decode(batch["pack"]))
            fetched += batch["count"]
            del missing[: batch["count"]]
        return fetched

    def check_out(self, tree: str, base: str | None, folder: Path) -> None:
        """Check out `tree`. With a `base`, the repository gets one commit, whose tree is `base`."""
        git = Git(str(folder), _NO_USER_CONFIG | _COMMIT_IDENTITY | {"GIT_DIR": ".git", "GIT_WORK_TREE": "."})
        outside = Git(str(folder), _NO_USER_CONFIG)
        outside("init", "--quiet", "--template=", f"--object-format={self._format}", "--initial-branch=main")
        (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(self._folder / "objects") + b"\n")
        # The objects hold what the agent's working tree held, so no filter may run on them again.
        (folder / ".git/info").mkdir(exist_ok=True)
        (folder / ".git/info/attributes").write_text(f"* -{' -'.join(FILTER_ATTRIBUTES)}\n")
        git("read-tree", tree)
        git("checkout-index", "--all", "--force", "--index")
        if base:
            git("update-ref", "HEAD", git("commit-tree", "-m", "HEAD of the workspace", base).decode().strip())
            git("reset", "--quiet")

    def _missing_under(self, trees: list[str]) -> list[str]:
        listing = self._git("rev-list", "--objects", "--quiet", "--missing=print", *trees)
        return [line[1:] for line in listing.decode().splitlines() if line.startswith("?")]

    def _prune(self) -> None:
        self._git("init", "--quiet", "--bare", "--template=", f"--object-format={self._format}")
        self._git("prune", f"--expire={KEEP_DAYS}.days.ago")


def _lines(names: list[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
