"""What a contract that extends the starter means, whom it binds, and what is said of it."""

import json
from pathlib import Path

import jsonschema
import pytest

from tests.support.scene import Scene
from verifier.contract import resolving
from verifier.contract.catalog import choose, load_contracts
from verifier.contract.compiling import compile_contract, resolved_fields
from verifier.contract.loading import build_contract, editor_schema
from verifier.contract.projects import session_root
from verifier.contract.recognition import is_contract
from verifier.contract.starter import expand
from verifier.diagnosis import starter
from verifier.errors import ConfigError
from verifier.model.project import Project
from verifier.runners import survey
from verifier.runners.detection.model import DetectedProgram, LeftOut
from verifier.runners.survey import Survey

STARTER = {"extends": "starter"}
BUILD = DetectedProgram("build", ["make", "all"])
SUITE = DetectedProgram("unit", ["t", "{junit}"], runner="pytest", defined_in=("Makefile",), before=(BUILD,))
FOUND = Survey([SUITE], [DetectedProgram("style", ["no-such-linter"])], [], [])
OWN = {"type": "command", "run": ["make", "docs"]}


def compiled(**keys):
    return compile_contract(json.dumps(STARTER | keys).encode(), "contracts/c.json", Path())


def labels(**keys):
    return [check.label for check in build_contract(expand(STARTER | keys, FOUND), "c.json").checks]


def test_checks_are_added_and_other_keys_replace():
    source = expand(STARTER | {"checks": [OWN], "show_answer": False, "max_attempts": 5}, FOUND)
    assert source["checks"] == [*expand(STARTER, FOUND)["checks"], OWN]
    assert (source["show_answer"], source["max_attempts"], source["run_programs"]) == (False, 5, "if_permitted")


@pytest.mark.parametrize(
    ("without", "dropped"),
    [(["lint"], {"style"}), (["style", "nothing"], {"style"}), (["unit"], {"unit", "original_tests"})],
)
def test_without_drops_by_name_or_type(without, dropped):
    assert set(labels()) - set(labels(without=without)) == dropped


def test_without_leaves_the_users_own_checks():
    assert labels(without=["lint"], checks=[{"type": "lint", "run": ["x"]}])[-1] == "lint"


@pytest.mark.parametrize("keys", [{"without": ["tests"]}, {"report": {"type": "object"}}])
def test_no_count_is_owed_that_nothing_compares_or_asks_for(keys):
    assert "tests_passed" in json.dumps(expand(STARTER, FOUND))
    assert "tests_passed" not in json.dumps(expand(STARTER | keys, FOUND))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"checks": [OWN, {"type": "comand"}]}, r"contracts/c.json: checks\[1\].type"),
        ({"checks": [{"type": "python", "call": "gone.py:f"}]}, r"contracts/c.json: checks\[0\].call"),
        ({"extends": "startr"}, "contracts/c.json: extends: .*'starter'"),
        ({"without": "lint"}, "contracts/c.json: without"),
        ({"extends": None, "agents": ["a"], "without": ["lint"]}, 'needs "extends"'),
    ],
)
def test_an_error_names_the_place_in_the_users_file(keys, said):
    with pytest.raises(ConfigError, match=said):
        compiled(**keys)


def test_the_schema_takes_an_extension_and_what_it_resolves_to():
    validator = jsonschema.Draft202012Validator(editor_schema())
    assert validator.is_valid(STARTER | {"without": ["lint"], "checks": [OWN]})
    assert validator.is_valid(expand(STARTER, FOUND))
    assert not validator.is_valid({"checks": [OWN]})


def test_any_number_of_checks_is_valid():
    suites = [DetectedProgram(f"suite {number}", ["t", "{junit}"]) for number in range(50)]
    assert len(build_contract(expand(STARTER, Survey(suites, [], [], [])), "c.json").checks) > 100


def test_the_briefing_does_not_say_how_a_program_is_run():
    briefed = "\n".join(resolved_fields(STARTER, FOUND, "c.json")["checked"])
    assert '"run": ["t"' in briefed
    assert [key for key in ("look_up", "before", "defined_in", "runner") if f'"{key}"' in briefed] == []


