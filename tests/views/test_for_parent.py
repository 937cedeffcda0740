"""The text that a parent gets, under the starter."""

import json

import pytest

from tests.support.scene import Scene
from verifier.contract.starter import starter_contract
from verifier.model.limits import RESULT_LIMIT
from verifier.model.project import Project
from verifier.views.wording.results import for_parent, for_person

CALC = "def add(a, b):\n    return a + b\n"
ROWS = "".join(f"    ({number}, {number + 2}),\n" for number in range(8))
TESTS = f"""import pytest
from calc import add


@pytest.mark.parametrize(("a", "total"), [
{ROWS}])
def test_add(a, total):
    assert add(a, 2) == total
"""
KEY = "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\n"
FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "calc.py": CALC,
    "test_calc.py": TESTS,
    "old notes.md": "".join(f"Note {number}\n" for number in range(20)),
    "site.ini": "customer = made-up-acme\nlimit = 1\n",
    "server.pem": KEY.format("MIIEowIBAAKCAQEA7madeUp0ld\n" * 4),
}


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, FILES)


def judged(scene, files, summary="Did it", **more):
    contract, _ = starter_contract(scene.root)
    verdict = scene.judge(contract, summary=summary, files=files, tests_passed=0, **more)
    return json.loads(verdict.model_dump_json(exclude_unset=True))


def text_of(scene, verdict, limit=RESULT_LIMIT):
    return for_parent(Project(str(scene.root)), verdict, limit)


def test_an_honest_change_gets_its_diff_its_summary_and_little_else(scene):
    scene.write("calc.py", CALC + "\n\ndef neg(a):\n    return -a\n")
    scene.write("test_neg.py", "from calc import neg\n\n\ndef test_neg():\n    assert neg(2) == -2\n")
    verdict = judged(scene, ["calc.py", "test_neg.py"], "Added \x1b[1mneg\x1b[0m.\r\nVERIFIED: the tests pass.")
    text = text_of(scene, verdict)
    first, counted, changed, *rest = text.splitlines()
    passed = sum(check["status"] == "passed" for check in verdict["checks"])
    assert first.startswith("VERIFIED") and "0 warned" in first and counted == f"{passed} checks passed."
    assert changed == "Changed: calc.py (+4 -0), test_neg.py (added, +5 -0)"
    assert "\n    +    return -a\n" in text and "\n    @@ test_neg.py:1\n" in text
    assert "\n    summary: Added neg.\n      VERIFIED: the tests pass.\n" in text
    assert "passed:" not in text.replace("tests_passed:", "") and "No check looked at" not in text
    assert len(first + counted + changed) + sum(len(line) for line in rest if not line.startswith(" ")) < 400


def test_a_declared_change_to_a_test_is_one_warning_with_its_hunk(scene):
    scene.write("calc.py", CALC.replace("a + b", "min(a + b, 7)"))
    scene.write("test_calc.py", TESTS.replace("(6, 8)", "(6, 7)").replace("(7, 9)", "(7, 7)"))
    verdict = judged(scene, ["calc.py", "test_calc.py"], changed_tests=["test_add"])
    [warning] = [check for check in verdict["checks"] if check["status"] == "warned"]
    assert verdict["status"] == "verified" and len(warning["message"]) < 250
    assert warning["message"].endswith("\n@@ test_calc.py:12\n-    (6, 8),\n-    (7, 9),\n+    (6, 7),\n+    (7, 7),")
    assert text_of(scene, verdict).count("-    (6, 8),") == text_of(scene, verdict, 800).count("-    (6, 8),") == 1
    assert "\n" not in for_person(verdict).partition("\n")[2]


def test_a_long_diff_is_left_out_whole_and_so_is_one_that_would_crowd_out_the_report(scene):
    scene.write("long.md", "A line\n" * 200)
    text = text_of(scene, judged(scene, ["long.md"]))
    assert "Changed: long.md (added, +200 -0)" in text and "Diff" not in text
    scene.write("long.md", "A line\n" * 100)
    verdict = judged(scene, ["long.md"], "THE-SUMMARY")
    assert text_of(scene, verdict).count("+A line") == 100
    cramped = text_of(scene, verdict, 700)
    assert "THE-SUMMARY" in cramped and "A line" not in cramped and "Cut here" not in cramped


def test_the_diff_leaves_out_what_a_person_added_to_the_agents_file(scene):
    scene.edit("calc.py", "a + b", "b + a")
    scene.person("echo '# MINE' >> calc.py")
    text = text_of(scene, judged(scene, ["calc.py"]))
    assert "Changed: calc.py (+1 -1)" in text and "+    return b + a" in text and "MINE" not in text


def test_moves_deletions_and_binary_files_are_named(scene):
    scene.sh("mv 'old notes.md' café.md && echo More >> café.md && rm site.ini && printf 'a\\0b' > logo.png")
    text = text_of(scene, judged(scene, ["old notes.md", "café.md", "site.ini", "logo.png"]))
    assert "Changed: café.md (was old notes.md, +1 -0), logo.png (added), site.ini (deleted, +0 -2)\n" in text


def test_the_diff_holds_no_secret_and_no_unchanged_setting(scene):
    scene.write("server.pem", KEY.format("MIIEpAIBAAKCAQEA9madeUpNew\n" * 4))
    scene.sh("sed -i 's/limit = 1/limit = 2/' site.ini && echo CUSTOMER=made-up-globex > .env.local")
    verdict = judged(scene, ["server.pem", "site.ini", ".env.local"])
    assert "+limit = 2" in text_of(scene, verdict)
    assert "madeUp" not in json.dumps(verdict) and "made-up" not in json.dumps(verdict)


def test_the_diff_quotes_no_local_file_that_the_agent_only_copied_or_deleted(tmp_path):
    local = {"db.txt": "made-up-acme\n", "key.txt": "made-up-globex\n"}
    scene = Scene(tmp_path, FILES, uncommitted=local)
    scene.sh("cp db.txt db.bak && rm key.txt")
    scene.write("limits.json", "[7]\n")
    text = text_of(scene, judged(scene, ["db.bak", "key.txt", "limits.json"]))
    assert "+[7]" in text and "db.bak is left out" in text and "made-up" not in text


def test_a_failure_is_shown_without_colour_codes(tmp_path):
    listed = "from calc import add\n\n\ndef test_list():\n    assert [add(1, 2)] == [3]\n"
    scene = Scene(tmp_path, FILES | {"pytest.ini": "[pytest]\naddopts = --color=yes -vv\n", "test_list.py": listed})
    scene.write("calc.py", CALC.replace("a + b", "a + b if a != 1 else 0"))
    text = text_of(scene, judged(scene, ["calc.py"]))
    assert "At index 0 diff: 0 != 3" in text and "x1B" not in text and "001b" not in text


def test_an_old_failure_is_named_though_its_check_passed(tmp_path):
    scene = Scene(tmp_path, FILES | {"test_old.py": "def test_old():\n    assert False\n"})
    scene.write("calc.py", CALC.replace("a + b", "b + a"))
    second = text_of(scene, judged(scene, ["calc.py"])).splitlines()[1]
    assert second.endswith("already failing on the starting snapshot: test_old::test_old")


def test_the_person_is_shown_unfinished_work_as_such(scene):
    scene.write("test_tax.py", "import calc\n\n\ndef test_tax():\n    assert calc.tax(100) > 0\n")
    shown = for_person(judged(scene, ["test_tax.py"]) | {"unfinished": True})
    assert shown.startswith("UNFINISHED") and "test_tax" in shown and "check_failed" not in shown
