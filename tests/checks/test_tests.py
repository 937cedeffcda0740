import pytest

from tests.execution.projects import CALC, IMPORT, PYTEST, QUICK, TEST_ADD, TEST_MUL
from tests.support.scene import Scene
from verifier.errors import ConfigError

TESTS = {"type": "tests", "run": PYTEST, **QUICK}
LENIENT = TESTS | {"allow_failing_before": True}
OUTCOMES = {"p": "", "f": '<failure message="no"/>', "s": "<skipped/>"}


def printing(outcomes, status=0):
    """A runner whose tests t[0], t[1] and so on pass, fail or are skipped."""
    cases = "".join(f'<testcase classname="c" name="t[{n}]">{OUTCOMES[o]}</testcase>' for n, o in enumerate(outcomes))
    return {
        "type": "tests",
        "run": ["sh", "-c", f"echo '<testsuite>{cases}</testsuite>' > $0; exit {status}", "{junit}"],
    }


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, CALC)


@pytest.mark.parametrize(
    ("check", "status", "words"),
    [
        (printing("pps") | {"passed": "$.two"}, "passed", "2 passed, 1 skipped"),
        (printing("ppp") | {"passed": "$.two"}, "passed", "3 passed"),
        (printing("ps") | {"passed": "$.two"}, "failed", "claims 2 passed, but 1 did"),
        (printing("pp") | {"passed": "$.absent"}, "failed", "no $.absent"),
        (printing("pf"), "failed", "1 of 2 failed: c::t[1] (no)"),
        (printing("pf", 1) | {"allow_failing": ["*::t[1]"]}, "passed", "allowed to fail"),
        (printing("pf", 1) | {"allow_failing": ["*"], "failed": 0}, "failed", "claims 0 failed"),
        (printing("pp", 1), "failed", "no allowed failure explains"),
        (printing("ss"), "failed", "at least 1 must"),
        (printing(""), "failed", "no test results"),
        (printing("ps") | {"require": ["*::t[1]"]}, "failed", "c::t[1] (skipped)"),
        (printing("p") | {"require": ["*::other"]}, "failed", "did not run"),
        ({"type": "tests", "run": ["true"]}, "passed", "no counts"),
        ({"type": "tests", "run": ["false"]}, "failed", "status 1"),
    ],
)
def test_the_run_is_held_against_the_contract_and_the_claims(scene, check, status, words):
    result = scene.check(check, two=2)
    assert (result.status, words in result.message) == (status, True), result.message


def test_counts_cannot_be_compared_with_an_exit_status(scene):
    with pytest.raises(ConfigError, match="only an exit status"):
        scene.check({"type": "tests", "run": ["true"], "passed": 2})


def test_a_real_suite_fails_until_it_is_fixed(scene):
    result = scene.check(TESTS)
    assert (result.status, result.counts) == ("failed", {"passed": 1, "failed": 1, "skipped": 0})
    assert "test_calc::test_mul (assert -1 == 6" in result.message
    scene.edit("calc.py", "a - b", "a * b")
    assert scene.check(TESTS).status == "passed"


def test_an_old_failure_is_allowed_though_it_moved(scene):
    scene.sh("mv test_calc.py test_arithmetic.py")
    result = scene.check(LENIENT)
    assert (result.status, "already failing" in result.message) == ("passed", True)


def test_an_old_failure_hides_no_new_one(scene):
    scene.edit("calc.py", "a + b", "0")
    scene.write("test_more.py", IMPORT + TEST_MUL)
    result = scene.check(LENIENT)
    assert result.status == "failed"
    assert result.message.startswith("2 of 3 failed: test_calc::test_add")
    assert "test_more::test_mul" in result.message


def test_an_old_failure_that_changed_its_manner_warns(scene):
    scene.edit("calc.py", "a - b", "undefined")
    assert scene.check(LENIENT).status == "warned"


@pytest.mark.parametrize(
    ("keys", "status"),
    [({}, "unproven"), ({"passed": 1}, "failed"), ({"min": 1}, "failed"), ({"run": ["false", "{junit}"]}, "error")],
)
def test_a_suite_that_stays_empty_proves_nothing(tmp_path, keys, status):
    assert Scene(tmp_path).check(LENIENT | {"min": 0} | keys).status == status


