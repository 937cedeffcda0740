"""What a program inherits, and what it leaves behind."""

import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from tests.support.scene import environment
from verifier.errors import Cancelled, CannotJudge
from verifier.execution import process
from verifier.execution.cancelling import cancelled_by
from verifier.execution.execute import execute
from verifier.execution.model import Program

DAEMON = """
import os, time
if not os.fork():
    os.setsid()
    if not os.fork():
        open("new", "w").write(str(os.getpid()))
        os.rename("new", "pid")
        time.sleep(60)
    os._exit(0)
while not os.path.exists("pid"):
    time.sleep(0.01)
"""


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def has_ended(folder):
    state = subprocess.run(["ps", "-o", "stat=", "-p", (folder / "pid").read_text()], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


@pytest.mark.parametrize("adopts", {False, process.ADOPTS_ORPHANS})
def test_a_daemon_ends_with_its_run_and_a_bystander_does_not(tmp_path, monkeypatch, adopts):
    monkeypatch.setattr(process, "ADOPTS_ORPHANS", adopts)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=tmp_path) as bystander:
        assert execute(Program((sys.executable, "-c", DAEMON), 30), tmp_path, environment()).exit_status == 0
        assert eventually(lambda: has_ended(tmp_path))
        assert bystander.poll() is None


def test_a_daemon_ends_when_time_is_up(tmp_path):
    with pytest.raises(CannotJudge, match="timed out"):
        execute(Program((sys.executable, "-c", DAEMON + "time.sleep(60)"), 2), tmp_path, environment())
    assert eventually(lambda: has_ended(tmp_path))


SLOW_TEARDOWN = """
import os, time, pytest
@pytest.fixture(scope="session")
def database():
    os.mkdir("database")
    yield
    time.sleep(0.3)
    os.rmdir("database")
def test_slow(database):
    time.sleep(60)
"""


@pytest.mark.parametrize("adopts", {False, process.ADOPTS_ORPHANS})
def test_a_suite_that_is_stopped_tears_down_though_its_script_ends_first(tmp_path, monkeypatch, adopts):
    monkeypatch.setattr(process, "ADOPTS_ORPHANS", adopts)
    (tmp_path / "test_slow.py").write_text(SLOW_TEARDOWN)
    script = f"import os, subprocess; subprocess.Popen([{sys.executable!r}, '-m', 'pytest']); os.wait()"
    with pytest.raises(Cancelled), cancelled_by(SimpleNamespace(is_set=(tmp_path / "database").exists)):
        execute(Program((sys.executable, "-c", script), 60), tmp_path, environment())
    assert not (tmp_path / "database").exists()


def test_a_killed_verifier_leaves_no_copy_and_no_daemon(tmp_path):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    program = f"import os; os.chdir({str(tmp_path)!r})\n{DAEMON}time.sleep(60)"
    script = f"""
from tests.support.scene import Scene
scene = Scene({str(tmp_path)!r}, {{".gitignore": ".env", ".env": "A=1"}})
scene.check({{"type": "no_regressions", "run": [{sys.executable!r}, "-c", {program!r}, "{{junit}}"]}})
"""
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(temporary)}) as verifier:
        try:
            assert eventually((tmp_path / "pid").exists)
            assert list(temporary.glob("verifier-copy-*/in/*/.env"))
        finally:
            verifier.kill()
    assert eventually(lambda: not os.listdir(temporary))
    assert eventually(lambda: has_ended(tmp_path))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGQUIT])
def test_an_ignored_signal_is_not_inherited(tmp_path, number):
    code = f"import signal; assert signal.getsignal({int(number)}) != signal.SIG_IGN"
    previous = signal.signal(number, signal.SIG_IGN)
    try:
        assert execute(Program((sys.executable, "-c", code), 30), tmp_path, environment()).exit_status == 0
    finally:
        signal.signal(number, previous)
