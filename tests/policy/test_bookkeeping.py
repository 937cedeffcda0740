"""A list of permitted tools need not name those with which an agent only plans, waits or reads the clock."""

import pytest

from tests.support.hosts import AGENTS, registered
from tests.support.policy import Governed
from tests.support.shop import DONE
from verifier.testing import PARENT, call, spawn

REFUSED = "may not use"


def answers(shop, host, calls, **policy):
    shop.contract(agents=AGENTS, policy={"tools": ["Bash"], **policy})
    run = registered(shop, host).headless({PARENT: [spawn("child")], "child": [*calls, DONE]})
    return [turn.news for turn in run.turns("child")[1 : len(calls) + 1]]


def test_codex(shop):
    harmless = [call("clock.curr_time"), call("clock.sleep", duration_ms=1), call("goals.get_goal")]
    *allowed, models, write = answers(
        shop, "codex", [*harmless, call(".list_agent_models"), call("Write", file_path="a", content="a")]
    )
    assert [REFUSED in answer or "unsupported" in answer for answer in allowed] == [False] * 3, allowed
    assert "Available model" in models
    assert REFUSED in write


@pytest.mark.parametrize(
    ("tool", "expected"),
    [("ToolSearch", None), ("TodoWrite", None), ("ListAgents", None), ("TaskStop", "deny"), ("CronCreate", "deny")],
)
def test_claude_code(tmp_path, tool, expected):
    assert Governed(tmp_path, {"tools": ["WebFetch"], "deny_tools": ["TaskStop"]}).decision(tool) == expected
