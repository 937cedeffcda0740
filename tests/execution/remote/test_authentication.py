"""Reaching the broker, without the key, runs nothing and passes nothing."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.execution.remote.judged import checked, sh
from tests.support.events import eventually
from verifier.execution.remote.signing import namespace, sign, verify

KEY = b"k" * 32


def test_a_signature_holds_for_one_key_one_subject_and_one_text():
    signed = sign(KEY, "reports:1", {"status": "é\udc80"}).encode()
    assert json.loads(signed)[1] == verify(KEY, "reports:1", signed) == {"status": "é\udc80"}
    assert verify(b"j" * 32, "reports:1", signed) is None
    assert verify(KEY, "reports:2", signed) is None
    for at in range(len(signed)):
        assert verify(KEY, "reports:1", signed[:at]) is None
        assert verify(KEY, "reports:1", signed[:at] + bytes([signed[at] ^ 1]) + signed[at + 1 :]) is None


@pytest.fixture
def traffic(monkeypatch):
    """Each message that the agent's machine sends or gets, as it lay in the broker."""
    from verifier.execution.remote.broker import Broker

    seen, send, receive = [], Broker.send, Broker.receive

    def sending(broker, box, message):
        seen.append((box, sign(broker.pool.key, box, message)))
        send(broker, box, message)

    def receiving(broker, box, seconds):
        if message := receive(broker, box, seconds):
            seen.append((box, sign(broker.pool.key, box, message)))
        return message

    monkeypatch.setattr(Broker, "send", sending)
    monkeypatch.setattr(Broker, "receive", receiving)
    return seen


def test_a_member_takes_nothing_but_plain_signed_tickets(single, scene):
    from verifier.execution.remote.queueing import TASK, application

    app, redis = application(single.pool), single.server.client()
    ticket = sign(single.pool.key, "ticket", {"job": "0"})
    app.send_task(TASK, [sign(KEY, "ticket", {"job": "0"})])
    app.send_task(TASK, [ticket], link=app.signature("celery.accumulate"))
    app.send_task(TASK, [ticket], serializer="pickle")
    app.send_task("celery.starmap", [{"task": TASK}, [[ticket]]])
    assert checked(scene, single.variables, sh("true")).status == "passed"
    assert single.log.count("not a ticket sealed with the pool's key") == 2
    assert "Refusing to deserialize untrusted content of type pickle" in single.log
    assert "unregistered task of type 'celery.starmap'" in single.log
    # No member listens for Celery's remote control.
    assert (redis.pubsub_channels(), redis.pubsub_numpat(), redis.keys("*pidbox*")) == ([], 0, [])


def test_a_recorded_job_cannot_be_run_again(single, scene, tmp_path, traffic):
    from verifier.execution.remote.broker import UNCLAIMED, Broker, answers, reports
    from verifier.execution.remote.queueing import send_ticket

    checked(scene, single.variables, sh(f"echo >> {tmp_path}/runs"))
    job, broker = traffic[0][0].partition(":")[2], Broker(single.pool)
    grants = [signed for box, signed in traffic if box.startswith("answers")]
    # The ticket and the mark are the same each time, so a recording would do for these two.
    broker.mark(job, UNCLAIMED)
    send_ticket(single.pool, job)
    claim = eventually(lambda: (message := broker.receive(reports(job), 1)) and message["kind"] == "claim" and message)
    box, redis = namespace(single.pool.key) + answers(job, claim["delivery"]), single.server.client()
    redis.rpush(box, *grants)
    eventually(lambda: not redis.exists(box))
    broker.mark(job, "over")
    assert checked(scene, single.variables, sh("true")).status == "passed"
    assert (tmp_path / "runs").read_text() == "\n"


def test_forged_results_are_ignored_and_a_repeated_ticket_runs_nothing(pair, scene, tmp_path, traffic):
    from verifier.execution.remote.queueing import send_ticket

    check = sh(f"cd {tmp_path}; echo >> runs; [ -e lie ] || exit 0; until [ -e go ]; do sleep .1; done; exit 1")
    assert checked(scene, pair.variables, check).status == "passed"
    recorded = [signed for box, signed in traffic if box.startswith("reports")]
    traffic.clear()
    (tmp_path / "lie").touch()
    with ThreadPoolExecutor() as threads:
        result = threads.submit(checked, scene, pair.variables, check)
        try:
            eventually(lambda: (tmp_path / "runs").read_text() == "\n\n")
            box, claim = traffic[0]
            code, passed = json.loads(recorded[-1])
            passed |= {"delivery": json.loads(claim)[1]["delivery"], "number": 10**6}
            forged = [json.dumps([code, passed], separators=(",", ": ")), sign(KEY, box, passed), "junk"]
            pair.server.client().rpush(namespace(pair.pool.key) + box, *recorded, *forged, claim)
            send_ticket(pair.pool, box.partition(":")[2])
            eventually(lambda: any('"job": null' in signed for _, signed in traffic))
        finally:
            (tmp_path / "go").touch()
    assert (result.result().status, (tmp_path / "runs").read_text()) == ("failed", "\n\n")


def test_a_member_gets_no_object_outside_the_snapshot(scene):
    from verifier.errors import CannotJudge
    from verifier.execution.remote.object_source import GitObjectSource

    with pytest.raises(CannotJudge, match="not in the snapshot"):
        GitObjectSource(scene.workspace, [scene.start["tree"]], 1).batch([scene.start["head"]])
