"""Likely failures run first, and a selection stays within the command's own paths, on the real tools."""

import json
from dataclasses import replace

import pytest

from tests.runners.samples import GO, JEST, MOCHA, NODE, PYTEST, UNITTEST, VITEST
from tests.runners.test_wrapped import Wrapped, broken, makefile, names, on
from verifier.runners.coverage.model import Probe, Witness
from verifier.runners.model import CaseResult, LikelyFailure
from verifier.runners.registry import runner_named
from verifier.suite.selection import Selection

LINES = [
    (VITEST, "vitest run --maxWorkers=1 test"),
    (JEST, "jest -i test"),
    (NODE, "node --test"),
    (MOCHA, "mocha"),
    (UNITTEST, "python -m unittest"),
    (GO, "go test -count 1 ./..."),
]


def direct(project, line):
    """Return the program that starts the runner itself."""
    argv = runner_named(project.program.runner).naming_tests(line.split())
    return replace(project.program, argv=tuple(argv), runner=None)


def first(program, *files):
    return replace(program, first=tuple(map(LikelyFailure, files)))


@on(LINES)
def test_a_likely_failure_stops_the_run(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, broken(sample, "-"))
    run = project.run(first(direct(project, line), sample.sub_tests))
    assert (run.order, run.exit_status, run.errors) == ("stopped", 1, []), run.output
    assert [(case.test.name, case.status) for case in run.cases] == [(sample.tests[1], "failed")]


@on(LINES)
def test_the_rest_runs_once_and_so_do_the_other_steps_of_a_script(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, makefile("echo step >> steps", line) | broken(sample, "+"))
    run = project.run(first(project.program, "gone/a.test.js", sample.sub_tests))
    assert run.order == ("changed" if sample in (MOCHA, UNITTEST) else "usual")
    assert (run.exit_status, len(run.cases)) == (2, 3), run.output
    assert (names(run, "failed"), names(run, "passed")) == ([sample.tests[0]], [sample.tests[1]])
    assert (project.root / "steps").read_text() == "step\n"


@on([(MOCHA, "mocha"), (UNITTEST, "python -m unittest")])
def test_a_pass_that_needs_its_place_is_followed_by_the_usual_run(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, makefile(line) | broken(sample, "+"))
    run = project.run(replace(project.program, first=(LikelyFailure(sample.sub_tests, needs_its_place=True),)))
    assert (run.order, len(run.cases), names(run, "failed")) == ("usual", 3, [sample.tests[0]]), run.output


@on(LINES)
def test_a_run_that_leaves_nothing_out_is_whole(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, makefile(line) | broken(sample, "-"))
    run = project.run(first(project.program, sample.add_tests, sample.sub_tests))
    assert (run.order, len(run.cases), names(run, "failed")) == ("usual", 3, [sample.tests[1]]), run.output


@on([(VITEST, "vitest"), (JEST, "jest -w2"), (NODE, "node --test"), (UNITTEST, "python -m unittest"), LINES[-1]])
def test_a_likely_file_that_does_not_load_stops_a_script(tmp_path, sample, line):
    slow = sample.files[sample.add_tests]
    if sample in (VITEST, JEST):
        slow += "test('waits', () => new Promise((end) => setTimeout(end, 4000)));"
    files = {sample.sub_tests: sample.files[sample.sub_tests] + "\n) oops (\n", sample.add_tests: slow}
    project = Wrapped(tmp_path, sample, makefile(line) | files)
    run = project.run(first(project.program, sample.sub_tests))
    assert (run.order, [case.is_load_failure for case in run.cases]) == ("stopped", [True]), run.output


@on(
    [
        (VITEST, "vitest run test/add"),
        (JEST, "jest test/add"),
        (NODE, "node --test test/add.test.js"),
        (MOCHA, "mocha test/add.test.js"),
        (UNITTEST, "python -m unittest tests.testadd"),
        (GO, "go test ./add/..."),
        (PYTEST, "python -m pytest tests/test_add.py"),
    ]
)
def test_no_file_outside_the_commands_paths_is_run(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, makefile(line) | broken(sample, "-"))
    selected = Selection(files=[sample.add_tests, sample.sub_tests]).limit(project.program)
    for program in (selected, first(project.program, sample.sub_tests)):
        run = project.run(program)
        assert (run.succeeded, run.order, len(run.cases)) == (True, "usual", 2), run.output