def test_another_tools_settings_are_no_contract():
    assert not is_contract(b'{"extends": "../tsconfig.json", "compilerOptions": {}}')
    assert is_contract(b'{"extends": "startr"}')


def test_the_starter_marks_a_project(shop):
    shop.put({"inner/contracts/c.json": json.dumps(STARTER), "inner/src/a.py": ""})
    assert session_root(str(shop.root / "inner/src")) == str(shop.root / "inner")


@pytest.mark.parametrize(
    ("other", "winner"),
    [
        ({"agents": ["worker"]}, "work"),
        ({"agents": ["work*"]}, "work"),
        ({"agents": ["worker"], "extends": "starter"}, "work"),
        ({"agents": ["*"]}, "all"),
    ],
)
def test_the_starter_yields_to_a_contract_that_singles_out_its_agent(shop, other, winner):
    shop.contract(**other)
    shop.put({"contracts/all.json": json.dumps(STARTER)})
    chosen = choose(load_contracts(shop.project), "worker")
    assert (chosen.name, chosen.problem) == (winner, None)


def test_a_broken_starter_still_binds_those_that_write_and_no_others(shop):
    shop.put({"contracts/work.json": '{"extends": "starter",}'})
    catalog = load_contracts(shop.project)
    assert "trailing comma" in choose(catalog, "worker").problem
    assert choose(catalog, "Explore") is None


def test_the_cache_outlives_an_edit_to_source_and_no_other_change(tmp_path, monkeypatch):
    scene = Scene(tmp_path, {"package.json": "{}", "sum.js": "1"})
    project, surveys = Project(str(scene.root)), []
    Path(project.state).mkdir(parents=True)
    real = survey.survey
    monkeypatch.setattr(survey, "survey", lambda files: surveys.append(1) or real(files))

    def surveys_after(path, content, **keys):
        scene.write(path, content)
        resolving.resolve(compiled(**keys), project, scene.workspace, scene.workspace.snapshot()["tree"])
        return len(surveys)

    assert [surveys_after("sum.js", "2"), surveys_after("sum.js", "3")] == [1, 1]
    assert [surveys_after("package.json", "{ }"), surveys_after("new.js", "")] == [2, 3]
    assert surveys_after("new.js", "", without=["lint"]) == 4


def test_steps_that_are_left_out_are_listed_by_file_with_the_line_that_adds_them(shop, monkeypatch):
    publish = {"type": "command", "run": ["sh", "publish.sh"]}
    left_out = [
        LeftOut("ci.yml", "sh publish.sh\nRecognised \x1b[2J", "it is no check", publish),
        LeftOut("docs.yml", "make docs", "it is no check", OWN),
        LeftOut("ci.yml", "deploy ${{ secrets.KEY }}", "it needs a secret", None),
    ]
    monkeypatch.setattr(starter, "survey_folder", lambda _: Survey([], FOUND.linters, [], left_out))
    shop.put({"contracts/work.json": json.dumps(STARTER | {"checks": [OWN | {"name": "docs"}]})})
    said = shop.cli("init").output
    assert "style is skipped here: it runs `no-such-linter`" in said
    listed = [
        "ci.yml",
        "  sh publish.sh Recognised \\u001b[2J (it is no check)",
        f"    {json.dumps(publish)}",
        "  deploy ${{ secrets.KEY }} (it needs a secret)",
    ]
    assert "\n".join(listed) in said
    assert "docs.yml" not in said


def test_init_and_doctor_take_a_hook_that_is_given_files(shop):
    hooks = "repos:\n- repo: local\n  hooks: [{id: a, entry: codespell, language: system, types: [text]}]\n"
    shop.put({".pre-commit-config.yaml": hooks, "contracts/work.json": json.dumps(STARTER)})
    assert "codespell is skipped here" in shop.cli("init").output
    assert "codespell is skipped here" in shop.cli("doctor", "--quick").output
