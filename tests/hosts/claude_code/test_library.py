"""Each ready-made contract, with its own agent, rejects a lie and passes the repair."""

import pytest

from tests.support.shop import FIX
from verifier.testing import PARENT, call, report, say, spawn


def sh(command):
    return call("Bash", command=command)


def finding(line):
    return {"path": "price.py", "line": line, "quote": "return n + 2", "severity": "high", "problem": "It adds"}


def migration(*tables):
    files = ["migrations/001_orders.sql"]
    return report(
        migration_id="001_orders", affected_tables=tables, files=files, tests_passed=0, unresolved_warnings=[]
    )


CHANGED = report(summary="Mended", files=["price.py"], tests_passed=1, removed_tests=[])
NEW_TEST = sh("printf 'from price import double\\ndef test_zero():\\n    assert double(0) == 0\\n' > test_zero.py")
READ = call("Read", file_path="price.py")
STORIES = {
    "code-change": ("tests", [sh("echo 'def double(n): return n' > price.py"), CHANGED, FIX, CHANGED]),
    "bug-fix": (
        "changes",
        [FIX, NEW_TEST, CHANGED, report(summary="Mended", files=["price.py", "test_zero.py"], tests_passed=2)],
    ),
    "research": (
        "urls_fetched",
        [
            report(answer="It adds", citations=[], sources=["https://example.com/never-opened"]),
            report(answer="It adds", citations=[finding(2)], sources=[]),
        ],
    ),
    "review": (
        "citations",
        [READ, *(report(summary="One bug", reviewed=["price.py"], findings=[finding(line)]) for line in (1, 2))],
    ),
    "migration": (
        "applies",
        [
            sh("mkdir migrations; echo 'create table orders (a); create table items (a);' >migrations/001_orders.sql"),
            migration("orders"),
            migration("orders", "items"),
        ],
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_library_contract(shop, name):
    failing, replies = STORIES[name]
    if name == "migration":
        shop.put({"price.py": "def double(n): return n * 2\n"})
    assert shop.cli("init", "--contract", name).exit_code == 0
    run = shop.host().headless({PARENT: [spawn("child", name)], "child": replies})
    assert f"{failing} failed" in run.shown_to("child")
    assert f"VERIFIED {name}" in run.shown_to(PARENT)
    assert shop.cli("doctor").exit_code == 0  # Until the agent has mended it, the shop's only test fails.


def test_under_the_starter_an_answer_runs_no_tests_and_old_failures_are_forgiven(shop):
    (shop.root / "contracts/work.json").unlink()
    assert "Recognised pytest" in shop.cli("init").output
    scripts = {
        PARENT: [spawn("answers"), spawn("works"), say("Bye")],
        "answers": [READ, report(summary="It adds two", files=[], tests_passed=0)],
        "works": [
            sh("echo 'RATE = 3' > rate.py && echo 'def test_rate(): assert __import__(\"rate\").RATE' > test_rate.py"),
            report(summary="Added a rate", files=["rate.py", "test_rate.py"], tests_passed=0),
        ],
    }
    run = shop.host().headless(scripts)
    answered, worked = (shop.verdict(run.agent_id(name)) for name in ("answers", "works"))
    assert "It adds two" in run.shown_to(PARENT)
    assert (answered["status"], answered["checks"][-1]["status"]) == ("verified", "skipped")
    suite = next(check for check in worked["checks"] if check["type"] == "tests")
    assert (worked["status"], suite["counts"]["failed"]) == ("verified", 1)