@on([*LINES[:2], (NODE, "node --test test/add.test.js test/sub.test.js"), (PYTEST, "python -m pytest -q tests")])
def test_a_selection_starts_only_its_files_where_the_command_names_paths(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, makefile(line) | {sample.add_tests: ") oops ("})
    [case] = project.run(Selection(files=[sample.sub_tests]).limit(direct(project, line))).cases
    assert (case.test.name, case.status) == (sample.tests[1], "passed")
    files = [sample.sub_tests] if sample is PYTEST else []
    assert project.run(Selection(cases=[case], files=files).limit(project.program)).cases == (case,)


def test_a_case_is_selected_in_a_package_below_the_top(tmp_path):
    project = Wrapped(tmp_path, VITEST, {f"part/{name}": text for name, text in VITEST.files.items()})
    case = CaseResult("part/test/sub.test.js::subtracts", "passed", title="subtracts")
    assert project.run(Selection(cases=[case]).limit(replace(direct(project, "vitest"), cwd="part"))).cases == (case,)


@on([(NODE, "node --test test/all.js"), (MOCHA, "mocha test/all.js")])
def test_a_selected_file_is_found_when_another_loads_it(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, makefile(line) | {"test/all.js": "require('./sub.test.js');"})
    run = project.run(Selection(files=[sample.sub_tests]).limit(project.program))
    assert names(run, "passed") == ["subtracts"]


@pytest.mark.parametrize(("more", "status"), [("", 0), ("exports.unused = () => 1;", 1)])
def test_a_threshold_is_held_against_the_whole_suite(tmp_path, more, status):
    settings = {"collectCoverage": True, "coverageThreshold": {"global": {"functions": 100}}}
    files = {"jest.config.js": f"module.exports = {json.dumps(settings)};", "calc.js": JEST.files["calc.js"] + more}
    project = Wrapped(tmp_path, JEST, files)
    run = project.run(first(direct(project, "jest -i"), JEST.sub_tests))
    assert (run.order, run.exit_status, len(run.cases), len(run.errors)) == ("usual", status, 3, status), run.output


def test_gos_profile_has_both_starts(tmp_path):
    rule = makefile("go test -coverpkg=calc -coverprofile c.out ./...", "go tool cover -func=c.out")
    project = Wrapped(tmp_path, GO, rule)
    run = project.run(first(project.program, GO.sub_tests))
    assert run.output.split()[-2:] == ["(statements)", "100.0%"], run.output


def test_in_a_large_file_unittest_starts_with_the_class_of_a_named_test(tmp_path):
    many = "".join(f"    def test_{number}(self): pass\n" for number in range(50))
    both = UNITTEST.files[UNITTEST.add_tests] + many + UNITTEST.files[UNITTEST.sub_tests]
    project = Wrapped(tmp_path, UNITTEST, {UNITTEST.add_tests: both} | broken(UNITTEST, "-"))
    likely = LikelyFailure(UNITTEST.add_tests, ("test_subtracts",))
    run = project.run(replace(direct(project, "python -m unittest"), first=(likely,)))
    assert (run.order, [case.id for case in run.cases]) == ("stopped", ["tests.testadd.Sub::test_subtracts"])


@on([*LINES[:-1], (PYTEST, "python -m pytest")])
def test_the_test_that_first_ran_a_probe_is_recorded(tmp_path, sample, line):
    project = Wrapped(tmp_path, sample, makefile(line))
    probe, name = Probe(sample.code, 2, 24), ""
    if sample in (PYTEST, UNITTEST):
        probe, name = Probe(sample.code, 6, 4), "test_subtracts"
    run = project.run(first(replace(project.program, probes=(probe,)), sample.sub_tests))
    assert (run.coverage.ran, run.coverage.witnesses) == ({probe}, {Witness(sample.code, sample.sub_tests, name)})
