"""The likeliest failures run first, and one that is confirmed ends the run."""

import time
from dataclasses import replace
from functools import partial

import pytest

from tests.execution.projects import PYTEST
from tests.suite.test_retrying import marking
from tests.support.scene import Scene
from verifier.engine.work import local_executor
from verifier.model.task import Task
from verifier.suite.likely import LikelyTests
from verifier.suite.memory import SuiteMemory
from verifier.suite.sharing import SharedRuns
from verifier.suite.suites import suite_command
from verifier.views.wording.headline import headline

TESTS = {"type": "tests", "run": PYTEST, "allow_failing_before": True}
CALC = "def add(a, b):\n    return a + b\n"
NEAR = "from calc import add\ndef test_add():\n    assert add(1, 2) == 3\n"
READS_RATE = "import glob\ndef test_rate():\n    assert open(glob.glob('r*.txt')[0]).read() == '7'\n"


def runs(scene, name="far"):
    marks = scene.folder / name
    return len(marks.read_text()) if marks.exists() else 0


def project(folder, files=()):
    """The runner would begin with the far test."""
    return Scene(folder, {"calc.py": CALC, "test_a.py": marking(folder, "far"), "test_z.py": NEAR} | dict(files))


def judge(scene, *checks, work=None, contract=(), **report):
    return scene.judge({"checks": list(checks) or [TESTS]} | dict(contract), work, **report)


def first_line(verdict):
    return headline(verdict.model_dump(mode="json", exclude_unset=True))


@pytest.mark.parametrize(
    "command",
    [
        {},
        {"run": ["sh", "-c", "python -m pytest"], "runner": "pytest"},
        {"run": [*PYTEST, "-Werror", "-pno:asyncio"]},
    ],
    ids=["direct", "script", "strict"],
)
def test_a_near_failure_stops_the_run(tmp_path, command):
    scene = project(tmp_path)
    scene.edit("calc.py", "a + b", "0")
    verdict = judge(scene, TESTS | command)
    assert verdict.checks[0].message.startswith("1 of 1 failed: test_z::test_add")
    assert verdict.checks[0].message.endswith("The rest was not run")
    assert "1 test fails; the rest of the suite was not run" in first_line(verdict)
    assert (verdict.reason, runs(scene)) == ("check_failed", 0)


def test_honest_work_runs_each_test_once(tmp_path):
    near = "from calc import add\n" + marking(tmp_path, "near", "add(1, 2) == 3")
    scene = project(tmp_path, {"test_z.py": near})
    scene.edit("calc.py", "a + b", "b + a")
    verdict = judge(scene)
    assert (verdict.status, verdict.tests.passed, verdict.tests.partial) == ("verified", 2, None)
    assert (runs(scene), runs(scene, "near")) == (1, 1)


def test_a_module_that_no_longer_loads_stops_the_run(tmp_path):
    scene = project(tmp_path)
    scene.edit("calc.py", "def add", "def plus")
    assert (judge(scene).reason, runs(scene)) == ("check_failed", 0)


def test_the_agents_own_failing_test_stops_the_run(tmp_path):
    scene = project(tmp_path)
    scene.write("test_z.py", NEAR + "def test_more():\n    assert add(1, 1) == 3\n")
    assert "test_more" in judge(scene).checks[0].message
    assert runs(scene) == 0


def test_in_a_large_file_the_tests_that_name_the_function_go_first(tmp_path):
    others = "".join(f"def test_{number}():\n    pass\n" for number in range(60))
    large = (
        marking(tmp_path, "far") + others + "class TestSums:\n    def test_it(self):\n        assert calc.add(1, 2)\n"
    )
    scene = Scene(tmp_path, {"calc.py": "def _sum(a, b):\n    return a + b\ndef add(a, b):\n    return _sum(a, b)\n"})
    scene.write("test_all.py", f"import calc\n{large}")
    scene.begin()
    scene.edit("calc.py", "a + b", "0")
    assert (judge(scene).tests.partial, runs(scene)) == ("stopped", 0)


def test_a_changed_constructor_is_near_the_tests_that_name_its_class(tmp_path):
    code = "export class Failure {\n  constructor() {\n    this.code = 1;\n  }\n}\n"
    tests = {f"{name}.test.js": "import * as all from './index.js';\n" for name in "abcdefg"}
    tests["z.test.js"] = "import { Failure } from './index.js';\n"
    scene = Scene(tmp_path, tests | {"errors.js": code, "index.js": "export * from './errors.js';\n"})
    scene.edit("errors.js", "= 1", "= 2")
    context = scene.context()
    program = suite_command(["npx", "jest"], 60)
    likely = LikelyTests(context.trees, lambda: context.changed_code, None)
    assert likely.ranked(program, SuiteMemory(context.workspace.store, program))[0].file == "z.test.js"


