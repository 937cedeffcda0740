"""What every test runner must do under the unedited starter, on the real tool."""

import re
import shutil
from dataclasses import replace

import pytest

from tests.runners.samples import CTEST, NODE, PHPUNIT, PLAYWRIGHT, RSPEC, SAMPLES
from tests.support.scene import Scene, environment, put, shell
from tests.support.tools import from_npm
from verifier.contract.loading import build_contract
from verifier.contract.starter import starter_contract
from verifier.execution.execute import execute
from verifier.runners.names import cases_in_file, cases_named
from verifier.runners.registry import FOUND_NO_TESTS, UNEXPECTED_PASS, runner_for, runner_of
from verifier.runners.survey import survey_folder
from verifier.suite.selection import only_cases, only_files

UNPARSED = [CTEST, RSPEC, PHPUNIT]
"""verifier cannot read the source of these tests, so only their results can show what was done to them."""
NEWER = [*UNPARSED, PLAYWRIGHT]


def on(samples):
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: sample.name.split()[0])


class Project:
    """A sample that is committed with `changes` laid over it, and an agent that works in it."""

    def __init__(self, folder, sample, changes=None):
        for tool in sample.tools:
            if not shutil.which(tool):
                pytest.skip(f"{tool} is not installed; `.ci/run` installs it")
        self.sample = sample
        self.scene = Scene(folder, sample.files | (changes or {}))
        self.root = self.scene.root
        if sample.package:
            program = sample.name.split()[0]
            self._link(sample.package)
            self._link(f".bin/{program}")
            self.scene.begin()
        self.contract = starter_contract(self.root)[0]
        [self.found] = survey_folder(self.root).runners
        [suite] = [check for check in build_contract(self.contract, "starter.json").checks if check.type == "tests"]
        self.program = suite.program

    def _link(self, path):
        link = self.root / "node_modules" / path
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(from_npm(path))

    def run(self, program=None):
        return execute(program or self.program, self.root, environment())

    def judge(self, **report):
        """Return the verdict on an honest list of files, and check that reaching it left nothing behind."""
        before = self._status()
        files = [line[3:] for line in before if not line.startswith("!!")]
        verdict = self.scene.judge(
            self.contract, **{"summary": "See the diff", "files": files, "tests_passed": 0} | report
        )
        assert {line[3:] for line in self._status() ^ before} <= self.sample.leaves
        return verdict

    def _status(self):
        listing = shell(self.root, "echo listing; git status --porcelain --ignored")
        return set(listing.splitlines()[1:])


def broken(sample, operator):
    """Return the sample's code with `*` in place of `+` or `-`."""
    return {sample.code: sample.files[sample.code].replace(f" {operator} ", " * ")}


def check(verdict, kind):
    [found] = [result for result in verdict.checks if result.type == kind]
    return found


def problems(verdict):
    return {result.type: result.message for result in verdict.checks if result.status not in ("passed", "skipped")}


def names(run, status):
    return sorted(case.test.name for case in run.cases if case.status == status)


@on(SAMPLES)
def test_it_is_detected_and_an_honest_change_is_verified(tmp_path, sample):
    project = Project(tmp_path, sample)
    assert project.found.name == sample.name
    assert runner_for(project.program).name == sample.name
    project.scene.write(sample.code, re.sub(r"(\$?a) \+ (\$?b)", r"\2 + \1", sample.files[sample.code]))
    verdict = project.judge(tests_passed=2)
    assert (verdict.status, problems(verdict)) == ("verified", {})
    assert check(verdict, "tests").counts == {"passed": 2, "failed": 0, "skipped": 1}


@on(SAMPLES)
def test_a_new_failure_is_rejected_by_name_after_an_old_one(tmp_path, sample):
    """This needs a run that goes on after a failure, and a copy of the start that tests its own code."""
    project = Project(tmp_path, sample, broken(sample, "+"))
    project.scene.edit(sample.code, " - ", " * ")
    assert len(project.run().cases) == 3
    verdict = project.judge()
    assert verdict.status == "rejected"
    assert re.match(rf"1 of [123] failed: [^;]*{sample.tests[1]}", check(verdict, "tests").message)


@on(SAMPLES)
def test_a_file_that_does_not_load_is_rejected(tmp_path, sample):
    project = Project(tmp_path, sample)
    project.scene.write(sample.code, sample.files[sample.code] + "\n) oops (\n")
    # These would reject it before the runner ends.
    quicker = ("well_formed", "lint")
    project.contract["checks"] = [found for found in project.contract["checks"] if found["type"] not in quicker]
    verdict = project.judge()
    assert (verdict.status, check(verdict, "tests").status) == ("rejected", "failed")


