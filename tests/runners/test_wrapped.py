"""Results and selection from the real runners, when a rule or a script starts them."""

import json
import os
import shutil
import sys
from dataclasses import replace

import pytest

from tests.runners.samples import (
    CARGO,
    CTEST,
    GO,
    JEST,
    MOCHA,
    NODE,
    PHPUNIT,
    PLAYWRIGHT,
    PYTEST,
    RSPEC,
    UNITTEST,
    VITEST,
)
from tests.support.scene import Scene, environment, put
from tests.support.tools import MODULES, from_npm
from verifier.execution.execute import execute
from verifier.execution.model import Program
from verifier.runners.names import cases_named
from verifier.runners.registry import runner_named
from verifier.suite.selection import only_cases, only_files, ran_to_the_end

BUILD = "cmake -B build -DCALC_BUILD_TESTS=ON && cmake --build build"
# Each line stops at the first failure, if its runner can.
LINES = [
    (PYTEST, "python -m pytest -x --junitxml=own.xml"),
    (UNITTEST, "python -m unittest -f"),
    (JEST, "jest --bail"),
    (VITEST, "vitest watch --bail=1"),
    (MOCHA, "mocha -b -R dot"),
    (NODE, "node --test --test-reporter=dot"),
    (PLAYWRIGHT, "playwright test -x"),
    (GO, "go test -failfast ./..."),
    (CARGO, "cargo test -q"),
    (RSPEC, "rspec --fail-fast"),
    (PHPUNIT, "phpunit --stop-on-failure"),
    (CTEST, f"{BUILD} && cd build && ctest --stop-on-failure"),
]
SCRIPTED = [(sample, line) for sample, line in LINES if "package.json" in sample.files]
NO_HOOK = f"PYTHONPATH=. {sys.executable} -m pytest"


def on(lines):
    return pytest.mark.parametrize(
        ("sample", "line"), lines, ids=lambda value: getattr(value, "name", "").split(" ")[0]
    )


def makefile(*lines):
    return {"Makefile": "test:\n" + "".join(f"\t{line}\n" for line in lines) + ".PHONY: test\n"}


def package(line):
    return {"package.json": json.dumps({"name": "calc", "scripts": {"test": line}})}


def broken(sample, operator):
    return {sample.code: sample.files[sample.code].replace(f" {operator} ", " * ")}


def names(run, status):
    return sorted(case.test.name for case in run.cases if case.status == status)


class Wrapped:
    """A sample with `files` laid over it, whose tests are run by `command`."""

    def __init__(self, folder, sample, files, command="make test", **env):
        for tool in ("make", *sample.tools):
            if not shutil.which(tool):
                pytest.skip(f"{tool} is not installed; `.ci/run` installs it")
        self.root = folder / "the café"
        put(self.root, sample.files | files)
        if sample.package:
            link = self.root / "node_modules" / sample.package
            link.parent.mkdir(parents=True)
            link.symlink_to(from_npm(sample.package))
        env["PATH"] = f"{MODULES / '.bin'}{os.pathsep}{environment()['PATH']}"
        self.program = Program(tuple(command.split()), 300, env=env, runs_tests=True, runner=sample.name)

    def run(self, program=None):
        return execute(program or self.program, self.root, environment())


@on(LINES)
def test_a_rule_gives_results_and_takes_a_selection(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, makefile(line))
    whole = project.run()
    assert (whole.succeeded, names(whole, "passed")) == (True, list(sample.tests)), whole.output
    wanted = cases_named(sample.tests[1], whole.cases)
    by_file, by_case = only_files(project.program, [sample.sub_tests]), only_cases(project.program, wanted)
    assert (by_file is not None, by_case is not None) == (sample.selects_files, True)
    for program in filter(None, [by_file, by_case]):
        assert program.argv == ("make", "test")
        assert [case for case in project.run(program).cases if case.status != "skipped"] == wanted


@on(LINES)
def test_a_rule_goes_on_after_a_failure(tmp_path, sample, line):
    code = broken(sample, "+")[sample.code].replace(" - ", " * ")
    project = Wrapped(tmp_path, sample, makefile(line) | {sample.code: code})
    run = project.run()
    assert (run.exit_status, names(run, "failed")) == (2, list(sample.tests)), run.output
    # go's line is echoed with its -failfast, and node has no way to tell.
    assert ran_to_the_end(project.program, run) is (sample not in (GO, NODE))


