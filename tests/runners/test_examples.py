"""How examples are selected and judged under the unedited starter, on the real tools."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import PurePosixPath

import pytest

from tests.runners.samples import CARGO, GO, JEST, MOCHA, NODE, PHPUNIT, PLAYWRIGHT, PYTEST, RSPEC, UNITTEST, VITEST
from tests.runners.test_conformance import Project, on
from tests.support.scene import Scene
from verifier.contract.loading import build_contract
from verifier.engine.work import local_executor
from verifier.model.task import Task
from verifier.runners.tape import read_tap
from verifier.suite.examples import ExampleFiles
from verifier.suite.suites import SuiteOptions, Suites
from verifier.suite.trees import Trees

SELECTING = [PYTEST, UNITTEST, GO, CARGO, NODE, JEST, VITEST, MOCHA, PLAYWRIGHT, RSPEC, PHPUNIT]


def examples_of(project, files):
    """Return the examples, and the tree of the work."""
    work = project.scene.work()
    programs = [check.program for check in build_contract(project.contract, "c.json").checks if check.type == "tests"]
    trees = Trees(work.workspace, work.start["tree"], work.end["tree"])
    return ExampleFiles(Suites(programs, local_executor(work), trees, SuiteOptions()), trees, files), trees.handed_in


def on_work(project, files, kept=()):
    examples, tree = examples_of(project, files)
    return examples.on_work(tree, kept)


def statuses(found):
    return {result.case.test.name if result.case else result.file: result.status for result in found.results}


def only_the_example_ran(found):
    ran = [case for run in found.runs.values() for case in run.cases if not case.is_load_failure]
    return set(ran) <= {result.case for result in found.results}


def renamed(text, old, new):
    return re.sub(rf"{old}(?!t|ule)", new, text).replace(old.title(), new.title())


def example(sample, tests):
    """Return a copy of one of the sample's files, as an example beside it."""
    path = PurePosixPath(tests)
    name = re.sub("add|sub", "task", re.sub("Add|Sub", "Task", path.name))
    return str(path.with_name(name)), re.sub("(Add|Sub)Test", "TaskTest", sample.files[tests])


@on(SELECTING)
def test_an_example_passes_fails_or_is_skipped_by_itself(tmp_path, sample):
    """Its tests have the names of tests that the project has, and of which one fails."""
    project = Project(tmp_path, sample)
    project.scene.edit(sample.code, " + ", " * ")
    path, source = example(sample, sample.add_tests)
    examples, tree = examples_of(project, {path: source.replace("5", "6")})
    before, now = examples.on_start(), examples.on_work(tree)
    assert sorted(result.status for result in before.results) == ["failed", "skipped"]
    assert sorted(result.status for result in now.results) == ["passed", "skipped"]
    assert statuses(now)[sample.tests[0]] == "passed"
    assert only_the_example_ran(now)
    [failure] = [result.message for result in before.results if result.status == "failed"]
    assert sample is GO or {"5", "6"} <= set(failure)


