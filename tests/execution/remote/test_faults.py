"""Members and brokers that die, stall, or are not there."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.execution.remote.cluster import LEASE, Cluster, Server
from tests.execution.remote.judged import checked, sh
from tests.support.events import eventually

IMPATIENT = {"wait_seconds": 0.3}

# A program's parent is its supervisor, whose parent is the slot.
SLOT = "$(ps -o ppid= -p $PPID)"


@pytest.fixture
def background():
    threads = ThreadPoolExecutor()
    yield threads.submit
    threads.shutdown(wait=False)


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def hangs_once(runs):
    """The first run notes its member, the slot's process, itself and a child, and then hangs."""
    return sh(f"[ -e {runs} ] && exit 0; sleep 100 & echo $MEMBER {SLOT} $$ $! > {runs}; wait")


def test_a_killed_member_costs_a_retry_and_leaves_no_process(empty, scene, tmp_path, background, monkeypatch):
    from verifier.execution.remote import dispatch

    tickets, send = [], dispatch.send_ticket
    monkeypatch.setattr(dispatch, "send_ticket", lambda *arguments: tickets.append(send(*arguments)))
    empty.join("ash", "birch")
    result = background(checked, scene, empty.variables, hangs_once(tmp_path / "runs"))
    victim, *processes = eventually(lambda: lines(tmp_path / "runs"))[0].split()
    empty.members[victim].kill()
    assert (result.result(60).status, {result.result().ran_on}) == ("passed", {"ash", "birch"} - {victim})
    assert len(tickets) == 1  # It was Celery that delivered it again.
    eventually(lambda: not any(map(is_running, processes)))


def test_a_stalled_slot_loses_its_job_and_stops_it(pair, scene, tmp_path, background):
    result = background(checked, scene, pair.variables, hangs_once(tmp_path / "runs"))
    victim, slot, *processes = eventually(lambda: lines(tmp_path / "runs"))[0].split()
    os.kill(int(slot), signal.SIGSTOP)
    try:
        assert (result.result(60).status, {result.result().ran_on}) == ("passed", {"ash", "birch"} - {victim})
    finally:
        os.kill(int(slot), signal.SIGCONT)
    eventually(lambda: not any(map(is_running, processes)))


def test_a_shutdown_that_reaches_the_program_first_costs_a_retry(pair, scene, tmp_path, background):
    result = background(checked, scene, pair.variables, hangs_once(tmp_path / "runs"))
    _, slot, program, _ = eventually(lambda: lines(tmp_path / "runs"))[0].split()
    os.kill(int(program), signal.SIGTERM)
    eventually(lambda: not is_running(program))
    os.kill(int(slot), signal.SIGTERM)
    assert result.result(60).status == "passed"


def test_a_check_that_kills_every_slot_ends_as_an_error(pair, scene, tmp_path):
    result = checked(scene, pair.variables, sh(f"echo >> {tmp_path}/runs; kill -9 {SLOT}; sleep 100"))
    assert (result.status, len(lines(tmp_path / "runs"))) == ("error", 3)
    assert "3 members died while they had this check" in result.message


def test_a_run_longer_than_the_visibility_timeout_is_made_once(pair, scene, tmp_path, monkeypatch):
    from verifier.execution.remote.broker import Broker

    claims, receive = [], Broker.receive

    def noting(*arguments):
        message = receive(*arguments)
        claims.extend([message] if message and message["kind"] == "claim" else [])
        return message

    monkeypatch.setattr(Broker, "receive", noting)
    result = checked(scene, pair.variables, sh(f"echo >> {tmp_path}/runs; sleep {LEASE * 2.5}"))
    assert (result.status, len(lines(tmp_path / "runs")), len(claims)) == ("passed", 1, 1)


def test_a_busy_pool_is_waited_for_up_to_its_own_deadline(single, scene, tmp_path, background):
    first = background(
        checked, scene, single.variables, sh(f"cd {tmp_path}; >busy; until [ -e go ]; do sleep .1; done")
    )
    eventually((tmp_path / "busy").exists)
    settings = IMPATIENT | {"fallback": True}
    patient = background(checked, scene, single.variables, sh("true"), settings=settings)
    hasty = checked(scene, single.variables, sh(f">{tmp_path}/ran"), settings=settings | {"queue_seconds": 1})
    (tmp_path / "go").touch()
    assert (hasty.status, hasty.message) == ("error", "no member of the pool came free within 1 s")
    assert [(each.result(60).status, each.result().ran_on) for each in (first, patient)] == [("passed", "cedar")] * 2
    checked(scene, single.variables, sh("true"))
    assert not (tmp_path / "ran").exists()


def test_members_with_another_key_are_an_empty_pool(pair, empty, scene):
    result = checked(scene, empty.variables, sh("true"), settings=IMPATIENT)
    assert (result.status, result.ran_on) == ("error", "pool")
    assert f"the pool at redis://127.0.0.1:{pair.server.port}/0 has had no member for 0.3 s" in result.message


def test_an_empty_pool_falls_back_if_so_configured(empty, scene):
    result = checked(scene, empty.variables, sh("grep -q one notes.txt"), settings=IMPATIENT | {"fallback": True})
    assert (result.status, result.ran_on) == ("passed", "local")


def test_a_wrong_password_is_an_error_that_does_not_show_it(server, empty, scene):
    variables = empty.variables | {"VERIFIER_BROKER": server.url.replace(server.password, "hunter2")}
    result = checked(scene, variables, sh("true"), settings={"fallback": True})
    assert result.message == f"the broker redis://127.0.0.1:{server.port}/0 refuses the user name or password"


@pytest.mark.parametrize("way", ["stop", "freeze"])
def test_an_unreachable_broker_is_an_error_or_falls_back(server, scene, tmp_path, way):
    with Server(tmp_path) as own:
        getattr(own, way)()
        variables = Cluster(own, tmp_path).variables
        result = checked(scene, variables, sh("true"), settings=IMPATIENT)
        assert result.status == "error"
        assert result.message.startswith(f"cannot use the broker redis://127.0.0.1:{own.port}/0: ")
        assert own.password not in result.message
        result = checked(scene, variables, sh("true"), settings=IMPATIENT | {"fallback": True})
        assert (result.status, result.ran_on) == ("passed", "local")


def test_jobs_outlive_a_broker_that_loses_its_data(server, scene, tmp_path, background):
    with Server(tmp_path) as own, Cluster(own, tmp_path) as cluster:
        variables = cluster.join("ash").variables
        waits = sh(f"cd {tmp_path}; echo >> runs; until [ -e go ]; do sleep .1; done")
        running = background(checked, scene, variables, waits)
        eventually((tmp_path / "runs").exists)
        queued = background(checked, scene, variables, sh("true"))
        eventually(lambda: own.client().keys("*:jobs"))
        own.stop()
        own.start()
        (tmp_path / "go").touch()
        assert [each.result(60).status for each in (running, queued)] == ["passed", "passed"]
        assert len(lines(tmp_path / "runs")) == 1
        assert own.password not in cluster.log
