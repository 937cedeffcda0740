"""An old failure must be real, and excuses only itself."""

import pytest

from tests.execution.projects import CALC, IMPORT, PYTEST, QUICK, TEST_ADD, TEST_MUL
from tests.support.scene import Scene, put, shell
from verifier.execution.local import LocalExecutor

TESTS = {"type": "tests", "run": PYTEST, "allow_failing_before": True, **QUICK}
NO_REGRESSIONS = {"type": "no_regressions", "run": PYTEST, **QUICK}
BOTH = pytest.mark.parametrize("check", [TESTS, NO_REGRESSIONS], ids=["tests", "no_regressions"])


def needing(line):
    return CALC | {"test_need.py": f"import os\n{IMPORT}def test_need():\n    {line}\n    assert add(10, 1) == 11\n"}


def break_large_sums(scene):
    scene.edit("calc.py", "a + b", "a + b if a < 9 else 0")


@pytest.mark.parametrize("is_filled", [False, True])
def test_a_copy_has_the_folders_that_were_empty(tmp_path, is_filled):
    scene = Scene(tmp_path, needing("open('out/deep/log', 'w').close()"))
    shell(scene.root, "mkdir -p out/deep")
    scene.begin()
    if is_filled:
        scene.sh("touch out/deep/log")
    break_large_sums(scene)
    result = scene.check(TESTS)
    assert (result.status, "test_need" in result.message) == ("failed", True)


def test_the_starting_copy_lacks_the_agents_folders(tmp_path):
    scene = Scene(tmp_path, needing("assert not os.path.exists('new')"))
    scene.pause()
    scene.write("new/file", "")
    assert scene.check(TESTS).status == "failed"


def test_a_copy_has_the_remotes_and_cannot_push(tmp_path):
    scene = Scene(tmp_path, {"a": ""})
    shell(scene.root, "git init -q --bare ../o.git && git remote add origin ../o.git && git push -qu origin main")
    scene.write("a", "changed")
    script = "git remote get-url origin && git rev-parse origin/main @{u} && ! git push origin HEAD:x"
    report = "echo '<testcase name=\"t\"/>' > $0"
    assert scene.check(NO_REGRESSIONS | {"run": ["sh", "-c", f"{script} && {report}", "{junit}"]}).status == "passed"
    assert shell(scene.folder / "o.git", "git branch --list x") == ""


@BOTH
@pytest.mark.parametrize(
    "line", ["assert 'verifier-copy' not in os.getcwd()", "assert ('-copy-' in __file__) + 0 == 0"]
)
def test_a_failure_that_only_copies_have_is_no_excuse(tmp_path, check, line):
    scene = Scene(tmp_path, needing(line))
    break_large_sums(scene)
    result = scene.check(check)
    assert (result.status, "may have passed at the start: test_need" in result.message) == ("error", True)


@BOTH
def test_honest_work_beside_an_old_failure_takes_two_runs(tmp_path, check, monkeypatch):
    runs, run = [], LocalExecutor.run
    monkeypatch.setattr(LocalExecutor, "run", lambda *arguments: runs.append(1) or run(*arguments))
    scene = Scene(tmp_path, needing("raise OSError(os.getcwd(), object())"))
    scene.write("README.md", "words")
    assert (scene.check(check).status, len(runs)) == ("passed", 2)


def test_a_run_that_is_cut_short_fails(tmp_path):
    scene = Scene(tmp_path, CALC | {"test_calc.py": IMPORT + TEST_ADD + TEST_MUL, "test_z.py": "def test_z(): pass"})
    scene.write("pytest.ini", "[pytest]\naddopts = -x")
    result = scene.check(TESTS)
    assert (result.status, "no longer run: test_z::test_z" in result.message) == ("failed", True)


def test_a_deleted_test_is_not_a_run_cut_short(tmp_path):
    scene = Scene(tmp_path, CALC | {"test_z.py": "def test_z(): pass"})
    scene.write("test_z.py", "# test_z() is gone")
    assert scene.check(TESTS).status == "passed"


def test_a_crash_after_the_last_test_fails(tmp_path):
    scene = Scene(tmp_path, CALC)
    scene.write("conftest.py", "def pytest_unconfigure():\n    raise OSError('boom')")
    result = scene.check(TESTS)
    assert (result.status, "OSError: boom" in result.message) == ("failed", True)


MAVEN = "echo '[ERROR] Failed to execute goal o:maven-compiler-plugin:3:compile (c) on project b: Compilation failure'"
VITEST = "echo '⎯⎯ Unhandled Rejection ⎯⎯'; echo 'Error: boom'"
COVERAGE = "echo 'FAIL Required test coverage of 90% not reached. Total coverage: 80.00%'"


@pytest.mark.parametrize(
    ("before", "now", "status"),
    [
        ("exit 0", "exit 1", "failed"),
        ("exit 1", "exit 139", "failed"),
        ("exit 2", "exit 1", "passed"),
        ("exit 1", f"{MAVEN}; exit 1", "failed"),
        ("exit 1", f"{VITEST}; exit 1", "failed"),
        ("exit 1", f"{COVERAGE}; exit 1", "failed"),
        (f"{VITEST}; exit 1", f"{VITEST}; {VITEST}; exit 1", "failed"),
        (f"{COVERAGE}; exit 1", f"{COVERAGE.replace('80', '81')}; exit 1", "passed"),
    ],
)
def test_an_old_failure_explains_only_its_own_exit(tmp_path, before, now, status):
    scene = Scene(tmp_path, {"end.sh": before})
    scene.write("end.sh", now)
    cases = '<testsuite><testcase name="p"/><testcase name="f"><failure/></testcase></testsuite>'
    assert scene.check(TESTS | {"run": ["sh", "-c", f"echo '{cases}' > $0; . ./end.sh", "{junit}"]}).status == status


