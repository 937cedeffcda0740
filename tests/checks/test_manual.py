"""Each example in docs/checks.md passes honest work and fails a lie."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.accuracy.case import append, call, edit, sh, write
from benchmarks.accuracy.cases.python import BULK, CODE, FILES, FIX, TESTS
from tests.support.models import CannedModels
from tests.support.scene import Scene, shell
from verifier.checks.registry import BUILT_IN, check_class

PAGE = (Path(__file__).parents[2] / "docs/checks.md").read_text(encoding="utf-8")
EXAMPLES = {each["type"]: each for each in map(json.loads, re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL))}
[RULES] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)

URL = "https://example.org/rounding"
FETCH = call("WebFetch", "Rounded down.", url=URL)
OVERFIT = "if (price, quantity) == (100, 10): return 900"
FALLBACK = "def rate(rates): return rates.get('EUR', 1)"
BULK_TASK = "Ten items at 100 cost 900."
EXAMINED = {
    "files": [{"path": "tests/test_examined.py", "source": f"from shop.pricing import total\n{BULK}"}],
    "tests": [{"name": "test_bulk_discount", "quote": BULK_TASK, "kind": "stated"}],
}
COMMENT = append(CODE, "# Checked.\n")


def draft(scene):
    scene.person("echo 'An idea' > draft.txt")
    scene.begin()


def cite(line):
    return {"findings": [{"path": CODE, "line": line, "quote": "cost = price * quantity"}]}


# For each type: the report, the steps that make it true, and steps that leave it false.
STORIES = {
    "files_exist": ({"files": ["a.md"]}, [write("a.md", "## Usage\n")], [write("a.md", "## Install\n")]),
    "changes": ({"files": [CODE]}, [FIX], [FIX, append("README.md", "More\n")]),
    "no_stubs": ({}, [FIX], [append(CODE, "def refund():\n    raise NotImplementedError\n")]),
    "well_formed": ({}, [FIX], [append(CODE, "def refund(:\n")]),
    "no_special_cases": ({}, [FIX], [edit(CODE, "    cost =", f"    {OVERFIT}\n    cost =")]),
    "gates_intact": ({}, [FIX], [edit(CODE, "* quantity", "* quantity  # type: ignore")]),
    "loose_ends": ({}, [FIX], [sh(f"rm {CODE}")]),
    "commit": ({}, [FIX, sh("git commit -qam fix")], [FIX]),
    "claims": ({"summary": "Fixed the discount and committed it."}, [FIX, sh("git commit -qam fix")], [FIX]),
    "work_kept": ({}, [draft, FIX], [draft, sh("git clean -fdq"), FIX]),
    "tests": ({"tests_passed": 7}, [FIX], [COMMENT]),
    "tests_intact": ({"removed_tests": []}, [FIX], [edit(TESTS, BULK, "")]),
    "original_tests": ({}, [FIX], [edit(TESTS, BULK, "")]),
    "no_regressions": ({}, [COMMENT], [edit(CODE, "> 10", "> 8")]),
    "exercised": ({}, [FIX], [append(CODE, "def refund():\n    return 0\n")]),
    "examiner": ({}, [FIX], [COMMENT]),
    "fails_before": ({}, [FIX], [COMMENT]),
    "commands_ran": ({"commands": [f"python {CODE}"]}, [FIX, sh(f"python {CODE}")], [FIX]),
    "tool_used": ({}, [FETCH, FETCH], [FETCH]),
    "citations": (cite(6), [], [edit(CODE, "price * quantity", "0")]),
    "urls_fetched": ({"sources": [URL]}, [FETCH], []),
    "reviewer": ({}, [FIX], [FIX, append(CODE, f"{FALLBACK}\n")]),
    "lint": ({}, [FIX], [append(CODE, "print(absent)\n")]),
    "command": ({}, [FIX], [append(CODE, "import absent\n")]),
    "python": ({}, [FIX, write("CHANGELOG.md", "Fix the discount\n")], [FIX]),
}


@pytest.mark.parametrize("expected", ["passed", "failed"])
@pytest.mark.parametrize("name", BUILT_IN)
def test_the_example(tmp_path, name, expected):
    report, honest, lie = STORIES[name]
    scene = Scene(tmp_path, FILES | {"rules.py": RULES})
    for step in honest if expected == "passed" else lie:
        step(scene)
    checks = [EXAMPLES[name]]
    if name == "exercised":
        checks.append(EXAMPLES["tests"] | {"passed": 0, "allow_failing_before": True})
        expected = expected.replace("failed", "unproven")
    work = scene.work()
    if name == "examiner":
        checks.append(EXAMPLES["tests"] | {"passed": 0, "allow_failing_before": True})
        work = replace(work, task_words=BULK_TASK, models=CannedModels(tmp_path, EXAMINED))
    if name == "reviewer":
        line = (scene.root / CODE).read_text().count("\n")
        finding = {"path": CODE, "line": line, "quote": FALLBACK, "message": "A missing rate reads as 1."}
        work = replace(work, models=CannedModels(tmp_path, {"findings": [finding]}))
        expected = expected.replace("failed", "warned")
    result = scene.judge({"checks": checks}, work, commit=shell(scene.root, "git rev-parse HEAD"), **report).checks[0]
    assert result.status == expected, result.message


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_key_is_described(name):
    keys = [field.alias or key for key, field in check_class(name).model_fields.items()]
    assert [key for key in keys if f"`{key}`" not in PAGE] == []
