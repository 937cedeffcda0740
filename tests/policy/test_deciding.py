import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest

import verifier
from tests.support.policy import Governed, compiled
from verifier.hosts.claude_code.tools import new_call
from verifier.policy import requires_audit


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("Read", None),
        ("mcp__docs__search", None),
        ("Task", None),
        ("SubagentHandback", None),
        ("mcp__docs__delete", "deny"),
        ("Write", "deny"),
    ],
)
def test_tool_lists(tmp_path, tool, expected):
    policy = {"tools": ["Read", "Task", "mcp__docs__*"], "deny_tools": ["*delete", "Sub*"]}
    assert Governed(tmp_path, policy).decision(tool) == expected


@pytest.mark.parametrize(("looser", "stricter"), [("allow", "ask"), ("ask", "defer"), ("defer", "deny")])
def test_the_most_restrictive_rule_wins(tmp_path, looser, stricter):
    for order in permutations((looser, stricter)):
        rules = [{"decision": decision, "reason": f"Because {decision}"} for decision in order]
        decided = Governed(tmp_path, {"rules": rules}).call("Read")
        assert decided.permission == stricter
        assert f"Because {stricter}" in decided.reason


def test_a_shell_rule_leaves_other_tools_alone(tmp_path):
    assert (
        Governed(tmp_path, {"rules": [{"command": "rm", "decision": "deny"}]}).decision("mcp__a__b", command="rm")
        is None
    )


@pytest.mark.parametrize("schema", [{"required": ["delete"]}, {"anyOf": [{"required": ["delete"]}]}])
def test_input(tmp_path, schema):
    governed = Governed(tmp_path, {"rules": [{"tool": "mcp__crm__*", "input": schema, "decision": "defer"}]})
    assert governed.decision("mcp__crm__edit", delete=True) == "defer"
    assert governed.decision("mcp__crm__edit", name="a") is None


def test_a_slow_pattern_gets_on_error(tmp_path, monkeypatch):
    monkeypatch.setattr("verifier.analysis.patterns.PATTERN_SECONDS", 0.01)
    rule = {"input": {"properties": {"query": {"pattern": "^(a|aa)+$"}}}, "decision": "ask"}
    decided = Governed(tmp_path, {"rules": [rule]}).call("WebSearch", query="a" * 80 + "b")
    assert decided.permission == "deny"
    assert "took more than" in decided.reason


@pytest.mark.parametrize("tool", ["Agent", "Task"])
@pytest.mark.parametrize(
    ("policy", "spawned", "expected"),
    [
        ({"spawn": ["research*"]}, "researcher", None),
        ({"spawn": ["research*"]}, None, "deny"),
        ({"spawn": ["general-purpose"]}, None, None),
        ({"spawn": []}, "researcher", "deny"),
        ({"max_depth": 2}, "researcher", None),
        ({"max_depth": 1}, "researcher", "deny"),
        ({"require_contract": True}, "researcher", None),
        ({"require_contract": True}, "other", "deny"),
    ],
)
def test_spawning(tmp_path, tool, policy, spawned, expected):
    assert Governed(tmp_path, policy).decision(tool, subagent_type=spawned) == expected


def test_modes(tmp_path):
    governed = Governed(tmp_path, {"deny_modes": ["bypassPermissions"]})
    assert governed.decision("Read", {"permission_mode": "bypassPermissions"}) == "deny"
    assert governed.decision("SubagentHandback", {"permission_mode": "bypassPermissions"}) is None
    assert governed.decision("Read", {"permission_mode": "default"}) is None


def test_audit():
    policy = compiled({"audit": ["mcp__crm__*"]})
    assert requires_audit(policy, new_call("1", "mcp__crm__edit", {}))
    assert not requires_audit(policy, new_call("1", "Read", {}))
    assert not requires_audit(None, new_call("1", "Read", {}))


def test_a_shell_rule_imports_nothing_slow(tmp_path):
    policy = compiled({"write": ["src/**"], "rules": [{"command": "git push", "decision": "deny"}]})
    program = f"""import sys
sys.path += {[str(Path(verifier.__file__).parent.parent), *sys.path]!r}
from verifier.hosts.claude_code.tools import new_call
from verifier.policy import AgentScope, decide
call = new_call("1", "Bash", {{"command": "ls > src/a && git push"}})
print(decide({policy!r}, call, AgentScope(workspace={str(tmp_path)!r}, has_contract=bool)).permission)
print(*sorted({{"pathspec", "typing", "pathlib", "sqlglot", "site"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-ESP", "-c", program], text=True).split() == ["deny"]