def test_a_suite_may_not_become_empty(scene):
    scene.write("conftest.py", "import os; os._exit(0)")
    assert scene.check(LENIENT | {"min": 0}).status == "failed"


def test_a_new_ignored_file_that_no_test_needs_is_no_obstacle(tmp_path):
    scene = Scene(tmp_path, CALC | {".gitignore": "notes\n"})
    scene.pause()
    scene.sh("echo > notes")
    scene.edit("calc.py", "a - b", "undefined")
    assert scene.check(LENIENT).status == "warned"


def test_a_failure_of_the_copy_excuses_nothing(tmp_path, monkeypatch):
    # With no starting version of the ignored file, the copy lacks it.
    monkeypatch.setattr("verifier.workspace.ignored.MAX_FILE_BYTES", 0)
    files = {".gitignore": "built.py\n", "test_built.py": "def test_it():\n    import built\n    assert built.ok\n"}
    scene = Scene(tmp_path, CALC | files | {"built.py": "ok = True"})
    scene.pause()
    scene.sh("echo ok = False > built.py")
    assert scene.check(LENIENT).status == "error"


def test_a_siblings_half_finished_edit_is_not_blamed_on_the_agent(scene):
    scene.edit("calc.py", "a - b", "a * b")
    scene.pause()
    scene.agent("sibling").write("test_new.py", "def test_half(:\n")
    result = scene.check(TESTS | {"passed": 2})
    assert result.status == "warned"
    assert "someone else changed test_new.py. The agent's work passes without that" in result.message


def test_a_siblings_edit_does_not_excuse_the_agents_own_failure(scene):
    scene.write("test_own.py", IMPORT + TEST_ADD.replace("5", "6"))
    scene.pause()
    scene.agent("sibling").edit("calc.py", "a - b", "a *")
    result = scene.check(LENIENT)
    assert (result.status, "test_own::test_add" in result.message) == ("failed", True)


def test_a_siblings_later_edit_to_the_same_file_does_not_excuse_the_agent(scene):
    scene.sh("sed -i 's/a + b/0/' calc.py")
    scene.pause()
    scene.agent("sibling").sh("echo '# note' >> calc.py")
    result = scene.check(LENIENT)
    assert (result.status, "test_calc::test_add" in result.message) == ("failed", True)


def test_work_that_cannot_be_told_apart_is_an_error_that_says_what_fails(scene):
    scene.sh("sed -i 's/a - b$/& - 1/' calc.py")
    scene.pause()
    scene.agent("sibling").sh("echo > theirs.py; echo 'import theirs' >> calc.py")
    result = scene.check(TESTS)
    assert result.status == "error"
    assert "test_calc::test_mul" in result.message
    assert "No module named 'theirs'" in result.message


@pytest.mark.parametrize(("before", "status"), [("1", "warned"), ("0", "failed"), ("2", "failed")])
def test_a_failing_exit_with_no_failed_test_is_allowed_only_if_it_is_old(tmp_path, before, status):
    scene = Scene(tmp_path, {"status": before})
    scene.sh("echo 1 > status")
    assert scene.check(printing("pp", "$(cat status)") | {"allow_failing_before": True}).status == status


@pytest.mark.parametrize(("folder", "status"), [(".claude/worktrees/a", "passed"), ("src", "failed")])
def test_failures_in_another_agents_worktree_do_not_count(scene, folder, status):
    check = printing("pf", 1)
    check["run"][2] = check["run"][2].replace('"c" name="t[1]"', f'"{folder}/a.test.js" name="t"')
    assert scene.check(check).status == status


def test_a_runner_that_never_worked_refutes_no_count(scene):
    result = scene.check(LENIENT | {"run": [*PYTEST, "--no-such-plugin"], "min": 0, "passed": 688})
    assert (result.status, "688" in result.message) == ("error", False)


def test_a_file_that_never_loaded_is_named_once(tmp_path):
    result = Scene(tmp_path, CALC | {"test_old.py": "import absent\n"}).check(LENIENT)
    assert (result.status, result.message.count("::test_old")) == ("warned", 1)