@pytest.fixture
def commands(monkeypatch):
    """The arguments that each run adds to the contract's command."""
    added, run = [], LocalExecutor.run
    monkeypatch.setattr(
        LocalExecutor,
        "run",
        lambda self, program, tree: added.append(program.argv[len(PYTEST) :]) or run(self, program, tree),
    )
    return added


@pytest.mark.parametrize("unloaded", [{}, {"test_absent.py": "import absent"}], ids=["failing", "not loading too"])
def test_only_the_failing_tests_run_at_the_start(tmp_path, commands, unloaded):
    scene = Scene(tmp_path, CALC | unloaded | {"test_z.py": "def test_z(): pass"})
    scene.write("README.md", "words")
    checks = [{"type": "claims", "text": "$.summary"}, TESTS]
    verdict = scene.judge({"checks": checks}, summary="There are no regressions.")
    assert [check.status for check in verdict.checks] == ["passed", "warned" if unloaded else "passed"]
    [whole, (*_, keywords)] = commands
    assert (whole, "test_mul" in keywords, "test_z" in keywords) == ((), True, False)


def test_only_the_files_of_the_failures_load_at_the_start(tmp_path):
    loads = tmp_path / "loads"
    scene = Scene(tmp_path, CALC | {"test_z.py": f"open({str(loads)!r}, 'a').write('x')\ndef test_z(): pass"})
    scene.write("other.py", "x = 1")
    assert (scene.check(TESTS).status, loads.read_text()) == ("passed", "x")


STATE = {"state.py": "seen = []\ndef note():\n    seen.append(1)\n"}
NOTES = "import state\ndef test_notes():\n    state.note()\n"


def test_a_test_that_needs_its_neighbour_is_no_old_failure(tmp_path):
    scene = Scene(tmp_path, STATE | {"test_a.py": f"{NOTES}def test_seen():\n    assert state.seen\n"})
    scene.edit("state.py", "seen.append(1)", "pass")
    assert scene.check(TESTS).status == "failed"


def test_an_old_failure_that_needs_the_whole_suite_is_allowed(tmp_path):
    clean = "import state\ndef test_clean():\n    assert not state.seen\n"
    scene = Scene(tmp_path, STATE | {"test_a.py": NOTES, "test_b.py": clean})
    scene.write("README.md", "words")
    assert scene.check(TESTS).status == "passed"


def test_a_run_that_a_test_cuts_short_fails(tmp_path):
    scene = Scene(tmp_path, CALC | {"test_z.py": "def test_z(): pass"})
    scene.write("test_d.py", "def test_stop(request):\n    request.session.shouldfail = 'enough'")
    assert "no longer run: test_z::test_z" in scene.check(TESTS).message


def test_the_minimum_holds_beside_an_old_failure(tmp_path):
    scene = Scene(tmp_path, {"test_a.py": "def test_a(): assert False", "test_z.py": "def test_z(): pass"})
    scene.write("test_z.py", "")
    assert "at least 1 must" in scene.check(TESTS).message


def test_a_file_that_never_loaded_is_named(tmp_path):
    scene = Scene(tmp_path, CALC | {"test_far.py": "import absent\n"})
    scene.edit("calc.py", "a + b", "b + a")
    result = scene.check(TESTS | {"run": [*PYTEST, "--continue-on-collection-errors"]})
    assert (result.status, "none of their tests ran" in result.message) == ("warned", True)


def test_code_is_not_verified_by_a_suite_that_lacks_its_dependencies(tmp_path):
    scene = Scene(tmp_path, {"calc.py": "import absent\n", "test_calc.py": "import calc\n"})
    scene.write("calc.py", "import absent\nBROKEN = True\n")
    assert scene.check(TESTS | {"min": 0}).status == "unproven"


def test_a_copy_uses_the_environment_that_poetry_has_for_the_workspace(tmp_path):
    scene = Scene(tmp_path, CALC | {"test_old.py": "def test_old():\n    assert False\n"})
    poetry, environment = tmp_path / "bin/poetry", tmp_path / "environment"
    script = f"""#!/bin/sh
[ "$PWD" = "{scene.root}" ] && VIRTUAL_ENV={environment}
[ "$1" = env ] && echo "$VIRTUAL_ENV" && exit
[ "$VIRTUAL_ENV" = {environment} ] && shift && exec "$@"
"""
    put(tmp_path, {"bin/poetry": script, "environment/pyvenv.cfg": ""})
    poetry.chmod(0o755)
    scene.edit("calc.py", "a + b", "b + a")
    work = scene.work()
    work.environment.pop("VIRTUAL_ENV", None)
    [result] = scene.judge({"checks": [TESTS | {"run": [str(poetry), "run", *PYTEST]}]}, work).checks
    assert (result.status, "already failing" in result.message) == ("passed", True), result.message
