import pytest

from tests.support.scene import Scene
from verifier.runners.pytest_plugins import without_missing_plugins

LINE = "pytest --cov pkg --cov --cov-report=xml --cov-branch -n auto -q tests"


@pytest.mark.parametrize(
    ("installed", "expected"),
    [({"pytest_cov", "xdist"}, LINE), ({"xdist"}, "pytest -n auto -q tests"), (set(), "pytest -q tests")],
)
def test_only_the_options_of_missing_plugins_go(installed, expected):
    assert without_missing_plugins(LINE.split(), installed.__contains__) == expected.split()


def test_a_threshold_is_never_dropped():
    assert without_missing_plugins(["pytest", "--cov-fail-under=90"], lambda _: False)[-1] == "--cov-fail-under=90"


def test_a_suite_runs_whether_or_not_its_coverage_plugin_is_installed(tmp_path):
    scene = Scene(tmp_path, {"test_a.py": "def test_a():\n    assert True\n"})
    run = ["python", "-m", "pytest", "--cov", "test_a", "--cov-report", "term", "--junitxml={junit}"]
    assert scene.check({"type": "tests", "run": run, "look_up": True}).status == "passed"
