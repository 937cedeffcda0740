"""What real runners printed, as recorded by fixtures/results/record.sh."""

from collections import Counter
from pathlib import Path

import pytest

from verifier.errors import CannotJudge
from verifier.runners.results.cargo import read_cargo
from verifier.runners.results.go import read_go
from verifier.runners.results.jest import read_jest

FIXTURES = Path(__file__).parents[2] / "fixtures/results"


def lines(name):
    return (FIXTURES / name).read_text(encoding="utf-8").splitlines(keepends=True)


def failures(cases):
    return {case.id.partition("::")[2]: case.message for case in cases if case.status == "failed"}


@pytest.mark.parametrize("name", ["cargo.txt", "cargo-serial-colour.txt"])
def test_cargo_is_read_past_crashes_and_tests_that_print(name):
    cases = list(read_cargo(lines(name)))
    assert Counter(case.status for case in cases) == {"passed": 7, "failed": 4, "skipped": 2}
    assert failures(cases).keys() == {"tests::imitates", "tests::stays_calm", "(target)", "src/lib.rs - add"}
    assert "the sum is off" in failures(cases)["tests::imitates"]


def test_cargo_gives_every_crate_of_a_workspace():
    assert [case.status for case in read_cargo(lines("cargo-workspace.txt"))] == ["passed"] * 4


def test_a_crate_that_does_not_build_has_no_results():
    assert list(read_cargo(lines("cargo-broken.txt"))) == []


def test_cargo_results_that_disagree_with_their_summary_are_an_error():
    printed = ["running 1 test", "test a ... ok", "test b ... ok", "test result: ok. 1 passed; 0 failed; 0 ignored"]
    with pytest.raises(CannotJudge, match="mixed with what its tests print"):
        list(read_cargo(printed))


def test_go_counts_packages_that_break_and_tests_that_never_end():
    cases = list(read_go(lines("go.txt")))
    assert Counter(case.status for case in cases) == {"passed": 2, "failed": 6, "skipped": 1}
    assert "got 3, want 4" in failures(cases)["TestTable/large"]
    assert "did not finish" in failures(cases)["TestExits"]
    assert "undefined: missing" in next(case.message for case in cases if case.is_load_failure)


@pytest.mark.parametrize("name", ["jest.txt", "vitest.txt"])
def test_jest_and_vitest_count_files_that_do_not_load(tmp_path, name):
    report = tmp_path / "report.json"
    report.write_text(next(line for line in lines(name) if line.startswith('{"num')), encoding="utf-8")
    cases = read_jest(report)
    assert Counter(case.status for case in cases) == {"passed": 2, "failed": 3, "skipped": 2}
    assert failures(cases).keys() == {"add large numbers", "(file)"}


def test_cargo_is_read_past_what_tests_write_into_its_lines():
    printed = """running 4 tests
a test server is uptest a ... okready
test b ... test connection ... done
FAILEDwarning
test c ... ignorednoise
test d ... look
ok

failures:

failures:
    b

test result: FAILED. 2 passed; 1 failed; 1 ignored"""
    statuses = {case.id: case.status for case in read_cargo(printed.splitlines())}
    assert statuses == {"::a": "passed", "::b": "failed", "::c": "skipped", "::d": "passed"}