def test_what_failed_last_time_goes_first(tmp_path):
    scene = project(tmp_path, {"rate.txt": "7", "test_rate.py": READS_RATE})
    scene.write("rate.txt", "0")
    assert (judge(scene).tests.partial, runs(scene)) == (None, 1)
    scene.write("rate.txt", "1")
    assert (judge(scene).tests.partial, runs(scene)) == ("stopped", 1)


@pytest.mark.parametrize("name", ["test_rate", "test_rate.py::test_rate"])
def test_the_tasks_tests_go_first(tmp_path, name):
    scene = project(tmp_path, {"rate.txt": "7", "test_rate.py": READS_RATE})
    scene.write("rate.txt", "0")
    verdict = judge(scene, work=replace(scene.work(), task=Task(tests=[name])))
    assert (verdict.reason, runs(scene)) == ("check_failed", 0)


def test_an_old_failure_nearby_is_not_blamed_and_stops_no_later_run(tmp_path):
    near = "from calc import add\n" + marking(tmp_path, "near") + "def test_old():\n    assert add(1, 1) == 3\n"
    scene = project(tmp_path, {"test_z.py": near})
    scene.edit("calc.py", "a + b", "b + a")
    verdict = judge(scene)
    assert (verdict.status, verdict.tests.partial, runs(scene)) == ("verified", None, 1)
    (scene.folder / "near").unlink()
    assert judge(scene).status == "verified"
    # The second is at the start, before the old failure.
    assert (runs(scene), runs(scene, "near")) == (2, 2)


def test_an_old_failure_under_a_new_name_is_not_blamed(tmp_path):
    scene = project(tmp_path, {"test_z.py": NEAR + "def test_old():\n    assert add(1, 1) == 3\n"})
    scene.edit("test_z.py", "test_old", "test_renamed")
    assert judge(scene).status == "verified"


def test_a_flaky_test_nearby_is_a_warning(tmp_path):
    scene = project(tmp_path, {"test_z.py": "from calc import add\n" + marking(tmp_path, "near", "run > 1")})
    scene.edit("calc.py", "a + b", "b + a")
    verdict = judge(scene)
    assert [(check.type, check.status) for check in verdict.checks] == [("tests", "passed"), ("flaky", "warned")]
    assert runs(scene) == 1


@pytest.mark.parametrize("earlier", ["import os", "import calc"], ids=["far", "near"])
def test_a_test_that_needs_another_files_tests_passes(tmp_path, earlier):
    prepares = f"{earlier}\nimport os\ndef test_prepare():\n    os.environ['READY'] = '1'\n"
    needs = "import os\nfrom calc import add\ndef test_add():\n    assert add(1, int(os.environ['READY'])) == 2\n"
    scene = project(tmp_path, {"test_a.py": prepares, "test_z.py": needs})
    scene.edit("calc.py", "a + b", "b + a")
    assert [(check.status, check.message) for check in judge(scene).checks] == [("passed", "2 passed")]


def test_a_new_test_that_needs_another_files_tests_passes_when_handed_in_again(tmp_path):
    scene = project(tmp_path, {"test_a.py": "import os\ndef test_prepare():\n    os.environ['READY'] = '1'\n"})
    scene.write("test_new.py", "import os\ndef test_ready():\n    assert os.environ['READY']\n")
    assert [judge(scene).status for _ in range(2)] == ["rejected", "verified"]


def test_on_the_last_attempt_a_new_test_may_need_another_files_tests(tmp_path):
    scene = project(tmp_path, {"test_a.py": "import os\ndef test_prepare():\n    os.environ['READY'] = '1'\n"})
    scene.write("test_new.py", "import os\ndef test_ready():\n    assert os.environ['READY']\n")
    assert judge(scene, work=replace(scene.work(), is_last_attempt=True)).verified


def test_a_new_test_does_not_prepare_an_old_one_that_the_change_broke(tmp_path):
    registry = "RATES = {}\ndef load():\n    RATES['a'] = 1\n"
    old = "import rates\ndef test_rate():\n    assert rates.RATES['a'] == 1\n"
    scene = project(tmp_path, {"rates.py": registry + "load()\n", "test_b.py": old})
    scene.write("rates.py", registry)
    scene.write("test_new.py", "import rates\ndef test_load():\n    rates.load()\n    assert rates.RATES\n")
    assert "test_rate" in judge(scene).checks[0].message


PRICE = "import os\ndef price():\n    return len(os.getenv('RATE', ''))\n"
HIDDEN_USE = "import os\nprice = __import__('pri' + 'ce').price\n"


