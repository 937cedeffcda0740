import pytest

from verifier.execution.model import Program
from verifier.runners.model import CaseResult
from verifier.suite.selection import only_cases, only_files

PYTEST = "pytest --junitxml={junit}"
MAVEN = "-Dtest=ATest -Dsurefire.failIfNoSpecifiedTests=false"


def program(line):
    return Program(tuple(line.split()), 1, junit="*.xml" if "mvn" in line else None)


@pytest.mark.parametrize(
    ("line", "file", "by_file", "case", "by_case"),
    [
        (PYTEST, "t/test_a.py", "./t/test_a.py", "t.test_a::test_b[1]", "-k (test_a and test_b)"),
        ("npm test -- --json", "a.test.js", "a.test.js", "a.test.js::b c", "a.test.js"),
        ("go test -json ./...", "a/a_test.go", "-json ./a", "m/a::TestB/c", "-json m/a -run=^(TestB)$"),
        ("cargo test", "tests/a.rs", "--test=a", "c (src/lib.rs)::tests::b", "-- --exact tests::b"),
        ("mvn test", "src/test/java/ATest.java", MAVEN, "p.ATest$In::b", MAVEN),
    ],
)
def test_each_runner(line, file, by_file, case, by_case):
    assert " ".join(only_files(program(line), [file]).argv).endswith(by_file)
    assert " ".join(only_cases(program(line), [CaseResult(case, "failed")]).argv).endswith(by_case)


@pytest.mark.parametrize(
    ("line", "files"), [(f"{PYTEST} tests", ["test_a.py"]), (PYTEST, ["conftest.py"]), (PYTEST, []), ("make", ["a"])]
)
def test_none_when_it_cannot(line, files):
    assert only_files(program(line), files) is None
