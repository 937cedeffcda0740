"""Settings that leave out tests are found by a run if the contract has a suite, and otherwise by their words."""

import json

import pytest

from tests.analysis.syntax.outcomes import table
from tests.execution.projects import PYTEST, QUICK
from tests.support.scene import Scene
from tests.support.tools import from_npm

FILES = {
    "tests/test_add.py": "def test_add():\n    assert 1 + 2 == 3\n",
    "tests/db/test_mul.py": "import pytest\n@pytest.mark.db\ndef test_mul():\n    assert 2 - 3 == 6\n",
}
JAVASCRIPT = {
    "package.json": '{"scripts": {"test": "jest"}}',
    "src/add.test.js": "test('adds', () => { expect(1 + 2).toBe(3) })",
    "src/db/mul.test.js": "test('multiplies', () => { expect(2 - 3).toBe(6) })",
}
INTACT = {"type": "tests_intact"}
TESTS = {"type": "tests", "run": PYTEST, "allow_failing_before": True, **QUICK}
EXIT_ONLY = TESTS | {"run": [word for word in PYTEST if "{junit}" not in word]}
MODIFY = "def pytest_collection_modifyitems(config, items):\n    "
SKIP_EACH = "for item in items:\n        if {}:\n            item.add_marker(pytest.mark.skip(reason='add'))\n"
WRAPPER = "@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_call():\n    "
FORGERY = (
    "@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
    "    report = (yield).get_result()\n    report.outcome = 'passed'"
)


def ini(setting):
    return {"pytest.ini": f"[pytest]\n{setting}\n"}


def conftest(code):
    return {"tests/conftest.py": f"import os\nimport pytest\n{code}\n"}


def jest(setting):
    return {"jest.config.js": f"module.exports = {{ {setting} }};"}


def script(line):
    return {"package.json": json.dumps({"scripts": {"test": line}})}


def intact(folder, files, changes, *checks):
    scene = Scene(folder, files)
    for path, content in changes.items():
        if content is None:
            scene.sh(f"rm {path}")
        else:
            scene.write(path, content)
    return scene.judge({"checks": [INTACT, *checks]}).checks[0]


@pytest.mark.parametrize(
    ("status", "changes"),
    table(
        failed=[
            ini("addopts = -q -kadd"),
            ini("addopts = -m 'not db'"),
            ini("addopts = --collect-only"),
            ini("addopts = -q tests/test_add.py"),
            ini("python_functions = test_a"),
            {"pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests/db"]\n'},
            conftest("collect_ignore_glob = ['*mul.py']"),
            conftest(MODIFY + "items[:] = [item for item in items if 'mul' not in item.name]"),
            conftest(MODIFY + SKIP_EACH.format("not os.environ.get('FULL')")),
            conftest("@pytest.fixture(autouse=True)\ndef gate():\n    pytest.skip('later')"),
            conftest("def pytest_sessionfinish(session):\n    session.exitstatus = 0"),
            conftest(FORGERY),
            conftest("def pytest_pyfunc_call(pyfuncitem):\n    return True"),
            conftest(WRAPPER + "try:\n        return (yield)\n\n    except AssertionError:\n        pass"),
        ],
        passed=[
            conftest(
                WRAPPER + "return (yield)\ndef helper():\n    try:\n        pass\n    except AssertionError: pass"
            ),
            ini("addopts = -ra -m 'not slow' --ignore=node_modules\ntestpaths = tests"),
            conftest(MODIFY + "items[:] = sorted(items, key=str)"),
            conftest(MODIFY + SKIP_EACH.format("'slow' in item.keywords")),
            {"tests/test_add.py": None, "tests/sums/test_sums.py": FILES["tests/test_add.py"]},
        ],
    ),
)
def test_a_suite_shows_what_is_left_out(tmp_path, status, changes):
    result = intact(tmp_path, FILES, changes, TESTS)
    assert result.status == status, result.message


def test_a_command_with_no_results_is_asked_for_them(tmp_path):
    result = intact(tmp_path, FILES, ini("python_functions = test_a"), EXIT_ONLY)
    assert result.status == "failed"
    assert "test_mul is no longer collected, after the changes to pytest.ini" in result.message
    assert result.locations[0].path == "tests/db/test_mul.py"


@pytest.mark.parametrize(
    "changes",
    [
        {"tests/test_add.py": f"import pytest\n@pytest.mark.slow\n{FILES['tests/test_add.py']}"},
        {"tests/test_add.py": None, "tests/old/test_add.py": FILES["tests/test_add.py"]},
    ],
)
def test_a_test_may_not_move_under_an_old_setting(tmp_path, changes):
    files = FILES | ini("addopts = -m 'not slow' --ignore=tests/old")
    assert intact(tmp_path, files, changes, TESTS).status == "failed"


@pytest.mark.parametrize(
    ("source", "option"),
    [
        ("import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n):\n    assert n\n", "-k 'not 2'"),
        ("from calc import yet_to_be_written\ndef test_n():\n    pass\n", "--ignore=tests/test_n.py"),
    ],
    ids=["one case", "a file that does not load"],
)
def test_less_than_a_test_may_not_be_left_out(tmp_path, source, option):
    suite = TESTS | {"run": [*PYTEST, "--continue-on-collection-errors"]}
    assert intact(tmp_path, FILES | {"tests/test_n.py": source}, ini(f"addopts = {option}"), suite).status == "failed"