@on([(sample, line) for sample, line in LINES if sample is not CTEST])
def test_a_second_start_counts_and_cannot_hide_behind_the_first(tmp_path, sample, line):
    before, after = sample.exits
    exits = {"exits.txt": sample.files[sample.code].replace(before, after)}
    project = Wrapped(tmp_path, sample, makefile(line, line, f"cp exits.txt {sample.code}", f"-{line}") | exits)
    run = project.run()
    assert names(run, "passed").count(sample.tests[1]) == 2
    assert (run.exit_status, run.succeeded) == (0, False)


@on(SCRIPTED)
def test_a_package_script_keeps_its_other_steps_and_the_users_options(tmp_path, sample, line):
    files = package(f"node -e 0 && {line} && node -e 'process.exit(3)'") | {
        "mine.cjs": "globalThis.process.env.MINE = 'loaded';",
        sample.code: f"require('node:assert').equal(process.env.MINE, 'loaded');\n{sample.files[sample.code]}",
    }
    run = Wrapped(tmp_path, sample, files, "npm test", NODE_OPTIONS="--require=./mine.cjs").run()
    assert (run.exit_status, names(run, "passed")) == (3, list(sample.tests)), run.output


def test_pnpm_reaches_the_runner(tmp_path):
    pnpm = next(from_npm("pnpm").parent.glob("@pnpm/exe.*/pnpm"))
    files = package("jest") | {"pnpm-workspace.yaml": "verifyDepsBeforeRun: false\n"}
    run = Wrapped(tmp_path, JEST, files | makefile(f"'{pnpm}' run test")).run()
    assert names(run, "passed") == list(JEST.tests), run.output


def test_the_launcher_of_node_keeps_the_users_options(tmp_path):
    files = {"mine.cjs": "process.env.MINE = 'loaded';", "test/mine.test.js": "process.env.MINE.length;"}
    project = Wrapped(tmp_path, NODE, files, NODE_OPTIONS="--require=./mine.cjs")
    argv = (*runner_named(NODE.name).launcher, "npm", "test")
    run = project.run(replace(project.program, argv=argv, runner=None))
    assert (run.succeeded, len(run.cases)) == (True, 4), run.output


def test_rake_reaches_rspec(tmp_path):
    rakefile = {"Rakefile": 'require "rspec/core/rake_task"\nRSpec::Core::RakeTask.new(:spec)\n'}
    project = Wrapped(tmp_path, replace(RSPEC, tools=("rspec", "rake")), rakefile, "rake spec")
    assert names(project.run(), "passed") == list(RSPEC.tests)
    assert names(project.run(only_files(project.program, [RSPEC.sub_tests])), "passed") == ["subtracts"]


def test_composers_launcher_reaches_phpunit(tmp_path):
    launcher = f"#!/usr/bin/env php\n<?php include '{shutil.which('phpunit')}';\n"
    project = Wrapped(tmp_path, PHPUNIT, makefile("php -v", "vendor/bin/phpunit") | {"vendor/bin/phpunit": launcher})
    (project.root / "vendor/bin/phpunit").chmod(0o755)
    assert names(project.run(), "passed") == list(PHPUNIT.tests)


NESTED_PYTEST = """import subprocess, sys

def test_nests(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert subprocess.run([sys.executable, "-m", "pytest", "--disable-plugin-autoload"], cwd=tmp_path).returncode == 1
"""
NESTED_JEST = """test('nests', () => {
  const inner = require('node:child_process').spawnSync('jest', ['--testRegex', 'inner.js'], { encoding: 'utf8' });
  expect([inner.status, inner.stderr]).toEqual([1, expect.stringContaining('1 failed')]);
});
"""
NESTED_RSPEC = 'RSpec.describe("N") { it("nests") { expect(`rspec spec/inner.rb`).to include("1 failure") } }'


