"""Serves a job's git objects from the agent's machine."""

import base64
from collections.abc import Iterable

from verifier.errors import CannotJudge
from verifier.execution.remote.signing import Message
from verifier.workspace import Workspace
from verifier.workspace.git import fields

BATCH_BYTES = 4 << 20
MAX_FILE_MEGABYTES = 100


class GitObjectSource:
    """Serves only the objects of these trees. Raises CannotJudge if they exceed the size limits."""

    def __init__(self, workspace: Workspace, trees: Iterable[str], max_megabytes: int) -> None:
        self._workspace = workspace
        self._sizes: dict[str, int] = {}
        for tree in trees:
            self._sizes[tree] = 0
            files = {}
            for line in fields(workspace.git("ls-tree", "-r", "-t", "-l", "-z", "--full-tree", tree)):
                about, _, path = line.partition("\t")
                _, _, name, size = about.split()
                files[path] = self._sizes[name] = int(size) if size.isdigit() else 0
            _require_within_limits(files, max_megabytes)

    def batch(self, wanted: list[str]) -> Message:
        """Return a git pack of as many of the wanted objects as fit in a batch, and their count."""
        if not self._sizes.keys() >= set(wanted):
            raise CannotJudge("a member asked for git objects that are not in the snapshot")
        size = count = 0
        while count < len(wanted) and size < BATCH_BYTES:
            size += self._sizes[wanted[count]]
            count += 1
        names = "".join(f"{name}\n" for name in wanted[:count]).encode()
        pack = self._workspace.git("pack-objects", "--stdout", "--quiet", "--window=0", "--compression=1", stdin=names)
        return {"count": count, "pack": base64.b64encode(pack).decode()}


def _require_within_limits(files: dict[str, int], max_megabytes: int) -> None:
    largest = max(files, key=files.__getitem__, default="")
    if (total := sum(files.values())) > max_megabytes << 20:
        raise CannotJudge(
            f"the snapshot or its HEAD has {total / 2**20:.1f} MB, and the limit for a job is {max_megabytes} MB;"
            f" have git ignore large files such as {largest}, or raise `max_megabytes` under [remote]"
        )
    if files.get(largest, 0) > MAX_FILE_MEGABYTES << 20:
        raise CannotJudge(f"{largest} is larger than the limit of {MAX_FILE_MEGABYTES} MB for a file of a remote job")
