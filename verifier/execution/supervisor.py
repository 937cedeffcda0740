"""Acts as the parent process of a check's program, and ends all that the program started, daemons too.

It runs as a script, so it imports only the standard library. Its argument is a socket, on which it reads one request
and writes one reply. The other end closes when time is up or the verifier dies, even by SIGKILL.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_MAX_ROUNDS = 100
_POLL_SECONDS = 0.02


def main() -> None:
    channel = int(sys.argv[1])
    with open(channel, "rb", closefd=False) as stream:
        request = json.loads(stream.readline())
    # A program may signal its whole group. It inherits ignored and blocked signals, but not handlers.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    adopts = request["adopt"] and _adopt_orphans()
    marker = f"VERIFIER_RUN_{os.urandom(12).hex()}"
    reply: dict[str, int | str]
    try:
        program = subprocess.Popen(request["argv"], cwd=request["cwd"], env=request["env"] | {marker: "1"})
    except (OSError, ValueError) as error:
        reply = {"error": str(getattr(error, "strerror", error))}
    else:
        stopping = threading.Event()
        arguments = (channel, program.pid, request["signal"], request["grace"], stopping)
        stopper = threading.Thread(target=_stop_on_close, args=arguments, daemon=True)
        stopper.start()
        reply = {"status": _wait_for(program.pid)}
        # A script or a sandbox tool ends at once, and a child of it does the clearing up.
        while stopping.is_set() and stopper.is_alive() and (_has_children() if adopts else _marked(marker)):
            time.sleep(_POLL_SECONDS)
        if adopts:
            _kill_children()
        else:
            _kill_marked(marker)
    with suppress(OSError):
        os.write(channel, json.dumps(reply).encode())
    os.killpg(0, signal.SIGKILL)


def _adopt_orphans() -> bool:
    """Have Linux make us the parent of every descendant whose own parent exits."""
    if not os.path.exists("/proc/self/stat"):
        return False
    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def _stop_on_close(channel: int, pid: int, number: int, grace: float, stopping: threading.Event) -> None:
    with suppress(OSError):
        os.read(channel, 1)
    stopping.set()
    os.killpg(0, number)
    time.sleep(grace)
    _kill(pid)


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _wait_for(pid: int) -> int:
    """Wait for the program, and return its exit status.

    Also reap the orphans that end meanwhile, since a test may wait for its daemon to be gone.
    """
    while True:
        ended, status = os.wait()
        if ended == pid:
            return os.waitstatus_to_exitcode(status)


def _kill_children() -> None:
    """Kill all descendants. Each round makes the next generation our children."""
    for _ in range(_MAX_ROUNDS):
        killed = [pid for pid in _children() if _kill(pid)]
        if not killed:
            return
        for pid in killed:
            os.waitpid(pid, 0)


def _children() -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            parent = file.read().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                children.append(int(name))
    return children


def _kill_marked(marker: str) -> None:
    for _ in range(_MAX_ROUNDS):
        if not [pid for pid in _marked(marker) if _kill(pid)]:
            return


def _marked(marker: str) -> list[int]:
    """Return the processes that inherited this run's marker variable, for systems where orphans cannot be adopted."""
    try:
        listing = subprocess.run(["/bin/ps", "axeww", "-o", "pid=", "-o", "command="], capture_output=True).stdout
    except OSError:
        return []
    return [int(line.split()[0]) for line in listing.splitlines() if f" {marker}=1".encode() in line]


def _kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return False
    return True


if __name__ == "__main__":
    main()
