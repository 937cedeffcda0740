import pytest

from verifier.analysis.results.junit import read_junit
from verifier.errors import CannotJudge


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "results.xml"
    path.write_text(text, encoding=encoding)
    return list(read_junit(path))


@pytest.mark.parametrize(
    ("case", "status", "message"),
    [
        ("><system-out>FAILED</system-out>", "passed", ""),
        ('><flakyFailure message="once"/>', "passed", ""),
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
