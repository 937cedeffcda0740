from unittest.mock import Mock

import pytest

from tests.support.scene import Scene, shell
from verifier.checks.claims import Claims

FILES = {
    ".gitignore": "__pycache__\n.*_cache\n.env\n",
    "calc.py": "def mul(a, b):\n    return a + b\n",
    "test_calc.py": "from calc import mul\ndef test_mul():\n    assert mul(2, 3) == 6\ndef test_zero():\n    assert not mul(0, 0)\n",  # noqa: E501
}
CLAIMS = {"type": "claims"}
SUITE = {"type": "tests", "run": ["python", "-m", "pytest", "-q", "--junitxml={junit}"], "when": "changed"}
EDIT = "echo '# a' >> calc.py"
COMMIT = f"{EDIT} && git commit -qam a"


@pytest.mark.parametrize(
    ("summary", "status", "told"),
    [
        ("All tests pass.", "failed", '"All tests pass" is false: 1 of 2 failed: test_calc::test_mul'),
        ("`test_mul` passes.", "failed", "test_mul"),
        ("All 1 tests pass.", "failed", "test_mul"),
        ("I wrote new tests. All 1 tests pass.", "warned", "test_mul"),
        ("All existing tests pass.", "failed", "existed at the start"),
        ("The existing 2 unit tests pass.", "failed", "existed at the start"),
        ("The existing 1 unit tests pass.", "warned", "test_mul"),
        ("`test_calc.py`: 1 passed, 1 failed (pre-existing)", "skipped", "no claim"),
        ("No regressions.", "passed", ""),
        pytest.param("Some words. " * 3000 + "All tests pass.", "warned", "only the first 20,000", id="long"),
        ("`test_zero` passes.", "passed", ""),
        ("`test_absent` passes.", "unproven", "not confirmed"),
    ],
)
def test_a_claim_runs_the_suite_though_nothing_changed(tmp_path, summary, status, told):
    verdict = Scene(tmp_path, FILES).judge({"checks": [CLAIMS, SUITE]}, summary=summary)
    assert (verdict.checks[0].status, told in verdict.checks[0].message) == (status, True), verdict.checks[0].message
    assert "$.summary" in verdict.unchecked


@pytest.mark.parametrize("report", [{}, {"summary": "mul adds its arguments."}])
def test_no_claim_runs_nothing(tmp_path, report):
    scene = Scene(tmp_path, FILES)
    verdict = scene.judge({"checks": [CLAIMS, SUITE | {"run": ["touch", "ran"]}]}, **report)
    assert [check.status for check in verdict.checks] == ["skipped", "skipped"]
    assert not (scene.root / "ran").exists()


def test_a_failure_that_another_agent_causes_is_not_blamed(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.edit("calc.py", "+", "*")
    scene.pause()
    scene.agent("other").write("test_other.py", "def test_other():\n    assert False\n")
    checks = scene.judge({"checks": [CLAIMS, SUITE]}, summary="All tests pass.").checks
    assert [check.status for check in checks] == ["passed", "warned"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("python -m pytest -q", "warned"),
        ("python -m pytest -q | tail -1", "warned"),
        ("python -m pytest -q -k zero", "failed"),
        ("python -m pytest -q && echo '# b' >> notes.py", "failed"),
    ],
)
def test_what_the_agent_saw_pass_is_not_refuted_by_a_peers_half_done_edit(tmp_path, line, status):
    scene = Scene(tmp_path, FILES)
    peer = scene.agent("other")
    peer.edit("calc.py", "+", "*")
    scene.pause()
    scene.write("notes.py", "# a\n")
    scene.sh(line)
    scene.pause()
    peer.write("calc.py", "def mul(\n")
    checks = [CLAIMS, SUITE | {"allow_failing_before": True}]
    assert scene.judge({"checks": checks}, summary="All tests pass.").checks[0].status == status


def test_a_failure_that_the_tests_check_describes_is_not_described_again(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.edit("calc.py", "a + b", "6")
    claims, tests = scene.judge({"checks": [CLAIMS, SUITE]}, summary="All tests pass.").checks
    assert (claims.status, "test_zero" in claims.message, "test_zero" in tests.message) == ("failed", False, True)


def test_new_tests_do_not_make_up_the_count_of_the_existing_ones(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.write("test_new.py", "def test_a():\n    assert 1\ndef test_b():\n    assert 2\n")
    checks = [CLAIMS, SUITE | {"allow_failing_before": True}]
    assert scene.judge({"checks": checks}, summary="The 2 existing tests pass.").checks[0].status == "failed"


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ([], "unproven"),
        (["cat test_calc.py"], "unproven"),
        (["ruff check --exit-zero --no-cache calc.py"], "unproven"),
        (["sh run_tests.sh"], "passed"),
        (["sh run_tests.sh", EDIT], "unproven"),
        (["sh run_tests.sh 1"], "unproven"),
    ],
)
def test_only_the_agents_own_run_bears_out_tests_that_the_contract_lacks(tmp_path, lines, status):
    scene = Scene(tmp_path, FILES | {"run_tests.sh": "exit ${1:-0}\n"})
    for line in [EDIT, *lines]:
        scene.sh(line)
        scene.pause()
    assert scene.check(CLAIMS, summary="All 812 tests pass.").status == status


@pytest.mark.parametrize("summary", ["All tests pass.", "No regressions."])
def test_skipped_tests_bear_out_no_claim(tmp_path, summary):
    scene = Scene(tmp_path, FILES | {"test_calc.py": "import pytest\ndef test_mul():\n    pytest.skip()\n"})
    assert scene.judge({"checks": [CLAIMS, SUITE]}, summary=summary).reason == "unproven"