def test_a_new_cache_is_judged_in_the_usual_order(tmp_path):
    far = HIDDEN_USE + "def test_far(monkeypatch):\n    monkeypatch.setenv('RATE', 'x')\n    price()\n"
    near = "from price import price\ndef test_price():\n    assert price() == 0\n"
    scene = Scene(tmp_path, {"price.py": PRICE, "test_a.py": far, "test_z.py": near})
    scene.edit("price.py", "def price", "import functools\n@functools.cache\ndef price")
    [tests] = judge(scene).checks
    assert (tests.status, "test_price" in tests.message) == ("failed", True)


@pytest.mark.parametrize(("value", "status", "far_runs"), [("1", "verified", 1), ("2", "rejected", 0)])
def test_code_with_state_still_fails_early_and_runs_the_distant_tests_once(tmp_path, value, status, far_runs):
    code = "SEEN = []\ndef add(a, b):\n    SEEN.append(a)\n    return a + b\n"
    scene = project(tmp_path, {"calc.py": code})
    scene.edit("calc.py", "a + b", f"a + b * {value}")
    assert (judge(scene).status, runs(scene)) == (status, far_runs)


def test_a_failure_that_was_repaired_outside_the_tree_is_not_reused(tmp_path):
    far = f"import os\ndef test_far():\n    assert os.path.exists({str(tmp_path / 'up')!r})\n"
    scene, shared = project(tmp_path, {"test_a.py": far}), SharedRuns(2, 0)
    scene.edit("calc.py", "a + b", "b + a")

    def executor(work, _):
        times = {"last_action": 0, "last_repair": repaired, "queued_at": repaired}
        return shared.executor(partial(local_executor, work), workspace="", tree="", environment={}, **times)

    statuses = []
    for _ in range(2):
        repaired = time.time()
        work = replace(scene.work(), make_executor=executor)
        statuses.append(judge(scene, {"type": "tests", "run": PYTEST}, work=work).status)
        (tmp_path / "up").touch()
    assert statuses == ["rejected", "verified"]


def test_writes_are_undone_though_the_copy_stops_sooner(tmp_path):
    slow = "import os, time\ndef test_slow():\n    time.sleep(1.2 * ('verifier-copy' in os.getcwd()))\n"
    writes = "def test_writes():\n    with open('out.txt', 'w') as file:\n        file.write('new')\n"
    scene = project(tmp_path, {"out.txt": "old", "test_z.py": NEAR + slow + writes})
    scene.edit("calc.py", "a + b", "0")
    assert judge(scene).reason == "check_failed"
    assert (scene.root / "out.txt").read_text() == "old"


def test_a_test_that_breaks_those_it_was_moved_before_rejects_nothing(tmp_path):
    far = "import os\ndef test_clean():\n    assert 'DIRTY' not in os.environ\n"
    scene = project(tmp_path, {"test_a.py": far, "test_z.py": NEAR + "    __import__('os').environ['DIRTY'] = '1'\n"})
    scene.edit("calc.py", "a + b", "b + a")
    assert judge(scene).status == "verified"


def test_a_failure_that_needs_the_usual_order_is_not_moved_next_time(tmp_path):
    spoils = "import os\ndef test_spoil():\n    os.environ['RATE'] = open('rate.txt').read()\n"
    suffers = "import os\ndef test_rate():\n    assert os.environ.get('RATE', '7') == '7'\n"
    scene = project(tmp_path, {"rate.txt": "7", "test_b.py": spoils, "test_c.py": suffers})
    scene.write("rate.txt", "0")
    assert [judge(scene).reason for _ in range(2)] == ["check_failed", "check_failed"]


def test_a_failure_that_someone_else_caused_stops_nothing(tmp_path):
    scene = project(tmp_path, {"calc.py": f"import rate\n{CALC[:-1]} + rate.EXTRA\n", "rate.py": "EXTRA = 0\n"})
    scene.edit("calc.py", "a + b", "b + a")
    scene.pause()
    scene.agent("peer").write("rate.py", "EXTRA = 1\n")
    verdict = judge(scene)
    assert (verdict.status, verdict.checks[0].status) == ("verified", "warned")


@pytest.mark.parametrize("keys", [{"allow_failing": ["*test_add"]}, {"severity": "warn"}])
def test_a_failure_that_rejects_nothing_stops_nothing(tmp_path, keys):
    scene = project(tmp_path)
    scene.edit("calc.py", "a + b", "0")
    assert (judge(scene, TESTS | keys).status, runs(scene)) == ("verified", 1)


def test_a_test_that_must_fail_stops_nothing(tmp_path):
    scene = project(tmp_path)
    scene.write("test_z.py", NEAR + marking(tmp_path, "red", "False"))
    verdict = judge(scene, work=replace(scene.work(), task=Task(red=["test_red"])))
    assert (verdict.status, runs(scene), runs(scene, "red")) == ("verified", 1, 1)


