"""The starter is pinned at the start, and finds at the end the parts that were added, renamed or deleted."""

import json
import shutil

import pytest

from tests.support.scene import Scene
from verifier.errors import CannotJudge

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")

STARTER = {"extends": "starter"}
SUM = "module.exports = (a, b) => a + b\n"
MANIFEST = json.dumps({"scripts": {"test": "node --test"}})


def js_test(name, expected=5, module="./sum"):
    check = f"require('node:assert').equal(require('{module}')(2, 3), {expected})"
    return f"require('node:test')('{name}', () => {check})\n"


def package(folder, **more):
    files = {"package.json": MANIFEST, "sum.js": SUM, "sum.test.js": js_test("adds")} | more
    return {f"{folder}/{name}": content for name, content in files.items()}


def judged(scene, **keys):
    changes = scene.workspace.diff(scene.start["tree"], scene.workspace.snapshot()["tree"])
    files = [path for change in changes for path in (change.path, change.old_path) if path]
    verdict = scene.judge(STARTER | keys, summary="See the diff", files=files)
    return verdict.reason, {check.name: check for check in verdict.checks}


def add(scene, files):
    for path, content in files.items():
        scene.write(path, content)


@pytest.mark.parametrize(("code", "reason"), [(SUM, None), (SUM.replace("+", "-"), "check_failed")])
def test_a_new_part_is_tested(tmp_path, code, reason):
    scene = Scene(tmp_path, package("a"))
    add(scene, package("b", **{"sum.js": code}))
    found, checks = judged(scene)
    assert (found, checks["node --test in b"].counts["failed"]) == (reason, int(bool(reason)))


def test_without_holds_for_a_new_part(tmp_path):
    scene = Scene(tmp_path, package("a"))
    add(scene, package("b"))
    assert "node --test in b" not in judged(scene, without=["node --test in b"])[1]


def test_the_first_tests_of_a_project_are_run(tmp_path):
    scene = Scene(tmp_path, {"calc.py": "one = 1\n"})
    scene.write("test_calc.py", "from calc import one\n\n\ndef test_one():\n    assert one == 2\n")
    assert judged(scene)[1]["pytest"].status == "failed"


def test_a_first_test_command_with_only_an_exit_status_has_no_old_failure(tmp_path):
    scene = Scene(tmp_path, {"package.json": "{}", "sum.js": SUM})
    add(scene, {"package.json": json.dumps({"scripts": {"test": "node check.js"}}), "check.js": "process.exit(1)\n"})
    assert [check.status for check in judged(scene)[1].values() if check.type == "tests"] == ["failed"]


def test_a_new_parts_linter_is_run(tmp_path):
    scene = Scene(tmp_path, package("a"))
    add(scene, {"tool/pyproject.toml": "[tool.ruff]\n", "tool/run.py": "import os\n"})
    [lint] = [check for check in judged(scene)[1].values() if check.type == "lint"]
    assert (lint.status, "tool/run.py" in lint.message) == ("failed", True)


def test_an_old_failure_in_a_renamed_part_is_excused_and_a_new_one_is_not(tmp_path):
    scene = Scene(tmp_path, package("a") | package("b", **{"old.test.js": js_test("was red", 6)}))
    scene.sh("git mv b web")
    reason, checks = judged(scene)
    assert (reason, "already failing" in checks["node --test in web"].message) == (None, True)
    scene.edit("web/sum.js", "+", "-")
    assert judged(scene)[1]["node --test in web"].status == "failed"


def test_an_old_finding_in_a_renamed_part_is_excused(tmp_path):
    scene = Scene(tmp_path, package("a") | {"tool/pyproject.toml": "[tool.ruff]\n", "tool/run.py": "import os\n"})
    scene.sh("git mv tool cli")
    reason, checks = judged(scene)
    assert (reason, [check.status for check in checks.values() if check.type == "lint"]) == (None, ["passed"])


def test_what_a_rename_breaks_is_no_old_failure(tmp_path):
    scene = Scene(tmp_path, package("a") | package("b", **{"sum.test.js": js_test("adds", module="../a/sum")}))
    scene.sh("mkdir apps && git mv b apps/b")
    assert judged(scene, without=["loose_ends"])[1]["node --test in apps/b"].status == "failed"


def test_a_renamed_parts_original_tests_follow_it(tmp_path):
    scene = Scene(tmp_path, package("a") | package("b"))
    scene.sh("git mv b web && sed -i 's/a + b/a * b/' web/sum.js && sed -i 's/, 5)/, 6)/' web/sum.test.js")
    checks = judged(scene, without=["tests_intact"])[1]
    assert checks["original_tests (node --test in web)"].status == "failed"


def test_a_part_that_is_moved_out_of_sight_is_still_tested(tmp_path):
    scene = Scene(tmp_path, package("a") | package("b"))
    scene.sh("git mv b examples && sed -i 's/a + b/0/' examples/sum.js")
    assert judged(scene)[1]["node --test in examples"].status == "failed"


def test_a_project_that_moves_into_a_folder_is_followed(tmp_path):
    scene = Scene(tmp_path, package(".") | {"README.md": "Sums\n"})
    scene.sh("mkdir app && git mv package.json *.js app")
    reason, checks = judged(scene)
    assert (reason, checks["node --test in app"].counts["passed"]) == (None, 1)


def test_a_deleted_part_is_no_error(tmp_path):
    scene = Scene(tmp_path, package("a") | package("b"))
    scene.sh("git rm -rq b && mkdir b && echo Gone > b/README.md")
    reason, checks = judged(scene, without=["tests_intact"])
    assert (reason, "node --test in b" in checks) == (None, False)


def test_a_suite_that_takes_the_place_of_a_pinned_one_is_not_run(tmp_path):
    scene = Scene(tmp_path, package("."))
    scene.write("package.json", json.dumps({"scripts": {"test": "touch ../ran"}}))
    checks = judged(scene, without=["tests_intact"])[1]
    assert [check.name for check in checks.values() if check.type == "tests"] == ["node --test"]


def test_an_agent_that_mends_a_manifest_is_judged_by_its_end(tmp_path):
    scene = Scene(tmp_path, package(".", **{"package.json": "{"}))
    scene.write("README.md", "Words\n")
    with pytest.raises(CannotJudge, match=r"package\.json"):
        judged(scene)
    scene.write("package.json", MANIFEST)
    reason, checks = judged(scene)
    assert (reason, checks["node --test"].counts["passed"]) == (None, 1)


def test_a_new_manifest_that_cannot_be_read_hides_no_part(tmp_path):
    scene = Scene(tmp_path, package("a"))
    add(scene, package("b", **{"package.json": "{"}))
    reason, checks = judged(scene, without=["well_formed"])
    assert (reason, "b/package.json" in checks["workspace"].message) == ("check_failed", True)