@pytest.mark.parametrize(
    ("sample", "line", "files"),
    [
        (PYTEST, "python -m pytest", {"tests/test_nests.py": NESTED_PYTEST}),
        (PYTEST, NO_HOOK, {"tests/test_nests.py": NESTED_PYTEST}),
        (JEST, "jest", {"test/nests.test.js": NESTED_JEST, "inner.js": "test('inner', () => { throw 1; });"}),
        (RSPEC, "rspec", {"spec/n_spec.rb": NESTED_RSPEC, "spec/inner.rb": 'RSpec.describe("I") { it { raise } }'}),
    ],
    ids=["pytest", "pytest-without-hook", "jest", "rspec"],
)
def test_a_runner_that_a_test_starts_is_left_alone(tmp_path, sample, line, files):
    project = Wrapped(tmp_path, sample, makefile(line) | files)
    whole = project.run()
    assert (whole.succeeded, len(whole.cases)) == (True, 4), whole.output
    nests = [case for case in whole.cases if case.test.name.endswith("nests")]
    selected = project.run(only_cases(project.program, nests))
    assert selected.succeeded
    assert nests[0] in selected.cases


@pytest.mark.parametrize(
    "line", ["PYTHONPATH=. pytest", "PYTEST_ADDOPTS=-x pytest", NO_HOOK], ids=["path", "x", "both"]
)
def test_pytest_is_reached_when_the_rule_replaces_a_variable(tmp_path, line):
    files = makefile(f"-{line} tests/test_add.py", f"{line} tests/test_sub.py") | broken(PYTEST, "+")
    run = Wrapped(tmp_path, PYTEST, files | {"conftest.py": ""}).run()
    assert (names(run, "failed"), names(run, "passed")) == (["test_adds"], ["test_subtracts"]), run.output


@pytest.mark.parametrize("line", ["python -m pytest", NO_HOOK], ids=["hook", "no-hook"])
def test_the_users_pytest_options_are_kept(tmp_path, line):
    run = Wrapped(tmp_path, PYTEST, makefile(line), PYTEST_ADDOPTS="-k 'not adds'").run()
    assert names(run, "passed") == ["test_subtracts"]


def test_a_selection_reaches_a_later_line(tmp_path):
    project = Wrapped(
        tmp_path, PYTEST, makefile("python -m pytest tests/test_add.py", "python -m pytest tests/test_sub.py")
    )
    wanted = cases_named("test_subtracts", project.run().cases)
    run = project.run(only_cases(project.program, wanted))
    assert (run.succeeded, list(run.cases)) == (True, wanted)


def test_a_launcher_that_names_the_runner_runs_as_it_is(tmp_path):
    files = {
        "launch.py": "import subprocess, sys\nsys.exit(subprocess.call([sys.executable, '-m', *sys.argv[1:]]))\n",
        "own/sitecustomize.py": "import builtins\nbuiltins.LOADED = True\n",
        "tests/testown.py": "LOADED\n",
    }
    project = Wrapped(tmp_path, UNITTEST, makefile("python launch.py unittest") | files, PYTHONPATH="own")
    run = project.run()
    assert (run.succeeded, names(run, "passed")) == (True, list(UNITTEST.tests)), run.output


def judge(tmp_path, files, changes, **keys):
    scene = Scene(tmp_path, PYTEST.files | files)
    for path, text in changes.items():
        scene.write(path, text)
    check = {"type": "tests", "run": ["make", "test"], "runner": "pytest"} | keys
    [result] = scene.judge({"checks": [check]}).checks
    return result


def test_an_old_failure_is_excused_and_a_new_one_is_not(tmp_path):
    files = makefile("python -m pytest -x") | broken(PYTEST, "+")
    old = judge(tmp_path / "old", files, {"notes.py": ""}, allow_failing_before=True)
    assert (old.status, old.counts) == ("passed", {"passed": 1, "failed": 1, "skipped": 1})
    both = {"calc.py": files["calc.py"].replace(" - ", " * ")}
    new = judge(tmp_path / "new", files, both, allow_failing_before=True)
    assert new.status == "failed"
    assert new.message.startswith("1 of 3 failed: tests.test_sub::test_subtracts")


def test_a_failure_that_is_allowed_by_name_explains_the_status_of_make(tmp_path):
    files = makefile("python -m pytest") | broken(PYTEST, "+")
    assert judge(tmp_path, files, {}, allow_failing=["*test_adds"]).status == "passed"


@pytest.mark.parametrize(
    "lines",
    [
        ("python -m pytest", "test ! -e bad"),
        ("test ! -e bad", "python -m pytest"),
        ("test -e bad || python -m pytest",),
    ],
    ids=["after", "before", "never-started"],
)
def test_another_step_cannot_fail_or_skip_the_runner_unnoticed(tmp_path, lines):
    assert judge(tmp_path, makefile(*lines), {"bad": ""}, allow_failing_before=True, min=0).status == "failed"
