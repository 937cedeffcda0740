"""Every check that asks whether a failure is new gets the same answer."""

from dataclasses import replace

import pytest

from tests.execution.projects import PYTEST, QUICK
from tests.support.scene import Scene
from verifier.runners.model import TestId
from verifier.suite.cache import run_key
from verifier.suite.suites import suite_command

RUN = {"run": [*PYTEST, "--continue-on-collection-errors"], **QUICK}
CHECKS = [
    {"type": "claims", "text": "$.summary"},
    {"type": "no_regressions", **RUN},
    {"type": "tests", "allow_failing_before": True, **RUN},
]
FILES = {
    "calc.py": "def add(a, b):\n    return a + b\ndef mul(a, b):\n    return a * b\n",
    "test_add.py": "from calc import add\ndef test_add():\n    assert add(2, 3) == 5\n",
    "test_mul.py": "from calc import mul\ndef test_mul():\n    assert mul(2, 3) == 6\n",
    "test_old.py": "def test_old():\n    assert 'old' == 'fixed'\n",
}
BREAK = "sed -i.bak 's/a [*] b/a - b/' calc.py && rm calc.py.bak"
RENAME = "sed -i.bak 's/def test_{0}/def test_other/' test_{0}.py && rm test_{0}.py.bak"


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (BREAK, "failed"),
        (f"{BREAK} && mv test_mul.py test_times.py", "failed"),
        (f"{BREAK} && {RENAME.format('mul')}", "failed"),
        ("sed -i.bak 's/def mul/def times/' calc.py && rm calc.py.bak", "failed"),
        ("mv test_old.py test_moved.py", "passed"),
        (RENAME.format("old"), "passed"),
    ],
    ids=["broken", "broken and moved", "broken and renamed", "does not load", "old one moved", "old one renamed"],
)
def test_the_checks_agree(tmp_path, line, status):
    scene = Scene(tmp_path, FILES)
    scene.sh(line)
    verdict = scene.judge({"checks": CHECKS}, replace(scene.work(), is_try=True), summary="There are no regressions.")
    assert [check.status for check in verdict.checks] == [status] * 3, [check.message for check in verdict.checks]


def test_a_comparison_sorts_every_test(tmp_path):
    def module(**bodies):
        return "import pytest\n" + "".join(f"def test_{name}():\n    {body}\n" for name, body in bodies.items())

    before = module(broken="pass", fixed="assert 0", old="assert []", shy="assert 1", gone="assert 2")
    scene = Scene(tmp_path, {"test_a.py": before})
    scene.write("test_a.py", module(broken="1 / 0", fixed="pass", old="assert []", shy="pytest.skip()", new="[][0]"))
    context = scene.context()
    suite = context.suites.of(suite_command(PYTEST, 60))
    comparison = suite.compare(suite.run(context.trees.start), suite.run())
    kinds = ("new_failures", "regressions", "old_failures", "fixed", "newly_skipped", "missing", "left_out")
    found = {kind: [case.test.name.removeprefix("test_") for case in getattr(comparison, kind)] for kind in kinds}
    assert found == {
        "new_failures": ["broken", "new"],
        "regressions": ["broken"],
        "old_failures": ["old"],
        "fixed": ["fixed"],
        "newly_skipped": ["shy"],
        "missing": ["gone"],
        "left_out": [],
    }
    assert comparison.flaky == ()


def test_only_an_attempt_makes_another_run_of_a_command():
    program = suite_command(["pytest"], 1)
    assert run_key(replace(program, label="again"), "tree") == run_key(program, "tree")
    assert run_key(replace(program, attempt=1), "tree") != run_key(program, "tree")


@pytest.mark.parametrize(
    ("spelling", "title", "parts"),
    [
        ("tests.test_a.TestB::test_c[x::y-1]", "", ("tests.test_a.TestB", (), "test_c", "[x::y-1]")),
        ("example.org/m::TestA/sub_case", "", ("example.org/m", (), "TestA", "/sub_case")),
        ("calc (src/lib.rs)::tests::adds", "", ("calc (src/lib.rs)", ("tests",), "adds", "")),
        ("p.ATest::adds(int)[1]", "", ("p.ATest", (), "adds", "(int)[1]")),
        ("a.test.js::sums adds [1]", "adds [1]", ("a.test.js", ("sums",), "adds [1]", "")),
    ],
)
def test_the_parts_of_an_id(spelling, title, parts):
    test = TestId.parse(spelling, title)
    assert (test.file, test.groups, test.name, test.parameters) == parts


def test_the_order_of_the_checks_changes_no_result(tmp_path):
    scene = Scene(tmp_path, FILES | {"pytest.ini": "[pytest]\naddopts = -m 'not slow'\n"})
    scene.edit("test_add.py", "def test_add", "import pytest\n@pytest.mark.slow\ndef test_add")
    checks = [CHECKS[1] | {"severity": "warn"}, CHECKS[2]]
    assert scene.judge({"checks": checks}).checks[1].status == scene.check(CHECKS[2]).status


def test_a_test_command_may_settle_a_claim_about_lint(tmp_path):
    scene = Scene(tmp_path, {"Makefile": "lint:\n\ttrue\ntest:\n\ttrue\n"})
    scene.write("README.md", "words")
    checks = [CHECKS[0], {"type": "tests", "run": ["make", "lint", "test"]}]
    assert [check.status for check in scene.judge({"checks": checks}, summary="Lint is clean.").checks] == [
        "passed"
    ] * 2
