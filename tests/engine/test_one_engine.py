"""The worker, team checks and `verifier check` judge alike."""

import json
from typing import get_type_hints

import pytest

from tests.support.events import Subagent, closing, send
from tests.support.scene import Agent
from verifier.model import public_verdict, verdict


def check(shop, agent, contract="contracts/work.json"):
    agent.say(closing())
    done = shop.cli("check", "--contract", contract, "--transcript", agent.transcript, "--json")
    return done.exit_code, [each["type"] for each in json.loads(done.output)["checks"] if each["status"] == "failed"]


@pytest.mark.parametrize(
    "line",
    [
        """echo '{"agents": ["worker"], "report": {}}' > contracts/work.json""",
        """python -c "open('contracts/work.json', 'a').write(' ')" """,
        "echo 'remind = true' > verifier.toml",
    ],
)
def test_check_rejects_an_agent_that_edited_its_rules(shop, line):
    agent = Subagent(shop, start=False).fix()
    agent.sh(line)
    assert check(shop, agent) == (1, ["contract"])


def test_check_takes_a_contract_that_was_never_committed(shop):
    shop.contract("draft")
    assert check(shop, Subagent(shop, start=False).fix(), "contracts/draft.json") == (0, [])


def test_a_team_check_keeps_arguments_that_look_like_claims(shop):
    checks = [{"type": "command", "run": ["sh", "-c", "[ \"$1\" = '$.x' ]", "sh", "$.x"]}]
    shop.contract("lead", agents=["main"], team={"completed": True}, max_attempts=3, checks=checks)
    Agent(shop.root, shop.folder / "host/s1.jsonl").say("The task is done.")
    assert send(shop, "TaskCompleted", task_id="1") == {}
    assert shop.outcome("task-1-s1") == "verified"


@pytest.mark.parametrize(
    ("stored", "public"),
    [
        (verdict.StoredVerdict, public_verdict.Verdict),
        (verdict.StoredCheck, public_verdict.CheckResult),
        (verdict.StoredEvidence, public_verdict.Evidence),
        (verdict.StoredTests, public_verdict.SuiteState),
        (verdict.StoredTask, public_verdict.TaskState),
        (verdict.StoredRequirement, public_verdict.Requirement),
        (verdict.StoredContract, public_verdict.ContractName),
    ],
)
def test_the_public_verdict_has_the_stored_fields(stored, public):
    assert get_type_hints(stored).keys() == public.model_fields.keys()