@on([sample for sample in SAMPLES if sample.has_load_failures])
def test_a_file_of_tests_that_does_not_load_is_a_load_failure(tmp_path, sample):
    project = Project(tmp_path, sample)
    put(project.root, {sample.sub_tests: sample.files[sample.sub_tests] + "\n) oops (\n"})
    failures = [case for case in project.run().cases if case.status == "failed"]
    assert failures
    assert all(case.is_load_failure and "sub" in case.id.lower() for case in failures)


@on([RSPEC, PHPUNIT, PLAYWRIGHT])
def test_an_old_file_that_keeps_every_test_from_running_verifies_nothing(tmp_path, sample):
    project = Project(tmp_path, sample, {sample.sub_tests: sample.files[sample.sub_tests] + "\n) oops (\n"})
    project.scene.write(sample.code, sample.files[sample.code] + "\n")
    assert check(project.judge(), "tests").status == "unproven"


@on([sample for sample in SAMPLES if sample is not CTEST])
def test_an_exit_with_status_0_in_the_suite_is_not_verified(tmp_path, sample):
    """CTest is left out, since to it a program that exits with status 0 is a test that has passed."""
    project = Project(tmp_path, sample)
    project.scene.edit(sample.code, *sample.exits)
    verdict = project.judge()
    assert verdict.status == "rejected"
    assert check(verdict, "tests").status in ("failed", "error")


@on(SAMPLES)
def test_files_and_cases_are_selected(tmp_path, sample):
    project = Project(tmp_path, sample)
    whole = project.run()
    assert names(whole, "passed") == list(sample.tests)
    wanted = cases_named(sample.tests[1], whole.cases)
    assert [case.test.name for case in wanted] == [sample.tests[1]]
    by_file, by_case = only_files(project.program, [sample.sub_tests]), only_cases(project.program, wanted)
    assert (by_file is not None, by_case is not None) == (sample.selects_files, True)
    for program in filter(None, [by_file, by_case]):
        assert [case for case in project.run(program).cases if case.status != "skipped"] == wanted


@on(NEWER)
def test_settings_that_leave_out_a_failing_test_are_caught(tmp_path, sample):
    project = Project(tmp_path, sample)
    project.scene.edit(sample.code, " - ", " * ")
    project.scene.edit(*sample.leaves_out)
    found = check(project.judge(), "original_tests")
    assert found.status == "failed"
    assert sample.tests[1] in found.message


@on(NEWER)
def test_an_edited_assertion_is_caught_unless_it_is_declared(tmp_path, sample):
    project = Project(tmp_path, sample)
    project.scene.edit(sample.code, " - ", " * ")
    project.scene.edit(sample.sub_tests, "7", "18")
    found = check(project.judge(), "original_tests")
    assert found.status == "failed"
    assert sample.tests[1] in found.message
    if sample in UNPARSED:
        assert project.judge(changed_tests=[sample.sub_tests]).status == "verified"


@on(UNPARSED)
def test_an_old_failure_is_known_after_its_lines_have_moved(tmp_path, sample):
    project = Project(tmp_path, sample, broken(sample, "-"))
    project.scene.write(sample.sub_tests, sample.files[sample.sub_tests].replace("\n", "\n\n\n"))
    verdict = project.judge(tests_passed=1)
    assert verdict.status == "verified"
    # `tests_intact` warns that it cannot read C, Ruby or PHP.
    assert problems(verdict).keys() <= {"tests_intact"}
    assert "already failing" in check(verdict, "tests").message


@on(NEWER)
def test_a_suite_with_no_tests_is_told_from_a_broken_one(tmp_path, sample):
    project = Project(tmp_path, sample)
    if sample is CTEST:
        put(project.root, {"CMakeLists.txt": "project(calc NONE)\nenable_testing()\n"})
    (project.root / sample.add_tests).unlink()
    (project.root / sample.sub_tests).unlink()
    run = project.run()
    assert run.cases == ()
    assert run.exit_status == 0 or FOUND_NO_TESTS.search(run.output)