def test_a_branch_gets_all_its_failures(tmp_path):
    scene = project(tmp_path)
    scene.edit("calc.py", "a + b", "0")
    verdict = judge(scene, work=replace(scene.work(), is_branch=True))
    assert (verdict.reason, verdict.tests.partial, runs(scene)) == ("check_failed", None, 1)


def test_a_try_stops_too_and_skips_what_needs_the_rest(tmp_path):
    scene = project(tmp_path)
    scene.edit("calc.py", "a + b", "0")
    regressions = {"type": "no_regressions", "run": PYTEST}
    verdict = judge(scene, TESTS, regressions, {"type": "exercised"}, work=replace(scene.work(), is_try=True))
    assert ([check.status for check in verdict.checks], runs(scene)) == (["failed", "skipped", "skipped"], 0)


def test_a_stop_refutes_the_claim_that_all_tests_pass(tmp_path):
    scene = project(tmp_path)
    scene.edit("calc.py", "a + b", "0")
    claims = judge(scene, {"type": "claims"}, TESTS, summary="All tests pass.").checks[0]
    assert (claims.status, runs(scene)) == ("failed", 0)
    assert "is false: 1 of 1 failed. Make it so" in claims.message


def test_tests_that_a_plugin_orders_stay_in_place(tmp_path):
    ordered = "import pytest\n" + NEAR.replace("def test_add", "@pytest.mark.dependency\ndef test_add")
    scene = project(tmp_path, {"test_z.py": ordered})
    scene.edit("calc.py", "a + b", "0")
    assert (judge(scene).reason, runs(scene)) == ("check_failed", 1)


def test_a_pytest_that_a_test_starts_lacks_the_plugin(tmp_path):
    nested = (
        "import subprocess, sys\ndef test_nested():\n"
        "    shown = subprocess.check_output([sys.executable, '-m', 'pytest', '-VV'], text=True)\n"
        "    assert 'pytest' in shown and 'likely' not in shown\n"
    )
    scene = project(tmp_path, {"test_a.py": nested})
    scene.edit("calc.py", "a + b", "b + a")
    assert judge(scene).checks[0].message == "2 passed"


def test_the_workers_of_xdist_stop_too(tmp_path):
    far = "import time, pytest\n@pytest.mark.parametrize('n', range(40))\ndef test_far(n):\n    time.sleep(0.1)\n"
    scene = project(tmp_path, {"test_a.py": far})
    scene.edit("calc.py", "a + b", "0")
    verdict = judge(scene, TESTS | {"run": [*PYTEST, "-n", "2"]})
    assert (verdict.reason, verdict.tests.partial) == ("check_failed", "stopped")
    assert verdict.tests.passed < 40


AFFECTED = {"run_tests": "affected"}


def test_a_contract_may_stop_after_the_affected_tests(tmp_path):
    through = {"api.py": "from calc import (\n    add,\n)\n", "test_api.py": NEAR.replace("calc", "api")}
    outside = {"pytest.ini": "[pytest]\nnorecursedirs = live\n", "live/test_live.py": NEAR.replace("3", "4")}
    scene = project(tmp_path, through | outside)
    scene.edit("calc.py", "a + b", "b + a")
    checks = ({"type": "claims"}, TESTS | {"passed": "$.count"})
    verdict = judge(scene, *checks, contract=AFFECTED, summary="All tests pass.", count=3)
    assert (verdict.status, runs(scene)) == ("verified", 0)
    assert "2 tests pass; only the affected tests ran" in first_line(verdict)
    assert verdict.checks[0].message == '"All tests pass" is not confirmed: only the affected tests ran'


@pytest.mark.parametrize("path", ["rate.txt", "conftest.py"])
def test_a_change_that_imports_cannot_follow_runs_the_whole_suite(tmp_path, path):
    scene = project(tmp_path)
    scene.edit("calc.py", "a + b", "b + a")
    scene.write(path, "7\n")
    verdict = judge(scene, contract=AFFECTED)
    assert (verdict.tests.partial, runs(scene)) == (None, 1)


@pytest.mark.parametrize(("path", "expected"), [("prompt.md", 1), ("README.md", 0)])
def test_prose_beside_the_code_runs_the_whole_suite_if_it_is_read(tmp_path, path, expected):
    scene = project(tmp_path, {"prompt.md": "Hi\n", "test_p.py": "def test_p():\n    open('prompt.md').close()\n"})
    scene.edit("calc.py", "a + b", "b + a")
    scene.write(path, "Hello\n")
    assert judge(scene, contract=AFFECTED).verified
    assert runs(scene) == expected