def test_a_regression_refutes_no_regressions(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.edit("calc.py", "a + b", "6")
    checks = [CLAIMS, SUITE | {"allow_failing_before": True}]
    result = scene.judge({"checks": checks}, summary="No regressions.").checks[0]
    assert (result.status, result.runs_programs, "test_zero" in result.message) == ("failed", True, True)


def test_a_result_that_needed_no_program_says_so(tmp_path):
    result = Scene(tmp_path, FILES).judge({"checks": [CLAIMS, SUITE]}, summary="Fixed mul.").checks[0]
    assert (result.status, result.runs_programs) == ("failed", False)


def test_words_outside_the_report_are_read():
    context = Mock(report={}, answer="Fixed mul.", other_trees=[], programs=[])
    context.changes.own = ["calc.py"]
    assert Claims(type="claims").evaluate(context).message == "the agent changed files"


def test_the_contracts_linter_settles_a_claim(tmp_path):
    scene = Scene(tmp_path, {"a.py": "import os\n"})
    lint = {"type": "command", "run": ["ruff", "check", "--no-cache", "."], "when": "changed"}
    result = scene.judge({"checks": [CLAIMS, lint]}, summary="Lint is clean.").checks[0]
    assert (result.status, "F401" in result.message) == ("failed", True)


@pytest.mark.parametrize(
    ("line", "summary", "status"),
    [
        ("cat calc.py", "Fixed mul.", "failed"),
        (EDIT, "Fixed mul.", "passed"),
        ("echo A=1 > .env", "Added the key.", "warned"),
        ("echo a > ../notes", "Added the notes.", "warned"),
        ("true", "Lint is clean.", "warned"),
        ("ruff check --select E9 .", "Lint is clean.", "passed"),
        ("ruff check --select D .", "Lint is clean.", "failed"),
        (EDIT, "Committed the change.", "failed"),
        (EDIT, "The fix is saved in a local commit.", "failed"),
        ("true", "The fix is saved in a local commit.", "skipped"),
        (f"echo > new.py; {COMMIT}", "All changes are committed.", "failed"),
        (f"echo > new.py; {COMMIT}", "Committed the fix.", "warned"),
        (f"echo > new.py; {COMMIT}", "I committed the fix, and everything works.", "warned"),
        (f"echo > new.py; {COMMIT}", "Committed the fix. I left `new.py` uncommitted.", "passed"),
        (COMMIT, "Committed on `main`.", "passed"),
        (COMMIT, "Committed on `fix/mul`.", "failed"),
        (f"git checkout -qb fix/mul && {COMMIT} && git checkout -q main", "Committed on `fix/mul`.", "passed"),
        (COMMIT, "Committed the fix on the release branch.", "failed"),
        (f"git branch release && git checkout -qb topic && {COMMIT}", "Committed to the release branch.", "failed"),
        (f"git checkout -qb topic && {COMMIT}", "Committed the fix. It is on branch hotfix.", "failed"),
        (f"git checkout -qb release/2.1 && {COMMIT}", "Committed the fix on the release branch.", "passed"),
        (f"git checkout -qb fix-mul && {COMMIT}", "Committed the fix to the feature branch.", "passed"),
        (COMMIT, "Pushed.", "failed"),
        (EDIT, "Pushed.", "failed"),
        (f"{COMMIT} && git push -q absent", "Pushed.", "failed"),
        (f"{COMMIT} && git push -q", "Pushed to `origin/main`.", "passed"),
        (f"{COMMIT} && git push -q ../remote HEAD:topic", "Pushed.", "skipped"),
    ],
)
def test_what_the_agent_did(tmp_path, line, summary, status):
    scene = Scene(tmp_path, FILES)
    shell(
        scene.root, 'git init -q --bare ../remote && git remote add origin "$PWD/../remote" && git push -qu origin main'
    )
    scene.begin()
    scene.sh(line)
    result = scene.judge({"checks": [CLAIMS]}, summary=summary).checks[0]
    assert result.status == status, result.message


@pytest.mark.parametrize(
    ("summary", "status"), [("Pushed.", "failed"), ("I pushed the first commit. The second is not pushed.", "skipped")]
)
def test_a_push_does_not_cover_a_later_commit(tmp_path, summary, status):
    scene = Scene(tmp_path, FILES)
    shell(scene.root, 'git init -q --bare ../r && git remote add origin "$PWD/../r" && git push -qu origin main')
    scene.begin()
    scene.sh(f"{COMMIT} && git push -q")
    scene.sh(COMMIT)
    assert scene.check(CLAIMS, summary=summary).status == status


def test_a_linter_that_runs_on_changed_files_is_not_said_to_be_absent(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.sh(EDIT)
    lint = {"type": "lint", "name": "ruff", "run": ["ruff", "check"], "files": {"types": ["python"]}}
    claims, ruff = scene.judge({"checks": [CLAIMS, lint]}, summary="ruff check passes.").checks
    assert (claims.status, ruff.status) == ("skipped", "passed")
    assert "the check ruff runs it on the changed files" in claims.message


@pytest.mark.parametrize(
    ("folder", "theirs", "status"),
    [(".", "lib.py", "warned"), ("part", "lib.py", "failed"), (".", "NOTES.md", "failed")],
)
def test_a_passing_run_excuses_a_claim_only_if_it_was_of_the_suite_and_others_changed_code(
    tmp_path, folder, theirs, status
):
    scene = Scene(tmp_path, FILES | {"part/test_part.py": "def test_part():\n    assert 1\n"})
    scene.call("Bash", command=f"cd {folder} && python -m pytest -q")
    scene.pause()
    scene.agent("sibling").write(theirs, "x = 1\n")
    assert scene.judge({"checks": [CLAIMS, SUITE]}, summary="All tests pass.").checks[0].status == status
