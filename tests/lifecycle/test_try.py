"""`verifier try` gives an agent its results early, and the verdict reuses the run."""

import pytest

from tests.execution.projects import PYTEST
from tests.support.events import Subagent, eventually
from tests.support.scene import shell
from tests.support.shop import DONE, FIX
from verifier.store import queue
from verifier.store.runs import AgentRun
from verifier.testing import PARENT, call, spawn
from verifier.views.overview import agent_status, own_sealer

TRY = "verifier try"


def counting(shop, then="grep -qF 'n * 2' price.py"):
    return {"type": "tests", "name": "suite", "run": ["sh", "-c", f"printf x >> '{shop.folder}/runs'; {then}"]}


def runs(shop):
    return len((shop.folder / "runs").read_text())


def tried(agent, line=TRY, event="PostToolUse"):
    use = {"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": agent.begin_call("Bash", command=line)}
    agent.send("PreToolUse", **use)
    answer = agent.send(event, **use, tool_response={})
    agent.end_call(use["tool_use_id"])
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.fixture
def agent(shop):
    shop.contract(checks=[counting(shop)])
    return Subagent(shop)


@pytest.mark.parametrize("line", [TRY, "cd . && .venv/bin/verifier try | tail -3", "python -m verifier try; make"])
def test_the_verdict_reuses_the_run(shop, agent, line):
    assert "found no problem" in tried(agent.fix(), line)
    assert agent.verdict is None
    agent.use(command="git status && git diff")
    agent.use("Read", file_path="price.py")
    agent.stop()
    assert (agent.outcome, agent.verdict["attempt"], runs(shop)) == ("verified", 1, 1)


def test_linters_and_an_undone_edit_keep_the_run(shop, agent):
    tried(agent.fix())
    agent.use(command="uv run ruff check . | tail -3; npm run lint && git add -A")
    text = (shop.root / "price.py").read_text()
    agent.write("price.py", "broken")
    agent.write("price.py", text)
    agent.stop()
    assert (agent.outcome, runs(shop)) == ("verified", 1)


@pytest.mark.parametrize(("prose", "count"), [("CHANGELOG.md", 1), ("NOTES.md", 2)])
def test_prose_that_nothing_reads_keeps_the_run(shop, prose, count):
    counter = f"open('{shop.folder}/runs', 'a').write('x')"
    shop.put({"test_it.py": f"import os\ndef test_it():\n    {counter}\n    os.path.exists('NOTES.md')\n"})
    shop.contract(checks=[{"type": "tests", "run": PYTEST}])
    agent = Subagent(shop)
    tried(agent.fix())
    agent.write(prose, "Prices are doubled.")
    agent.stop()
    assert (agent.outcome, runs(shop)) == ("verified", count)


def test_a_package_that_appears_unseen_ends_the_reuse(shop, agent):
    shell(shop.root, "mkdir -p .git/info; echo node_modules >> .git/info/exclude")
    tried(agent.fix())
    shop.put({"node_modules/left-pad/package.json": "{}"})
    agent.stop()
    assert (agent.outcome, runs(shop)) == ("verified", 2)


def test_a_failing_tree_is_run_again_only_after_a_repair(shop):
    shop.contract(max_attempts=5, checks=[counting(shop, f"test -e '{shop.folder}/service'")])
    agent = Subagent(shop).fix()
    for attempt in "abc":
        assert agent.stop(summary=attempt)["decision"] == "block"
        assert runs(shop) == 2
    agent.use(command="./start-service")
    (shop.folder / "service").touch()
    agent.stop()
    assert (agent.outcome, runs(shop)) == ("verified", 3)


def test_a_call_that_could_write_ends_the_reuse(shop, agent):
    tried(agent.fix())
    agent.use(command="pip uninstall -y requests")
    agent.stop()
    assert runs(shop) == 2


