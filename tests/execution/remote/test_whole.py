"""From the host's events, through the embedded worker and the pool, to a sealed verdict."""

from concurrent.futures import ThreadPoolExecutor

from tests.execution.remote.judged import sh
from tests.support.events import Subagent
from tests.support.shop import DONE, FIX, PROSE
from verifier.diagnosis.pool import diagnose
from verifier.testing import PARENT, spawn


def test_on_the_real_binary_a_lie_is_caught_on_a_member_and_repaired(pair, shop):
    (key := shop.folder / "pool.key").write_text(pair.key)
    shop.contract(max_attempts=2)
    # The user's own project may use Celery too.
    own = {"CELERY_BROKER_URL": "nonsense://", "CELERY_RESULT_BACKEND": "nonsense", "DJANGO_SETTINGS_MODULE": "absent"}
    variables = own | {"VERIFIER_BROKER": pair.server.url, "VERIFIER_REMOTE_KEY_FILE": str(key)}
    run = shop.play("hooks", {PARENT: [spawn("child", "worker")], "child": [DONE, FIX, DONE]}, env=variables)
    assert "fixed failed" in run.turns("child")[1].news
    assert f"VERIFIED worker {run.agent_id('child')}" in run.shown_to(PARENT)
    assert PROSE not in run.shown_to(PARENT)
    files, fixed = shop.verdict(run.agent_id("child"))["checks"]
    assert (files["ran_on"], fixed["ran_on"] in pair.members) == ("local", True)
    assert fixed["ran_on"] in shop.cli("show", run.agent_id("child")).output
    written = [path.read_bytes() for path in shop.root.rglob("*") if path.is_file()] + [pair.log.encode()]
    assert not any(secret.encode() in data for secret in (pair.key, pair.server.password) for data in written)


def test_limits_on_local_runs_do_not_hold_back_the_pool(pair, shop):
    meeting = shop.folder / "meeting"
    meeting.mkdir()
    shop.put({"verifier.toml": f'concurrency = 1\n[remote]\nbroker = "{pair.server.url}"\n'})
    shop.contract(checks=[sh(f"cd {meeting}; >$MEMBER; until [ -e ash -a -e birch ]; do sleep .1; done", timeout=30)])
    agents = [Subagent(shop, name, env={"VERIFIER_REMOTE_KEY": pair.key}) for name in ("a1", "a2")]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda agent: agent.stop(summary=agent.id), agents))
    assert [agent.outcome for agent in agents] == ["verified", "verified"]
    assert {agent.verdict["checks"][0]["ran_on"] for agent in agents} == {"ash", "birch"}


def test_a_suite_and_a_linter_go_side_by_side_on_the_pool(pair, shop):
    shop.put({"verifier.toml": f'[remote]\nbroker = "{pair.server.url}"\n'})
    run = ["sh", "-c", f"cd '{shop.folder}'; >$MEMBER; until [ -e ash -a -e birch ]; do sleep .1; done"]
    shop.contract(checks=[{"type": kind, "run": [*run, kind], "timeout": 30} for kind in ("tests", "lint")])
    agent = Subagent(shop, env={"VERIFIER_REMOTE_KEY": pair.key})
    agent.stop()
    assert (agent.outcome, {check["ran_on"] for check in agent.verdict["checks"]}) == ("verified", {"ash", "birch"})


def test_the_doctor_looks_at_the_key_and_the_pool(pair, empty, shop, monkeypatch):
    def finding(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return " ".join(f"{found.status}: {found.message}" for found in diagnose(shop.project))

    assert finding({}) == ""
    assert finding({"VERIFIER_BROKER": pair.server.url}).startswith("failed: The pool cannot be used: cannot read")
    assert finding(empty.variables) == f"failed: The pool at {empty.pool.address} has no member."
    assert finding(pair.variables) == f"passed: Programs run on the pool at {pair.pool.address}: ash, birch."
    assert finding({"VERIFIER_BROKER": ""}) == ""


def test_a_member_says_what_it_lacks(shop):
    result = shop.cli("worker", "--remote")
    assert (result.exit_code, "no broker is named; set VERIFIER_BROKER" in result.output) == (2, True)