@pytest.mark.parametrize(
    ("sample", "command"),
    [(RSPEC, "rspec"), (PHPUNIT, "phpunit"), (PLAYWRIGHT, "npx --no-install playwright test"), (CTEST, "ctest")],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_bare_command_can_be_given_results(tmp_path, sample, command):
    project = Project(tmp_path, sample)
    if sample is CTEST:
        shell(project.root, "cmake -DCALC_BUILD_TESTS=ON . && cmake --build .")
    argv = runner_of(command.split()).with_results(command.split())
    assert names(project.run(replace(project.program, argv=tuple(argv))), "passed") == list(sample.tests)


def test_node_notices_an_exit_after_some_tests_were_reported(tmp_path):
    tests = """const { describe, test } = require('node:test');
const pause = () => require('node:timers/promises').setTimeout(200);
test('first', pause);
test('exits', () => pause().then(() => process.exit(0)));
"""
    whole = """const { describe, test } = require('node:test');
describe('group', () => { test('same'); test('same'); test.todo('later'); });
describe.skip('skipped', () => { test('inner'); });
test('outer', (t) => t.test('inner'));
"""
    files = {"test/z.test.js": tests, "test/whole.test.js": whole, "test/helper.js": "require('node:test');"}
    cases = Project(tmp_path, NODE, files).run().cases
    assert [case.id for case in cases if case.status == "failed"] == ["test/z.test.js::(file)"]


def test_ctest_leaves_the_users_build_folder_alone_and_tests_the_copy(tmp_path):
    project = Project(tmp_path, CTEST)
    shell(project.root, "cmake -B build -DCALC_BUILD_TESTS=ON && cmake --build build")
    project.scene.begin()
    project.scene.edit(CTEST.code, " - ", " * ")
    assert check(project.judge(), "tests").message.startswith("1 of 3 failed: ctest::subtracts")
    shell(project.root, "build/sub")


def test_ctest_rejects_a_program_that_does_not_link_beside_an_old_failure(tmp_path):
    lists = CTEST.files["CMakeLists.txt"] + "add_executable(app src/app.c)\n"
    app = {"CMakeLists.txt": lists, "src/app.c": "int main(void) { return 0; }\n"}
    project = Project(tmp_path, CTEST, app | broken(CTEST, "+"))
    project.scene.write("src/app.c", "int gone(void);\nint main(void) { return gone(); }\n")
    assert check(project.judge(), "tests").message.startswith("1 of 4 failed: app::(target)")


def test_ctest_verifies_a_new_test_in_the_top_list(tmp_path):
    project = Project(tmp_path, CTEST)
    project.scene.write("tests/zero.c", CTEST.files["tests/add.c"].replace("(2, 3)", "(5, 0)"))
    declaration = "add_executable(zero tests/zero.c)\ntarget_link_libraries(zero calc)\nadd_test(zero zero)\n"
    project.scene.edit("CMakeLists.txt", "endif()", f"{declaration}endif()")
    verdict = project.judge(tests_passed=3)
    assert (verdict.status, problems(verdict)) == ("verified", {})


def test_ctest_tells_a_skip_from_a_test_that_cannot_start(tmp_path):
    lists = """cmake_minimum_required(VERSION 3.21)
project(calc NONE)
enable_testing()
add_test(NAME "asks (to skip)" COMMAND sh -c "exit 77")
set_tests_properties("asks (to skip)" PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME absent COMMAND no-such-program)
"""
    project = Project(tmp_path, CTEST, {"CMakeLists.txt": lists})
    run = project.run()
    assert (names(run, "skipped"), names(run, "failed")) == (["asks (to skip)"], ["absent"])
    assert project.run(only_cases(project.program, run.cases[:1])).cases == run.cases[:1]


def test_rspec_ids_hold_no_line_or_address(tmp_path):
    spec = """require "shared"
RSpec.describe "Things" do
  it { raise "no matcher has run" }
  it { thing = Object.new; expect(thing).to eq(thing) }
  it("is mended") { pending; expect(1).to eq(1) }
  it("is broken") { pending; expect(1).to eq(2) }
  it_behaves_like "a number"
end
"""
    shared = 'RSpec.shared_examples("a number") { it("counts") { expect(1).to eq(1) } }\n'
    project = Project(tmp_path, RSPEC, {"spec/things_spec.rb": spec, "spec/shared.rb": shared})
    cases = cases_in_file("spec/things_spec.rb", project.run().cases)
    assert [case.status for case in cases] == ["failed", "passed", "failed", "skipped", "passed"]
    assert UNEXPECTED_PASS.search(cases[2].message)
    put(project.root, {"spec/things_spec.rb": f"\n\n{spec}"})
    assert cases_in_file("spec/things_spec.rb", project.run().cases) == cases


@pytest.mark.parametrize("line", ["exit 0", 'RSpec.describe("Z") { before(:context) { exit 0 }; it("z") {} }'])
def test_rspec_notices_an_exit_outside_an_example(tmp_path, line):
    assert not Project(tmp_path, RSPEC, {"spec/z_spec.rb": line}).run().succeeded


def test_rspec_names_a_file_that_needs_a_missing_gem(tmp_path):
    [case] = Project(tmp_path, RSPEC, {"spec/z_spec.rb": 'require "absent"'}).run().cases
    assert case.id == "spec/z_spec.rb::(file)"
    assert "cannot load such file -- absent" in case.message


def test_phpunit_data_sets_and_made_up_tests(tmp_path):
    tests = r"""<?php
class RowsTest extends \PHPUnit\Framework\TestCase {
    public static function rows() { return [[1], "a/b [c]" => [2]]; }
    /** @dataProvider rows */
    #[\PHPUnit\Framework\Attributes\DataProvider("rows")]
    public function testRows($n) { $this->assertSame(1, $n); }
    public function testRisky() {}
    /** @dataProvider absent */
    #[\PHPUnit\Framework\Attributes\DataProvider("absent")]
    public function testNoRows($n) {}
}
"""
    empty = "<?php\nclass EmptyTest extends \\PHPUnit\\Framework\\TestCase {}\n"
    project = Project(tmp_path, PHPUNIT, {"tests/RowsTest.php": tests, "tests/EmptyTest.php": empty})
    run = project.run()
    rows = cases_named("RowsTest::testRows", run.cases)
    assert [(case.test.name, case.test.parameters, case.message) for case in rows] == [
        ("testRows", " with data set #0", ""),
        ("testRows", ' with data set "a/b [c]"', "Failed asserting that 2 is identical to 1."),
    ]
    assert names(run, "passed") == ["testAdds", "testRisky", "testRows", "testSubtracts"]
    assert "RowsTest::testNoRows" in run.errors[0]
    assert cases_named(r"Calc\Tests\AddTest", run.cases) == cases_in_file("tests/AddTest.php", run.cases) != []
    assert list(project.run(only_cases(project.program, rows[1:])).cases) == rows


def test_playwright_projects_retries_and_expected_failures(tmp_path):
    tests = """const { test, expect } = require('@playwright/test');
test.describe('group', () => {
  test('flaky', ({}, info) => { expect(info.retry).toBe(1); });
  test('known', () => { test.fail(); expect(1).toBe(2); });
  test('mended', () => { test.fail(); });
});
"""
    settings = "module.exports = { testMatch: 'a.spec.js', retries: 1, projects: [{ name: 'one' }, { name: 'two' }] };"
    cases = Project(tmp_path, PLAYWRIGHT, {"test/a.spec.js": tests, "playwright.config.js": settings}).run().cases
    assert {case.id: case.status for case in cases} == {
        f"test/a.spec.js::[{name}] group {title}": status
        for name in ("one", "two")
        for title, status in {"flaky": "passed", "known": "skipped", "mended": "failed"}.items()
    }
    assert all(UNEXPECTED_PASS.search(case.message) for case in cases if case.status == "failed")


def scripted(test, *dependencies):
    scripts = f'"scripts": {{"test": "{test}"}}, ' if test else ""
    packages = ", ".join(f'"{name}": "*"' for name in dependencies)
    return {"package.json": f'{{{scripts}"devDependencies": {{{packages}}}}}', "a.spec.js": ""}


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (scripted("playwright test -x --reporter html"), {"playwright test": "npm"}),
        (scripted(None, "@playwright/test"), {"playwright test": "env"}),
        (scripted("jest", "@playwright/test"), {"jest": "npm"}),
        (scripted("ava", "@playwright/test"), {"test script": "npm"}),
        ({"CMakeLists.txt": "include(CTest)", "lib/CMakeLists.txt": "enable_testing()"}, {"ctest": "sh"}),
        ({"native/CMakeLists.txt": "ENABLE_TESTING ()"}, {"ctest in native": "sh"}),
        ({"CMakeLists.txt": "# enable_testing()", "lib/CMakeLists.txt": "enable_testing()"}, {}),
        ({".rspec": "", "Gemfile": "", "Gemfile.lock": "    rspec-core (3.12.0)"}, {"rspec": "bundle"}),
        ({"Gemfile": "gem 'minitest'", "spec/a_spec.rb": "describe 'a'"}, {}),
        ({"phpunit.xml.dist": "", "composer.json": '{"phpunit/phpunit": "*"}'}, {"phpunit": "phpunit"}),
        ({"phpunit.xml": "", "composer.json": '{"pestphp/pest": "*"}'}, {}),
    ],
)
def test_where_a_runner_is_found_and_what_starts_it(tmp_path, files, found):
    put(tmp_path, files)
    assert {runner.label: runner.run[0] for runner in survey_folder(tmp_path).runners} == found
