"""What `init` finds in projects of different shapes, and the verdicts that its starter then gives."""

import json
import shutil
import sys

import pytest

from tests.support.scene import Scene, put, shell
from verifier.contract.loading import build_contract
from verifier.contract.starter import starter_contract
from verifier.runners.survey import survey_folder

needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
SUM_TEST = "require('node:test')('sum', () => require('node:assert').equal(require('./sum')(2, 3), 5))\n"
PYPROJECT = "[project]\nname = 'b'\n"
UNITTEST = (
    "import unittest\nimport calc\n\nclass Sums(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n"
    "    def test_rows(self):\n        for n in (1, 2):\n"
    "            with self.subTest(n=n):\n                self.assertEqual(calc.add(n, n), 2)\n"
    "    @unittest.skip('later')\n    def test_later(self): ...\n"
)


def manifest(folder=".", **scripts):
    return {f"{folder}/package.json": json.dumps({"name": f"@own/{folder.rpartition('/')[2]}", "scripts": scripts})}


def package(folder):
    sources = {f"{folder}/sum.js": "module.exports = (a, b) => a + b\n", f"{folder}/sum.test.js": SUM_TEST}
    return manifest(folder, test="node --test") | sources


def judged(scene, *files, summary="See the diff"):
    verdict = scene.judge(starter_contract(scene.root)[0], summary=summary, files=list(files), tests_passed=0)
    return verdict, {check.name: check for check in verdict.checks}


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        ({"Cargo.toml": "", "crates/a/Cargo.toml": ""}, ["cargo"]),
        ({"a/go.mod": "", "a/b/go.mod": ""}, ["go in a", "go in a/b"]),
        ({"settings.gradle.kts": "", "app/build.gradle.kts": ""}, ["gradle"]),
        ({"site/manage.py": "import django", "site/app/tests.py": ""}, ["django in site"]),
        ({"manage.py": "django", "pytest.ini": "DJANGO_SETTINGS_MODULE = s"}, ["pytest"]),
        (
            {"api/pyproject.toml": "", "api/tests/test_a.py": ""} | package("web"),
            ["pytest in api", "node --test in web"],
        ),
        (manifest(test="npm test --workspaces") | package("packages/a"), ["node --test in packages/a"]),
        ({"Makefile": "test:\n\tsh check.sh\n"} | package("web"), ["make test", "node --test in web"]),
        ({"Makefile": "test: front\nfront:\n\tcd web && npm test\n"} | package("web"), ["node --test in web"]),
        (manifest(test="pnpm -r test") | package("packages/a"), ["node --test in packages/a"]),
        (manifest(test="npm run lint && npm run unit", lint="eslint .", unit="c8 mocha"), ["mocha"]),
        (manifest(test="bun test"), ["bun test"]),
        (manifest(test="ava"), ["test script"]),
        (manifest(test="jest | tee log"), ["jest"]),
        (manifest(test='echo "Error: no test specified" && exit 1'), []),
        ({"Makefile": "test: build\n\t./run\n"}, ["make test"]),
        ({"Makefile": "test:\n\tpytest\n", "test_a.py": ""}, ["pytest"]),
        (package("examples/demo") | package("tests/fixtures/app") | package("node_modules/dep"), []),
        (package("benchmarks") | package("bench/large"), []),
    ],
)
def test_the_runners_that_are_found(tmp_path, files, labels):
    put(tmp_path, files)
    assert [runner.label for runner in survey_folder(tmp_path).runners] == labels
    build_contract(starter_contract(tmp_path)[0], "starter.json")


