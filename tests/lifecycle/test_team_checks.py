"""The lead's gate, which has no report and no start of its own."""

import pytest

from tests.support.events import Subagent, send
from tests.support.scene import Agent, shell
from tests.support.shop import FILES_EXIST, IS_FIXED


def complete(shop, *checks):
    shop.contract("lead", agents=["main"], team={"completed": True}, max_attempts=3, checks=checks)
    Agent(shop.root, shop.folder / "host/s1.jsonl").say("The task is done.")
    return send(shop, "TaskCompleted", task_id="1")


@pytest.mark.parametrize("then", ["true", "git commit -qam broken"])
def test_the_lead_answers_for_what_a_subagent_broke(shop, then):
    shell(shop.root, "echo 'n * 2' > price.py; git commit -qam mended")
    Subagent(shop).write("price.py", "broken\n")
    shell(shop.root, then)
    assert complete(shop, IS_FIXED | {"when": "changed"})["decision"] == "block"


def test_a_function_that_reads_the_report_is_skipped_and_others_count(shop):
    shop.put({"rules.py": "def reads(c):\n    return c.report['files']\ndef looks(c):\n    return ['untidy']\n"})
    answer = complete(shop, *({"type": "python", "call": f"rules.py:{name}"} for name in ("reads", "looks")))
    assert answer["decision"] == "block" and "untidy" in answer["reason"] and "KeyError" not in answer["reason"]


def test_a_gate_with_nothing_to_check_is_not_verified(shop):
    assert "(error)" in complete(shop, FILES_EXIST)["systemMessage"]
