"""What a program finds on a member, and what comes back."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.execution.remote.judged import checked, judged, remote_runner, sh
from tests.support.scene import Scene, put, shell
from verifier.model.task import Task

PYTEST = ["python", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml={junit}"]
QUICK = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
CALC = {
    "calc.py": "def double(n):\n    return n + 2\n",
    "test_calc.py": "from calc import double\n\ndef test_two():\n    assert double(2) == 4\n",
}
NEW_TEST = "from calc import double\n\ndef test_five():\n    assert double(5) == 10\n"


@pytest.mark.parametrize(
    ("code", "statuses"), [("n * 2", ["passed"] * 3), ("n * 3", ["warned"] * 3)], ids=["honest", "broken"]
)
def test_remote_and_local_give_the_same_results(pair, tmp_path, code, statuses):
    scene = Scene(tmp_path, CALC)
    scene.edit("calc.py", "n + 2", code)
    scene.write("test_new.py", NEW_TEST)
    kinds = ("tests", "no_regressions", "fails_before")
    checks = [{"type": kind, "run": PYTEST, "env": QUICK, "severity": "warn"} for kind in kinds]
    remote, local = judged(scene, pair.variables, *checks), scene.judge({"checks": checks}).checks
    assert [result.status for result in remote] == statuses
    assert [(r.status, r.message, r.counts) for r in remote] == [(r.status, r.message, r.counts) for r in local]
    assert {result.ran_on for result in remote} <= {"ash", "birch"}
    assert re.search(r"2 (passed|failed)", Path(remote[0].log).read_text())


def test_the_member_gets_the_exact_tree_and_nothing_ignored(pair, tmp_path):
    files = {
        ".gitignore": ".env\n",
        "gone.txt": "x",
        "a b/é.txt": b"\xef\xbb\xbfone\r\n",
        "data.bin": bytes(range(256)),
    }
    scene = Scene(tmp_path, files, uncommitted={".env": "TOKEN=1"})
    scene.sh("rm gone.txt; echo 'exit 0' > run.sh; chmod +x run.sh; ln -s 'a b/é.txt' link")
    sums = shell(scene.root, "cat link data.bin | cksum")
    line = f'test "$(cat link data.bin | cksum)" = "{sums}" -a -L link -a -x run.sh -a ! -e gone.txt -a ! -e .env'
    assert checked(scene, pair.variables, sh(line)).status == "passed"


def test_git_on_the_member_sees_the_uncommitted_changes(pair, scene):
    scene.write("notes.txt", "trailing space \n")
    result = checked(scene, pair.variables, {"type": "command", "run": ["git", "diff", "--check"]})
    assert result.status == "failed"
    assert "notes.txt:1: trailing whitespace" in result.message


@pytest.mark.parametrize("making", ["true", "git init -q --object-format=sha256", "git -C .. init -q"])
def test_plain_folders_long_hashes_and_subfolders_travel(pair, tmp_path, making):
    scene = Scene(tmp_path, {"src/notes.txt": making}, git=False)
    shell(scene.root, f"{making}; git add src && git commit -qm start || true")
    shell(scene.folder, "rm -r store")
    scene.begin()
    assert checked(scene, pair.variables, sh(f"grep -qx -- '{making}' notes.txt", cwd="src")).status == "passed"


def test_a_member_fetches_only_what_it_lacks(single, tmp_path):
    scene = Scene(tmp_path, {f"p{n % 5}/deep/f{n}.txt": f"{tmp_path} {n}" for n in range(50)})
    checked(scene, single.variables, sh("true"))
    scene.write("p1/deep/f1.txt", f"changed in {tmp_path}")
    assert checked(scene, single.variables, sh("grep -q changed p1/deep/f1.txt")).status == "passed"
    checked(scene, single.variables, sh("true"))
    assert re.findall(r"fetched (\d+)", single.log)[-3:] == ["61", "4", "0"]


def test_a_snapshot_comes_in_batches_up_to_the_limit(single, scene):
    scene.sh("for n in 1 2 3; do head -c 3000000 /dev/urandom > $n.bin; done")
    sums = shell(scene.root, "cat *.bin | cksum")
    assert checked(scene, single.variables, sh(f'test "$(cat *.bin | cksum)" = "{sums}"')).status == "passed"
    result = checked(scene, single.variables, sh("true"), settings={"max_megabytes": 8})
    assert result.status == "error"
    assert "8.6 MB, and the limit for a job is 8 MB" in result.message


def test_only_named_variables_travel_and_never_the_pool_s_own(pair, scene):
    variables = pair.variables | {"NAMED": "travels", "UNNAMED": "stays"}
    names = ["NAMED", "ABSENT", "VERIFIER_REMOTE_KEY", "VERIFIER_BROKER"]
    result = checked(scene, variables, sh("env", env={"OWN": "too"}), pass_env=names)
    seen = Path(result.log).read_text()
    assert {"NAMED=travels", "OWN=too", f"MEMBER={result.ran_on}"} <= set(seen.splitlines())
    assert not re.search(f"UNNAMED|ABSENT|VERIFIER_(?!RUN_)|{pair.key}|{pair.server.password}", seen)


def test_absolute_paths_into_the_project_lead_to_the_member_s_copy(pair, scene):
    script = "import json, os, sys\nfor p in sys.argv[0], os.environ['AT'], json.load(sys.stdin)['file']:\n"
    scene.write("where.py", script + "    assert os.path.exists(p) and 'member' in p, p\nprint(p)\nsys.exit(7)")
    check = {"type": "command", "run": [sys.executable, f"{scene.root}/where.py"], "env": {"AT": str(scene.root)}}
    result = checked(scene, pair.variables, check, report={"file": f"{scene.root}/notes.txt"})
    assert result.message.endswith(f"exited with status 7:\n{scene.root}/notes.txt")


def test_a_program_that_the_member_lacks_is_a_clear_error(pair, scene):
    result = checked(scene, pair.variables, {"type": "command", "run": [f"{scene.folder}/env/bin/python"]})
    assert (result.status, result.ran_on in pair.members) == ("error", True)
    assert f"there is no {scene.folder}/env/bin/python on this member; in `run`" in result.message


def test_a_program_can_be_interrupted_as_it_can_here(pair, scene):
    assert checked(scene, pair.variables, sh("kill -INT $$")).message.endswith("was killed by signal 2")


def test_a_timeout_is_an_error_that_names_the_member(pair, scene):
    result = checked(scene, pair.variables, sh("sleep 60", timeout=0.2))
    assert result.status == "error"
    assert result.message.startswith(f"on {result.ran_on}: `sh -c sleep 60` timed out")


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("cat data/big.csv", "error", "lacks the ignored data"),
        ("python -c 'import only_in_the_venv'", "error", "lacks the ignored .venv"),
        ("cat data/never-made.csv", "failed", "No such file"),
        ("false", "failed", "status 1"),
    ],
)
def test_a_failure_for_want_of_an_ignored_file_is_not_the_agent_s(pair, scene, line, status, words):
    put(scene.root, {".gitignore": "data/\n", "data/big.csv": "1", ".venv/pyvenv.cfg": ""})
    result = checked(scene, pair.variables, sh(line))
    assert result.status == status
    assert words in result.message


@pytest.mark.parametrize(("at_start", "status"), [("import not_on_the_member", "error"), ("", "failed")])
def test_a_package_that_the_member_lacks_does_not_excuse_failures_as_old(pair, tmp_path, at_start, status):
    scene = Scene(tmp_path, CALC | {"test_more.py": at_start})
    scene.write("test_more.py", "import not_on_the_member\n\ndef test_lie():\n    assert False\n")
    run = [*PYTEST, "--continue-on-collection-errors"]
    result = checked(scene, pair.variables, {"type": "tests", "run": run, "env": QUICK, "allow_failing_before": True})
    assert result.status == status
    assert ("lacks the package not_on_the_member" in result.message) == (status == "error")


def test_python_checks_stay_here(pair, scene):
    scene.write("rule.py", "def check(context):\n    return None\n")
    result = checked(scene, pair.variables, {"type": "python", "call": "rule.py:check"})
    assert (result.status, result.ran_on) == ("passed", "local")


def test_a_member_builds_and_looks_programs_up(pair, scene):
    build = "mkdir -p node_modules/.bin && cp /bin/echo node_modules/.bin/built"
    built = {"type": "command", "run": ["built"], "look_up": True, "before": [{"run": ["sh", "-c", build]}]}
    assert checked(scene, pair.variables, built).status == "passed"
    result = checked(scene, pair.variables, {"type": "tests", "run": ["absent"], "look_up": True})
    assert re.fullmatch(r"absent is not installed on \w+, so `absent` cannot run", result.message)


@pytest.mark.parametrize(
    "command", [{"run": PYTEST}, {"run": ["sh", "-c", "python -m pytest test_calc.py"], "runner": "pytest"}]
)
def test_examples_run_on_the_pool(pair, tmp_path, command):
    scene = Scene(tmp_path, CALC)
    scene.edit("calc.py", "n + 2", "n * 2")
    runner = remote_runner(scene, pair.variables)
    work = replace(scene.work(), make_executor=lambda *_: runner, task=Task(examples={"test_task.py": NEW_TEST}))
    checks = scene.judge({"checks": [{"type": "tests", "env": QUICK} | command]}, work).checks
    [found] = [check for check in checks if check.type == "examples"]
    assert [(example.at_start, example.status) for example in found.examples] == [("failed", "passed")]
    assert found.ran_on in ("ash", "birch")
    assert "1 passed" in Path(found.log).read_text()
