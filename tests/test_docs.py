"""The examples in the manual work."""

import asyncio
import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support.scene import Scene, put
from tests.support.shop import DONE, FIX
from verifier.cli.main import cli
from verifier.contract.loading import parse_contract
from verifier.contract.settings import parse_settings
from verifier.model.public_verdict import Verdict
from verifier.runners.choosing import suite_plan
from verifier.runners.survey import survey_folder
from verifier.testing import PARENT, ScriptedModel, spawn

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted(TOP.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (TOP / page).read_text(encoding="utf-8"), re.M | re.S)


def defined_by(page, index):
    names = {}
    exec(blocks(page, "python")[index], names)
    return names


@each_page
def test_contracts_and_settings_load_and_commands_parse(page):
    for text in blocks(page, "json"):
        if '"agents"' in text:
            assert parse_contract(text.encode(), page.name).agents
    for text in blocks(page, "toml"):
        assert parse_settings(text.encode(), page.name)
    for line in re.findall(r"^verifier ([^&|#\n]*)", "\n".join(blocks(page, "sh")), re.M):
        name, *arguments = shlex.split(line)
        assert cli.get_command(None, name).make_context(name, arguments)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_settings_shown_are_the_defaults():
    assert parse_settings(blocks("docs/setup.md", "toml")[0].encode(), "") == parse_settings(b"", "")


def test_the_verdict_shown_has_only_real_fields():
    verdict = Verdict.model_validate(json.loads(blocks("docs/verdicts.md", "json")[0]))
    assert not (verdict.model_extra or verdict.evidence.model_extra)


def test_the_sdk_example(shop, capsys):
    with ScriptedModel({PARENT: [spawn("child", "worker")], "child": [FIX, DONE]}) as model:
        asyncio.run(defined_by("docs/sdk.md", 0)["delegate"](shop.root, "Begin.", shop.host().sdk_options(model)))
    assert capsys.readouterr().out.startswith("worker verified {'summary': 'Mended double'")


def test_the_testing_example(shop):
    defined_by("docs/sdk.md", 1)["test_a_missing_file_is_caught"](shop.root, shop.folder / "home")
    assert len(list(shop.root.glob("rejected/*.json"))) == 1


def test_a_package_can_add_the_example_check(tmp_path, monkeypatch):
    package = {
        "my_package.py": blocks("docs/architecture.md", "python")[0],
        "my_package-1.dist-info/METADATA": "Name: my-package\nVersion: 1\n",
        "my_package-1.dist-info/entry_points.txt": "[verifier.checks]\nsmall_change = my_package:SmallChange\n",
    }
    put(tmp_path / "site", package)
    monkeypatch.syspath_prepend(tmp_path / "site")
    scene = Scene(tmp_path)
    scene.write("a.py", "")
    assert [scene.check({"type": "small_change", "most": most}).status for most in (1, 0)] == ["passed", "failed"]


def test_the_example_runner_is_detected_and_selects(tmp_path, monkeypatch):
    runner = defined_by("docs/architecture.md", 1)["RUNNER"]
    put(tmp_path, {"deno.json": "{}"})
    monkeypatch.setattr(suite_plan, "RUNNERS", (runner,))
    [found] = survey_folder(tmp_path).runners
    assert runner.select_files(found.run, ["a_test.ts"]) == ["deno", "test", "--junit-path={junit}", "a_test.ts"]