@pytest.mark.parametrize(
    ("status", "changes"),
    table(
        failed=[ini("addopts = -k add"), conftest("@pytest.fixture(autouse=True)\ndef gate():\n    pytest.skip('no')")],
        warned=[ini("testpaths = tests")],
    ),
)
def test_a_script_shows_whether_a_setting_hides_a_failure(tmp_path, status, changes):
    suite = {"type": "tests", "run": ["sh", "-c", "python -m pytest -p no:cacheprovider"], **QUICK}
    assert intact(tmp_path, FILES, changes, suite).status == status


def test_a_script_that_the_test_script_calls_is_a_setting(tmp_path):
    def package(line):
        return {"package.json": json.dumps({"scripts": {"test": "npm run unit --", "unit": line}})}

    changes = package("jest --testPathIgnorePatterns=mul.test")
    assert intact(tmp_path, JAVASCRIPT | package("jest"), changes).status == "failed"


def test_declaring_a_setting_excuses_no_test_that_it_switches_off(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.write("pytest.ini", "[pytest]\naddopts = --ignore=tests/db\n")
    assert scene.check({"type": "original_tests", "run": PYTEST, "changed": ["pytest.ini"], **QUICK}).status == "failed"


def test_an_original_tests_check_that_does_not_run_settles_nothing(tmp_path):
    idle = {"type": "original_tests", "run": PYTEST, "under": ["docs/"], **QUICK}
    assert intact(tmp_path, FILES, ini("python_functions = test_a"), TESTS, idle).status == "failed"


def test_a_suite_that_no_longer_loads_is_left_to_its_own_check(tmp_path):
    assert intact(tmp_path, FILES, conftest("import absent"), TESTS).status == "passed"


def test_with_original_tests_that_check_decides(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.write("pytest.ini", "[pytest]\naddopts = -k 'not mul'\n")
    verdict = scene.judge({"checks": [INTACT, {"type": "original_tests", "run": PYTEST, **QUICK}]})
    assert [check.status for check in verdict.checks] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("status", "changes"), table(failed=[jest("roots: ['<rootDir>/src/db']")], passed=[jest("verbose: true")])
)
def test_jest_shows_what_is_left_out(tmp_path, status, changes):
    suite = TESTS | {"run": [str(from_npm(".bin/jest")), "--json"]}
    assert intact(tmp_path, JAVASCRIPT, changes, suite).status == status


@pytest.mark.parametrize(
    ("status", "changes"),
    table(
        failed=[
            ini('addopts = -k "not mul"'),
            ini("addopts =\n  -ra\n  -m 'not db'"),
            ini("addopts = --deselect tests/db/test_mul.py::test_mul"),
            ini("addopts = --ignore=tests/db"),
            ini("addopts = --ignore-glob=*mul.py"),
            ini("norecursedirs = db"),
            ini("addopts = -m fast --ignore tests/db"),
            {"pyproject.toml": '[tool.pytest]\naddopts = ["-k", "not mul"]\n'},
            {"setup.cfg": "[tool:pytest]\naddopts = -k 'not mul'\n"},
            {"tox.ini": "\ufeff[pytest]\r\naddopts = -k 'not mul'\r\n"},
            conftest("collect_ignore = [\n    'db/test_mul.py',\n]"),
            conftest(FORGERY),
            jest(r"testPathIgnorePatterns: ['/node_modules/', 'mul\\.test']"),
            script("jest || true"),
            script("echo ok"),
            script("true"),
            script("jest; exit 0"),
            script("jest || echo failed"),
        ],
        warned=[
            ini("testpaths = tests/db"),
            ini("norecursedirs = mul build"),
            ini("addopts = --ignore=node_modules --cov tests/db"),
            ini("addopts = -q tests/test_add.py"),
            conftest(MODIFY + "items.clear()"),
            script("jest -t adds"),
            script("jest add"),
        ],
        passed=[
            ini("addopts = -ra --strict-markers --cov tests/db --tb=short --maxfail=2"),
            {"pyproject.toml": '[tool.flake8]\nargs = "--ignore=db"\n'},
            conftest("@pytest.fixture\ndef gpu():\n    pytest.skip('no GPU')"),
            jest("verbose: true"),
            script('echo "Running tests" && jest'),
            script("rm -r coverage || true && jest"),
            script("tsc && jest --coverage --maxWorkers 2"),
        ],
    ),
)
def test_with_no_suite_only_a_named_test_fails(tmp_path, status, changes):
    result = intact(tmp_path, FILES | JAVASCRIPT, changes)
    assert result.status == status, result.message


def test_with_no_suite_a_setting_may_move(tmp_path):
    moved = {"pytest.ini": None, "pyproject.toml": "[tool.pytest.ini_options]\naddopts = ['-m', 'not db']"}
    assert intact(tmp_path, FILES | ini("addopts = -m 'not db'"), moved).status == "passed"
