import subprocess
import sys

import pytest

from verifier.errors import CannotJudge
from verifier.runners.results.junit import read_junit


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "results.xml"
    path.write_text(text, encoding=encoding)
    return list(read_junit(path))


@pytest.mark.parametrize(
    ("case", "status", "message"),
    [
        ("><system-out>FAILED</system-out>", "passed", ""),
        ('><flakyFailure message="once"/>', "passed", ""),
        ('><rerunFailure message="again"/>', "failed", "again"),
        ('><failure message="é">trace</failure>', "failed", "é"),
        ('><failure message="Failed">cause</failure>', "failed", "cause"),
        ("><skipped/><error>in teardown</error>", "failed", "in teardown"),
        ("><skipped/>", "skipped", ""),
        (' status="notrun">', "skipped", ""),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_cases_count_and_declared_totals_do_not(tmp_path, case, status, message, encoding):
    inner = f'<testsuite><testcase classname="c" name="n"{case}</testcase></testsuite>'
    [found] = read(tmp_path, f'<testsuite xmlns="urn:x" tests="9" failures="4">{inner}</testsuite>', encoding)
    assert (found.id, found.status, found.message) == ("c::n", status, message)


def test_an_error_outside_any_case_is_a_failure(tmp_path):
    [found] = read(tmp_path, '<testsuite name="s"><error message="no database"/></testsuite>')
    assert (found.status, found.is_load_failure) == ("failed", True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE t [<!ENTITY a "b">]><testcase name="&a;"/>', "results.xml declares XML entities"),
        ('<testsuite><testcase name="n"/>', "results.xml is not well-formed"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_an_error(tmp_path, text, cause):
    with pytest.raises(CannotJudge, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("suite", "statuses"), [("pytest", ["failed", "passed"]), ("mocha", ["passed"] * 3 + ["failed"])]
)
def test_pytests_attempts_at_one_test_count_once(tmp_path, suite, statuses):
    cases = '<testcase name="a"/><testcase name="b"/><testcase name="b"/><testcase name="a"><failure/></testcase>'
    assert [case.status for case in read(tmp_path, f'<testsuite name="{suite}">{cases}</testsuite>')] == statuses


SUBTESTS = """
import unittest, pytest
class T(unittest.TestCase):
    def check(self, i):
        if i: self.skipTest("no")
    def test_one_skipped(self):
        for i in range(2):
            with self.subTest(i=i): self.check(i)
    def test_one_failed(self):
        for i in range(2):
            with self.subTest(i=i): assert i
    def test_all_skipped(self):
        self.skipTest("no")
        with self.subTest(): pass
def test_fixture(subtests):
    for i in range(2):
        with subtests.test(i=i):
            if i: pytest.skip("no")
"""


def test_a_skipped_subtest_does_not_skip_its_test(tmp_path):
    (tmp_path / "test_it.py").write_text(SUBTESTS)
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=j.xml"], cwd=tmp_path, capture_output=True)
    assert {case.id.partition("::test_")[2]: case.status for case in read_junit(tmp_path / "j.xml")} == {
        "one_skipped": "passed",
        "one_failed": "failed",
        "all_skipped": "skipped",
        "fixture": "passed",
    }