@pytest.mark.parametrize(("lock", "manager"), [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")])
def test_a_workspace_uses_its_own_package_manager(tmp_path, lock, manager):
    put(tmp_path, {lock: ""} | manifest() | manifest("apps/web", test="jest"))
    assert survey_folder(tmp_path).runners[0].run == [manager, "run", "test", "--json", "--bail=0"]


def test_linters_are_found_with_the_projects_arguments_and_never_fix(tmp_path):
    put(tmp_path, manifest(lint="eslint src --fix") | {"eslint.config.js": "", "tsconfig.json": "{}"})
    runs = [" ".join(linter.run) for linter in survey_folder(tmp_path).linters]
    assert runs == ["eslint src", "tsc --noEmit"]


def test_a_part_without_tests_is_named(tmp_path):
    put(tmp_path, package("api") | manifest("web"))
    assert "Found no tests in web" in starter_contract(tmp_path)[1]


def test_unittest_runs_where_the_environment_has_no_pytest(tmp_path):
    files = {"calc.py": "def add(a, b):\n    return a + b\n", "tests/test_calc.py": UNITTEST, ".gitignore": ".venv"}
    scene = Scene(tmp_path, files)
    shell(scene.root, f"'{sys.executable}' -m venv --without-pip .venv")
    scene.begin()
    scene.edit("calc.py", "a + b", "b + a")
    verdict, checks = judged(scene, "calc.py")
    assert (verdict.status, checks["unittest"].counts) == ("verified", {"passed": 1, "failed": 1, "skipped": 1})
    scene.edit("calc.py", "b + a", "0")
    message = judged(scene, "calc.py")[1]["unittest"].message
    assert "2 of 4 failed" in message and "test_calc.Sums::test_rows[(n=1)]" in message
    scene.edit("calc.py", "def add", "raise SyntaxError\ndef add")
    assert "test_calc::(file) (ImportError: SyntaxError" in judged(scene, "calc.py")[1]["unittest"].message


@needs_node
def test_only_the_parts_that_a_change_can_reach_are_run(tmp_path):
    user = {"app/use.test.js": SUM_TEST.replace("./sum", "../core/sum").replace("2, 3", "1, 4")}
    scene = Scene(tmp_path, package("core") | package("app") | package("other") | user)
    scene.edit("core/sum.js", "a + b", "b + a")
    verdict, checks = judged(scene, "core/sum.js", summary="All tests pass.")
    statuses = [checks[f"node --test in {part}"].status for part in ("core", "app", "other")]
    assert (verdict.status, statuses, verdict.tests.passed) == ("verified", ["passed", "passed", "skipped"], 3)
    scene.edit("core/sum.js", "b + a", "a * b - 1")
    assert "app/use.test.js::sum" in judged(scene, "core/sum.js")[1]["node --test in app"].message


@needs_node
def test_a_file_that_node_cannot_load_fails(tmp_path):
    scene = Scene(tmp_path, package("."))
    scene.write("more.test.js", "require('./absent')\n")
    assert "more.test.js::(file)" in judged(scene, "more.test.js")[1]["node --test"].message


@pytest.mark.parametrize(
    ("before", "now", "status"),
    [
        ("true", "true # same", "passed"),
        ("true", "false", "failed"),
        ("echo FAIL one; false", "echo built; echo FAIL one; false", "unproven"),
        ("echo FAIL one; false", "echo FAIL one; echo FAIL two; false", "failed"),
        ("absent-runner", "absent-runner -v", "error"),
    ],
)
def test_make_test_is_judged_by_its_exit_status(tmp_path, before, now, status):
    scene = Scene(tmp_path, {"Makefile": "test:\n\t@sh run.sh\n", "run.sh": before})
    scene.write("run.sh", now)
    assert judged(scene, "run.sh")[1]["make test"].status == status


@needs_node
def test_a_workspaces_build_runs_before_its_members_tests(tmp_path):
    top = manifest(test="npm test --workspaces", pretest="npm run build", build="cp sum.js packages/a/built.js")
    member = package("packages/a") | {"packages/a/sum.js": "module.exports = require('./built')\n"}
    scene = Scene(tmp_path, top | member | {"sum.js": "module.exports = (a, b) => a + b\n", ".gitignore": "built.js\n"})
    shell(scene.root, "npm run build")
    scene.begin()
    scene.edit("sum.js", "+", "-")
    assert judged(scene, "sum.js")[1]["node --test in packages/a"].status == "failed"


@needs_node
def test_a_new_package_that_no_check_runs_is_named(tmp_path):
    scene = Scene(tmp_path, manifest(test="npm test --workspaces") | package("packages/a"))
    contract, added = starter_contract(scene.root)[0], {"packages/b/package.json": "{}", "packages/b/b.test.js": "1"}
    for path, content in added.items():
        scene.write(path, content)
    verdict = scene.judge(contract, summary="See the diff", files=list(added), tests_passed=0)
    assert "no check runs the tests of a new package: packages/b/b.test.js" in verdict.checks[-1].message


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"Makefile": "BIN = .venv/bin\nlint:\n\t$(BIN)/mypy --strict pkg\n"}, ["--strict", "pkg"]),
        ({"tox.ini": "[testenv]\ncommands =\n    mypy pkg\n"}, ["pkg"]),
        ({"Makefile": "install:\n\tpip install mypy pytest\n"}, ["."]),
    ],
)
def test_mypy_gets_the_paths_that_the_project_gives_it(tmp_path, files, arguments):
    put(tmp_path, files | {"mypy.ini": "", "pkg/a.py": ""})
    assert [linter.run[1:] for linter in survey_folder(tmp_path).linters] == [arguments]


def test_biome_is_run_without_its_scripts_fixes(tmp_path):
    put(tmp_path, manifest(lint="biome lint --write") | {"biome.json": "{}"})
    assert [linter.run[1:] for linter in survey_folder(tmp_path).linters] == [["lint", "--max-diagnostics=none"]]
