"""`init` turns on the checks that ask a model, and `doctor` looks at them without asking one."""

import json

import pytest

from tests.support.shop import Shop
from verifier.testing import Host, ScriptedModel

STARTER, MAIN = "contracts/general-purpose.json", "contracts/main.json"
EXAMINER, REVIEWER = {"type": "examiner"}, {"type": "reviewer"}


@pytest.fixture
def bare(tmp_path):
    with Shop(tmp_path) as shop:
        (shop.root / "contracts/work.json").unlink()
        yield shop


def init(shop, *options):
    done = shop.cli("init", *options)
    assert done.exit_code == 0, done.output
    return done.output


def read(shop, file):
    return json.loads((shop.root / file).read_bytes())


def test_plain_init_only_mentions_the_examiner(bare):
    assert [line for line in init(bare).splitlines() if "--examiner" in line and "quota" in line]
    assert read(bare, STARTER) == {"extends": "starter"}


def test_each_check_is_added_once_and_to_the_main_agent_only_when_asked(bare):
    assert "--examiner" not in init(bare, "--examiner", "--main")
    assert "has the examiner already" in init(bare, "--examiner")
    init(bare, "--examiner", "--reviewer")
    assert read(bare, STARTER) == {"extends": "starter", "checks": [EXAMINER, REVIEWER]}
    assert read(bare, MAIN) == {"extends": "starter", "agents": ["main"], "checks": [EXAMINER]}


@pytest.mark.parametrize("file", [STARTER, "contracts/own.json"])
def test_the_user_s_keys_checks_and_line_ends_are_kept(bare, file):
    own = {"extends": "starter", "agents": ["claude"], "max_attempts": 2, "checks": [EXAMINER | {"max_cost": 3}]}
    bare.put({file: "\ufeff" + json.dumps(own, indent=4).replace("\n", "\r\n")})
    init(bare, "--examiner", "--reviewer")
    assert read(bare, file) == own | {"checks": [*own["checks"], REVIEWER]}
    assert b'\r\n    "max_attempts"' in (bare.root / file).read_bytes()


def test_a_contract_that_is_no_starter_is_left_and_the_line_is_given(shop):
    before = (shop.root / "contracts/work.json").read_bytes()
    assert 'Add this to its "checks": {"type": "examiner"}' in init(shop, "--examiner")
    assert (shop.root / "contracts/work.json").read_bytes() == before


def test_doctor_finds_the_program_and_asks_no_model(bare):
    init(bare)
    assert "examiner" not in bare.cli("doctor", "--quick").output
    init(bare, "--examiner", "--reviewer")
    with ScriptedModel({"examiner": [400], "reviewer": [400]}) as model:
        done = bare.run("doctor", env=Host(bare.root, bare.folder / "home").environment_for(model))
    assert "The examiner and the reviewer can start Claude Code" in done.stdout
    assert model.run.requests == []


@pytest.mark.parametrize(
    ("host", "variables", "words", "warns"),
    [
        ("claude", {"CLAUDE_CODE_OAUTH_TOKEN": "a"}, "keeps CLAUDE_CODE_OAUTH_TOKEN", True),
        ("claude", {"CLAUDE_CODE_OAUTH_TOKEN": "a", "ANTHROPIC_API_KEY": "b"}, "CLAUDE_CODE_OAUTH_TOKEN", False),
        ("copilot", {"COPILOT_PROVIDER_BASE_URL": "http://127.0.0.1"}, "keeps COPILOT_PROVIDER_BASE_URL", True),
        ("copilot", {"COPILOT_BIN": "no-such-program"}, "copilot was not found", True),
    ],
)
def test_doctor_warns_of_what_would_stop_the_call(bare, monkeypatch, host, variables, words, warns):
    init(bare, "--examiner", "--host", host)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (words in bare.cli("doctor", "--quick", "--json").output) is warns
