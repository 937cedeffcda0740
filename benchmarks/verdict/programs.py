"""Lists the programs that a worker runs, by watching its processes. It needs Linux, and sees nothing elsewhere."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from verifier.model.project import Project
from verifier.store import workers

POLL_SECONDS = 0.02


@dataclass
class SeenProgram:
    command: str
    is_on_copy: bool
    began: float
    ended: float


@contextmanager
def watching(project: Project) -> Iterator[dict[int, SeenProgram]]:
    """Give the programs by process id, as they are seen. One that ends between two looks is missed."""
    seen: dict[int, SeenProgram] = {}
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(POLL_SECONDS):
            with suppress(OSError, ValueError):  # The worker may not have started, and a process may just have ended.
                _look(project, seen)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield seen
    finally:
        stop.set()
        thread.join()


def _look(project: Project, seen: dict[int, SeenProgram]) -> None:
    now = time.time()
    worker = int(Path(workers.lock_path(project)).read_text())
    for child in _children(worker):
        if not _is_supervisor(child):
            continue
        # Later children are orphans that the supervisor has adopted.
        for program in _children(child)[:1]:
            if program in seen:
                seen[program].ended = now
            elif (command := _command(program)) and not _is_supervisor(program):
                is_on_copy = not Path(os.readlink(f"/proc/{program}/cwd")).is_relative_to(project.root)
                seen[program] = SeenProgram(command.replace(f"{project.root}/", ""), is_on_copy, now, now)


def _children(process: int) -> list[int]:
    children: list[int] = []
    for listing in Path(f"/proc/{process}/task").glob("*/children"):
        children.extend(map(int, listing.read_text().split()))
    return children


def _command(process: int) -> str:
    return " ".join(Path(f"/proc/{process}/cmdline").read_text(errors="replace").replace("\0", " ").split())


def _is_supervisor(process: int) -> bool:
    return "execution/supervisor.py" in _command(process)