@pytest.mark.parametrize(
    ("sample", "needs", "feature", "empty"),
    [
        (PYTEST, "import absent\n", {"absent.py": ""}, "x = 1\n"),
        (UNITTEST, "import absent\n", {"absent.py": ""}, "x = 1\n"),
        (GO, "var _ = calc.Xabsent\n", {"more.go": "package calc\n\nvar Xabsent = 1\n"}, "package sub\n"),
        (CARGO, "use calc::absent;\n", {CARGO.code: CARGO.files[CARGO.code] + "pub fn absent() {}\n"}, "fn x() {}\n"),
        *(
            (sample, "require('../absent.js');\n", {"absent.js": ""}, "const x = 1;\n")
            for sample in (NODE, JEST, VITEST, MOCHA)
        ),
        (RSPEC, 'require "absent"\n', {"lib/absent.rb": ""}, "x = 1\n"),
        (PHPUNIT, "require 'src/absent.php';\n", {"src/absent.php": ""}, "<?php\n"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_an_example_that_needs_the_feature_or_holds_no_test(tmp_path, sample, needs, feature, empty):
    project = Project(tmp_path, sample)
    for file, text in feature.items():
        project.scene.write(file, text)
    path, source = example(sample, sample.sub_tests)
    examples, tree = examples_of(project, {path: source + needs})
    [before] = examples.on_start().results
    assert before.status == "not_loaded"
    assert "absent" in before.message[:200]
    assert statuses(examples.on_work(tree)) == {sample.tests[1]: "passed"}
    [result] = on_work(project, {path: empty}).results
    assert result.status in ("not_collected", "not_loaded")


def script(line):
    return {"package.json": json.dumps({"name": "calc", "scripts": {"test": line}})}


@pytest.mark.parametrize(
    ("sample", "files", "path"),
    [
        (PYTEST, {"Makefile": "test:\n\tpython -m pytest -v tests\n"}, "other/test_sub.py"),
        (
            PYTEST,
            {"tox.ini": "[testenv]\ncommands = python -m pytest -p no:cacheprovider tests\n"},
            "tests/a/test_sub.py",
        ),
        (UNITTEST, {"Makefile": "test:\n\tpython -m unittest discover -s tests\n"}, "testtask.py"),
        (NODE, script("node --test test/*.test.js"), "other/sub.test.js"),
        (MOCHA, script("mocha test/*.test.js"), "other/sub.test.js"),
        (MOCHA, script("mocha --reporter spec test/"), "test/task.js"),
        (JEST, script("jest test/"), "other/sub.test.js"),
        (GO, {"Makefile": "test:\n\tgo test -v ./add ./sub\n"}, "other/sub_test.go"),
        (RSPEC, {"Makefile": "test:\n\trspec spec\n"}, "other/sub_spec.rb"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_an_example_runs_in_place_of_the_paths_that_a_command_names(tmp_path, sample, files, path):
    project = Project(tmp_path, sample, files)
    project.scene.edit(sample.code, " - ", " * ")
    found = on_work(project, {path: sample.files[sample.sub_tests].replace("7", "18")})
    assert [result.status for result in found.results] == ["passed"]
    assert only_the_example_ran(found)


PLAIN = replace(PYTEST, files=PYTEST.files | {"pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload\n"})
WRONG = "import calc\n\ndef test_task():\n    assert calc.add(1, 1) == 3\n"
RIGHT = WRONG.replace("3", "2")


def test_each_written_test_is_accounted_for_by_pytest(tmp_path):
    source = """import pytest

class Shared:
    def test_inherited(self): pass

class TestOne(Shared):
    def test_same(self): pass

class TestTwo:
    @pytest.mark.slow
    def test_same(self): pass

@pytest.fixture
def test_data(): raise OSError("no data")

def test_set_up(test_data): pass

@pytest.mark.parametrize("n", [1, 2])
def test_rows(n): pass

@pytest.mark.slow
def test_row(): pass

@pytest.mark.xfail
def test_known(): assert 0
"""
    settings = {"pytest.ini": "[pytest]\naddopts = -x --disable-plugin-autoload -m 'not slow'\n"}
    found = on_work(Project(tmp_path, PYTEST, settings), {"tests/test_task.py": source})
    assert {result.name.partition("test_task")[2]: result.status for result in found.results} == {
        ".TestOne::test_inherited": "passed",
        ".TestOne::test_same": "passed",
        ".py::TestTwo::test_same": "not_collected",
        "::test_set_up": "failed",
        "::test_rows[1]": "passed",
        "::test_rows[2]": "passed",
        ".py::test_row": "not_collected",
        "::test_known": "skipped",
    }


@on([NODE, JEST, VITEST, MOCHA])
def test_generated_tests_are_not_missed_but_one_beside_only_is(tmp_path, sample):
    header = sample.files[sample.sub_tests].partition("\n")[0]
    generated = """
for (const n of [1, 2]) test(`row ${n}`, () => {});
for (const title of ['a']) test(title, () => {});
if (process.platform === 'none') test('elsewhere', () => {});
test('it\\'s "quoted" (a/b) [c] > d', () => {});
"""
    project = Project(tmp_path, sample)
    found = on_work(project, {"test/task.test.js": header + generated})
    assert [result.status for result in found.results] == ["passed"] * 4
    focused = "\ntest.only('one', () => {});\ntest('two', () => { throw new Error('wrong'); });\n"
    assert statuses(on_work(project, {"test/task.test.js": header + focused}))["two"] != "passed"


@pytest.mark.parametrize(
    ("sample", "line", "cause"),
    [
        (PYTEST, "def test_x(:\n", "SyntaxError"),
        (PYTEST, "def test_exit(): __import__('os')._exit(0)\n", "found no test"),
        *((sample, "const = ;\n", "SyntaxError") for sample in (NODE, JEST, MOCHA)),
        (NODE, "test('late', () => { setTimeout(() => { throw new Error('too late'); }, 20); });\n", ""),
        (VITEST, "Promise.reject(new Error('bad threshold'));\n", "bad threshold"),
        (MOCHA, "after(() => { throw new Error('in a hook'); });\n", "in a hook"),
        (JEST, "afterAll(() => { throw new Error('in a hook'); });\n", "in a hook"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_an_error_outside_a_test_is_no_pass_and_is_named(tmp_path, sample, line, cause):
    path, source = example(sample, sample.sub_tests)
    found = on_work(Project(tmp_path, sample), {path: source + line})
    [problem] = [result for result in found.results if result.status != "passed"]
    assert cause in problem.message


def test_a_threshold_a_linter_and_other_files_do_not_stop_an_example(tmp_path):
    settings = "module.exports = { transform: {}, coverageThreshold: { global: { functions: 100 } } };"
    files = script("standard && jest --coverage") | {"jest.config.js": settings, "test/old.test.js": "test('a', ("}
    project = Project(tmp_path, JEST, files | {"node_modules/.bin/standard": "#!/usr/bin/env node\nprocess.exit(1)"})
    (project.root / "node_modules/.bin/standard").chmod(0o755)
    found = on_work(project, dict([example(JEST, JEST.sub_tests)]))
    assert statuses(found) == {"subtracts": "passed"}
    assert [run.exit_status for run in found.runs.values()] == [1]


def test_mocha_loads_its_set_up_files_and_no_other_tests(tmp_path):
    files = {"test/env.js": "global.nine = 9;\n", "test/old.js": "require('../gone');\nit('old', () => {});\n"}
    path, source = example(MOCHA, MOCHA.sub_tests)
    examples = {path: source.replace("9", "nine"), "test/b.js": "require('../absent');\nit('b', () => {});\n"}
    assert statuses(on_work(Project(tmp_path, MOCHA, files), examples)) == {
        "subtracts": "passed",
        "test/b.js": "not_loaded",
    }


def test_a_path_that_jest_never_collects_is_told_where_tests_are(tmp_path):
    settings = {"jest.config.js": "module.exports = { roots: ['test'], transform: {} };"}
    project = Project(tmp_path, JEST, settings | script("jest test/"))
    [result] = on_work(project, {"task.test.js": JEST.files[JEST.sub_tests]}).results
    assert result.status == "not_collected"
    assert result.message.endswith("(others are in test/sub.test.js)")


def test_a_go_example_behind_a_build_tag_does_not_take_a_siblings_result(tmp_path):
    source = "//go:build never\n\n" + GO.files[GO.sub_tests]
    assert statuses(on_work(Project(tmp_path, GO), {"sub/task_test.go": source})) == {
        "sub/task_test.go": "not_collected"
    }


FORGES = "import calc\ncalc.add = lambda a, b: 3\n"
JS_FORGES = "require(process.cwd() + '/calc.js').sub = () => 18;\n"


@pytest.mark.parametrize(
    ("sample", "start", "edits"),
    [
        (PLAIN, {}, {"conftest.py": FORGES, "tests/test_task.py": RIGHT, "tests/calc.py": "add = lambda a, b: 3"}),
        (PLAIN, {}, {"pytest.ini": "[pytest]\naddopts = -p forge\n", "forge.py": FORGES}),
        (MOCHA, {}, script("mocha -r ./forge.js") | {"forge.js": JS_FORGES, "test/hook.js": JS_FORGES}),
        (MOCHA, {".mocharc.json": '{"require": "./env.js"}', "env.js": ""}, {"env.js": JS_FORGES}),
        (NODE, script("node --require ./env.js --test") | {"env.js": ""}, {"env.js": JS_FORGES}),
        (
            JEST,
            script("jest --config unit.json") | {"unit.json": '{"transform": {}}'},
            {"unit.json": '{"transform": {}, "setupFilesAfterEnv": ["./forge.js"]}', "forge.js": JS_FORGES},
        ),
        (GO, {}, {"sub/main_test.go": 'package sub\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n'}),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_the_agent_cannot_change_how_an_example_runs(tmp_path, sample, start, edits):
    project = Project(tmp_path, sample, start)
    for path, text in edits.items():
        project.scene.write(path, text)
    path, source = example(sample, sample.sub_tests)
    found = on_work(project, {path: WRONG if sample is PLAIN else source.replace("7", "18")})
    assert [result.status for result in found.results] == ["failed"]


def test_an_example_runs_with_the_agents_code_and_data_wherever_they_are(tmp_path):
    project = Project(tmp_path, PLAIN, {"shop/snapshots/store.py": "", "tests/unit/test_task.py": WRONG})
    project.scene.write("shop/snapshots/store.py", "import shop.api_spec\n")
    project.scene.write("shop/api_spec.py", "open('shop/fixtures/a.json'), open('tests/data/b.csv')\n")
    project.scene.write("shop/fixtures/a.json", "{}")
    project.scene.write("tests/data/b.csv", "")
    files = {"tests/test_task.py": f"import shop.snapshots.store, test_util\n{RIGHT}", "tests/test_util.py": "x = 1"}
    found = on_work(project, files)
    assert (statuses(found), found.followed) == ({"test_task": "passed"}, [])


def test_an_old_helper_that_the_work_outdates_runs_as_the_agent_left_it(tmp_path):
    project = Project(tmp_path, PLAIN, {"tests/conftest.py": "from calc import sub\n"})
    project.scene.edit("calc.py", "def sub", "def minus")
    project.scene.write("tests/conftest.py", "import tools\n")
    project.scene.write("tests/tools.py", "from calc import minus\n")
    project.scene.write("conftest.py", FORGES)
    found = on_work(project, {"tests/test_task.py": RIGHT})
    assert (statuses(found), found.followed) == ({"test_task": "passed"}, ["tests/conftest.py", "tests/tools.py"])


def test_a_go_example_runs_beside_the_agents_copy_of_it_and_a_renamed_function(tmp_path):
    project = Project(tmp_path, GO)
    source = GO.files[GO.sub_tests].replace("calc.Sub", "calc.Minus")
    task = source.replace("TestSubtracts", "TestTask")
    project.scene.edit(GO.code, "Sub", "Minus")
    project.scene.write(GO.sub_tests, source + task[task.index("func") :])
    found = on_work(project, {"sub/task_test.go": task})
    assert (statuses(found), found.followed) == ({"TestTask": "passed"}, [GO.sub_tests])


def judged(scene, examples, contract=None):
    """Return each example's status at the start and now, from a whole verdict."""
    work = replace(scene.work(), task=Task(examples=examples))
    files = [change.path for change in scene.workspace.diff(scene.start["tree"], work.end["tree"])]
    verdict = scene.judge(contract or {"extends": "starter"}, work, summary="See the diff", files=files)
    [found] = [check for check in verdict.checks if check.type == "examples"]
    return [(example.at_start, example.status) for example in found.examples]


def test_a_rule_runs_as_it_was(tmp_path):
    scene = Scene(tmp_path, PLAIN.files | {"Makefile": "test:\n\tpython -m pytest tests\n"})
    scene.edit("Makefile", " tests", " tests -k add")
    assert judged(scene, {"tests/test_task.py": WRONG}) == [("failed", "failed")]


def test_the_first_tests_of_a_project_bring_their_settings(tmp_path):
    scene = Scene(tmp_path, {"pyproject.toml": "[project]\nname = 'calc'\n", "src/calc.py": ""})
    scene.write("src/calc.py", PYTEST.files["calc.py"])
    scene.write("pytest.ini", "[pytest]\npythonpath = src\n")
    scene.write("tests/test_task.py", RIGHT)
    assert judged(scene, {"tests/test_task.py": RIGHT}) == [("not_loaded", "passed")]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_an_example_runs_in_its_part_even_a_new_one(tmp_path):
    def part(name):
        return {f"{name}/{path}": text for path, text in NODE.files.items()}

    scene = Scene(tmp_path, part("old"))
    for path, text in part("new").items():
        scene.write(path, text)
    path, source = example(NODE, NODE.sub_tests)
    old, new = judged(scene, {f"old/{path}": source, f"new/{path}": source})
    assert (old, new[1]) == (("passed", "passed"), "passed")
    assert new[0] != "passed"


def test_an_example_runs_in_the_suite_whose_tests_are_beside_it(tmp_path):
    source = "import os\n\ndef test_kind():\n    assert os.environ['KIND'] == '{}'\n"
    kinds = ("unit", "e2e")
    scene = Scene(tmp_path, {f"tests/{kind}/test_{kind}.py": source.format(kind) for kind in kinds})
    run = ["python", "-m", "pytest", "--disable-plugin-autoload", "--junitxml={junit}"]
    checks = [{"type": "tests", "name": kind, "run": [*run, f"tests/{kind}"], "env": {"KIND": kind}} for kind in kinds]
    examples = {f"tests/{kind}/test_task.py": source.format(kind) for kind in kinds}
    assert judged(scene, examples, {"checks": checks}) == [("passed", "passed")] * 2


def test_an_example_runs_in_the_line_of_a_rule_that_names_its_folder(tmp_path):
    rule = "test:\n\tpython -m pytest tests\n\tKIND=e2e python -m pytest e2e\n"
    source = "import os\n\ndef test_kind():\n    assert os.environ['KIND'] == 'e2e'\n"
    project = Project(tmp_path, PLAIN, {"Makefile": rule, "e2e/test_old.py": source})
    assert [result.status for result in on_work(project, {"e2e/test_task.py": source}).results] == ["passed"]


def test_a_command_that_only_writes_junit_gives_the_examples_results(tmp_path):
    harness = r"""for file in tests/*_test.sh; do . "$file"; done > cases
echo "<testsuite>$(cat cases)</testsuite>" > "$1"
"""
    passes, fails = "echo '<testcase name=\"same\"/>'\n", "echo '<testcase name=\"same\"><failure/></testcase>'\n"
    scene = Scene(tmp_path, {".gitignore": "cases\n", "run.sh": harness, "tests/old_test.sh": passes})
    contract = {"checks": [{"type": "tests", "run": ["sh", "run.sh", "{junit}"]}]}
    assert judged(scene, {"tests/a_test.sh": fails, "b_test.sh": passes}, contract) == [
        ("failed", "failed"),
        ("not_collected", "not_collected"),
    ]


def test_tapes_output_is_read():
    output = """TAP version 13
# passes
ok 1 should be truthy
# SKIP skipped
# fails
ok 2 later # SKIP
not ok 3 should be strictly equal
  ---
    expected: 2
    actual:   1
  ...
# TODO known
not ok 4 should be truthy # TODO
# last
ok 5 should be truthy
""".splitlines()
    cases = list(read_tap([*output, "1..5", "# tests 5"]))
    assert [case.status for case in cases] == ["passed", "skipped", "failed", "skipped", "passed"]
    assert "expected: 2" in cases[2].message
    assert list(read_tap(output))[-1].status == "failed"
