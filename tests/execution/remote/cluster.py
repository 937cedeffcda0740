"""A real Redis or Valkey server on loopback, and real members, each in a folder of its own."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.support.events import eventually
from verifier.execution.remote.settings import open_pool

SERVER = shutil.which("redis-server") or shutil.which("valkey-server")
LEASE = 2


class Server:
    def __init__(self, folder):
        self.folder, self.password = Path(folder), secrets.token_hex(8)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        log = self.folder / f"server-{time.time_ns()}.log"
        options = {"bind": "127.0.0.1", "port": self.port, "requirepass": self.password, "save": "", "dir": self.folder}
        with log.open("wb") as output:
            arguments = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
            self._process = subprocess.Popen([SERVER, *arguments], stdout=output, stderr=output)
        eventually(lambda: "Ready to accept" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()

    def client(self):
        from redis import Redis

        return Redis.from_url(self.url)

    def freeze(self):
        """It takes connections, and never answers."""
        self._process.send_signal(signal.SIGSTOP)

    def stop(self):
        self._process.kill()
        self._process.wait()


class Member:
    def __init__(self, folder, name, variables, *options):
        self.name, self.folder = name, folder / f"member {name}"
        self.folder.mkdir(parents=True, exist_ok=True)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = [sys.executable, "-m", "verifier", "worker", "--remote", "--name", name, "--folder", "kept", *options]
        environment = {"PATH": path, "HOME": str(self.folder), "MEMBER": name} | variables
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    """A pool with a key of its own, so that several can share a server."""

    def __init__(self, server, folder, lease=LEASE):
        self.server, self.folder, self.members = server, Path(folder), {}
        self.key = secrets.token_hex(32)
        self.variables = {
            "VERIFIER_BROKER": server.url,
            "VERIFIER_REMOTE_KEY": self.key,
            "VERIFIER_REMOTE_LEASE_SECONDS": str(lease),
        }
        self.pool = open_pool({}, self.variables)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for member in self.members.values():
            member.kill()

    def join(self, *names, options=(), **variables):
        self.members |= {name: Member(self.folder, name, self.variables | variables, *options) for name in names}
        for member in map(self.members.get, names):
            eventually(lambda member=member: "has joined" in member.log or member.process.poll() is not None)
            assert member.process.poll() is None, member.log
        return self

    @property
    def log(self):
        return "".join(member.log for member in self.members.values())