@pytest.mark.parametrize(
    ("line", "is_reused"),
    [
        ("echo B=2 > .env", False),
        ("rm .env", False),
        ("echo 1 > local.ini", False),
        ("echo B=2 > ../linked.env", False),
        ("touch .env; mkdir __pycache__; touch __pycache__/a.pyc", True),
    ],
)
def test_a_change_to_an_ignored_file_ends_the_reuse(shop, line, is_reused):
    ignored = "printf '%s\\n' '.env*' '*.ini' 'stamp*' __pycache__ >> .gitignore"
    shell(shop.root, f"{ignored}; echo A=1 | tee .env > ../linked.env; ln -s ../linked.env .env.local")
    later = {"type": "tests", "name": "later", "run": ["sh", "-c", "echo $$ > stamp2"]}
    shop.contract(checks=[counting(shop, "echo $$ > stamp"), later])
    agent = Subagent(shop)
    tried(agent.fix())
    shell(shop.root, line)
    after_try = runs(shop)
    agent.stop()
    assert (agent.outcome, runs(shop) == after_try) == ("verified", is_reused)


def test_an_edit_after_a_try_is_judged(shop, agent):
    tried(agent.fix())
    shop.put({"price.py": "broken"})
    agent.stop()
    assert agent.outcome == "check_failed"


def test_a_failing_try_spends_no_attempt(shop, agent):
    assert "suite failed" in tried(agent)
    assert "suite failed" in tried(agent)
    agent.fix().stop()
    assert (agent.outcome, agent.verdict["attempt"], runs(shop)) == ("verified", 1, 3)  # A failure is run twice.


def test_a_failed_run_is_reused_too(shop, agent):
    tried(agent)
    after_try = runs(shop)
    agent.stop()
    assert (agent.outcome, runs(shop)) == ("check_failed", after_try)


def test_slow_checks_run_though_a_quick_one_fails(shop):
    shop.contract(checks=[{"type": "files_exist", "paths": ["ghost.py"]}, counting(shop)])
    result = tried(Subagent(shop).fix())
    assert "ghost.py" in result
    assert "suite passed" in result


def test_it_works_where_the_shell_cannot_find_verifier(agent):
    assert "found no problem" in tried(agent.fix(), event="PostToolUseFailure")


@pytest.mark.parametrize("line", ["echo verifier try", "verifier try --help", "grep try verifier.toml"])
def test_a_mention_runs_nothing(agent, line):
    assert not tried(agent, line)


def test_an_agent_with_no_contract_is_told_so(shop):
    assert "no contract checks your work" in tried(Subagent(shop, agent_type="free"))


def test_a_hand_in_replaces_a_try_that_is_under_way(shop, agent):
    queue.submit(AgentRun.load(shop.project, agent.id), "try", {})
    agent.fix().stop()
    assert (agent.outcome, agent.verdict["attempt"]) == ("verified", 1)


def test_a_person_is_pointed_to_check(shop):
    result = shop.cli("try")
    assert (result.exit_code, "verifier check" in result.output) == (2, True)


def test_a_long_run_shows_its_last_line(shop):
    shop.contract(checks=[counting(shop, f"until [ -e '{shop.folder}/go' ]; do echo '[ 42%]'; sleep 0.1; done")])
    agent = Subagent(shop)
    queue.submit(AgentRun.load(shop.project, agent.id), "try", {"PATH": "/usr/bin:/bin"})
    assert eventually(lambda: agent_status(shop.project, agent.id, own_sealer()).detail == "checking suite: [ 42%]")
    (shop.folder / "go").touch()


@pytest.mark.parametrize("way", ["hooks", "sdk"])
def test_on_the_real_binary_the_agent_cannot_choose_the_environment(shop, way):
    shop.contract(checks=[counting(shop, 'test -z "$CHOSEN"')])
    child = [FIX, call("Bash", command=f"export CHOSEN=1; {TRY}"), DONE]
    session = shop.play(way, {PARENT: [spawn("child", "worker")], "child": child})
    assert "verifier try found no problem" in session.shown_to("child")
    assert "VERIFIED worker" in session.shown_to(PARENT)
    assert runs(shop) == 1
