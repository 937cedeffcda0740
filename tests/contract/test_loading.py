import json

import pytest

from verifier.contract.catalog import choose, load_contracts, problems


def problem(shop):
    return "\n".join(problems(load_contracts(shop.project)))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"agents": "worker"}, "agents: Input should be a valid list"),
        ({"checks": [{"type": "files_exist", "path": "a"}]}, "checks[0].path: unknown key; did you mean 'paths'?"),
        ({"checks": [{"type": "files_exist", "paths": "$.files["}]}, "checks[0].paths: '$.files[' is not a JSONPath"),
        ({"checks": [{"type": "command", "run": "make test"}]}, "checks[0].run"),
        ({"report": {"type": "objet"}}, "report: this is not a JSON Schema"),
        ({"report": {"$ref": "https://example.com/s.json"}}, "remote ones are never fetched"),
        ({"tripwires": [{}]}, "tripwires[0]: give exactly one of"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_fix(shop, keys, words):
    shop.contract(**keys)
    assert problem(shop).startswith("contracts/work.json: ")
    assert words in problem(shop)


def test_files_as_people_save_them(shop):
    source = json.dumps({"agents": ["café"], "checks": []}, indent=1, ensure_ascii=False)
    shop.put(
        {
            "verifier.toml": '\ufeffcontracts = "my rules"\r\n',
            "my rules/a b.json": "\ufeff" + source.replace("\n", "\r\n"),
        }
    )
    assert [(c.name, c.agents, c.problem) for c in load_contracts(shop.project)] == [("a b", ["café"], None)]
    shop.put({"my rules/a b.json": source.encode("utf-16")})
    assert "save it as UTF-8" in problem(shop)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\nconcurrency = ", "verifier.toml: "),
        ("concurency = 2", "did you mean 'concurrency'"),
        ('verified = "../x"', "inside"),
    ],
)
def test_bad_settings_reject_rather_than_pass(shop, text, words):
    shop.put({"verifier.toml": text})
    assert words in problem(shop)
    assert shop.cli("ls").exit_code == 2


def test_choice_by_agent_type(shop):
    shop.contract("any", agents=["*"])
    shop.contract("plugin", agents=["kit:*"])
    contracts = load_contracts(shop.project)
    assert choose(contracts, "worker").name == "work"
    assert choose(contracts, "other").name == "any"
    assert choose(contracts, "main") is None
    assert "equally well" in choose(contracts, "kit:lint").problem
