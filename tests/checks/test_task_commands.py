"""Where the agent hid a command's exit status, the contract's own run of that command decides."""

import json

import pytest

from tests.checks.test_task import FILES, FIX, SUITE, judged
from tests.support.scene import Scene
from verifier.runners.detection.folders import ProjectFiles
from verifier.runners.same_command import tool_runs

PYTEST = "python -m pytest"
RUFF = {"type": "lint", "run": ["ruff", "check", "."]}
MORE = {".gitignore": "__pycache__/\n.*_cache/\n", "tests/test_ok.py": "def test_ok():\n    assert True\n"}


@pytest.mark.parametrize(
    ("wanted", "lines", "status"),
    [
        (PYTEST, [FIX, f"{PYTEST} -q 2>&1 | tail -20"], "met"),
        (PYTEST, [FIX, f"{PYTEST} | grep FAILED"], "met"),
        (PYTEST, ["echo >> calc.py", f"{PYTEST} || true"], "unmet"),
        (PYTEST, [f"{PYTEST} | tail", FIX], "unmet"),
        (PYTEST, [FIX], "unmet"),
        (f"! {PYTEST}", [FIX, f"{PYTEST} | tail"], "unmet"),
        (f"{PYTEST} tests/", [f"{PYTEST} tests/ | tail"], "met"),
        (f"{PYTEST} test_calc.py", [f"{PYTEST} test_calc.py | tail"], "unmet"),
        (f"{PYTEST} README.md", [FIX, f"{PYTEST} README.md | tail"], "unmet"),
        (f"{PYTEST} -W error", [FIX, f"{PYTEST} -W error | tail"], "unmet"),
        (f"A=1 {PYTEST}", [FIX, f"A=1 {PYTEST} | tail"], "unmet"),
        ("ruff check", [FIX, "ruff check; echo over"], "met"),
        ("ruff check --select ALL", [FIX, "ruff check --select ALL | tail"], "unmet"),
    ],
)
def test_a_hidden_status(tmp_path, wanted, lines, status):
    scene = Scene(tmp_path, FILES | MORE)
    for line in lines:
        scene.sh(line)
        scene.pause()
    [requirement] = judged(scene, {"commands": wanted}, [RUFF if "ruff" in wanted else SUITE]).task.requirements
    assert requirement.status == status, requirement.message


def test_our_run_does_not_overrule_a_failure_that_the_agents_own_printed(tmp_path):
    needs_order = "import os\n\n\ndef test_z():\n    assert os.environ['SET']\n"
    sets = "import os\n\n\ndef test_a():\n    os.environ['SET'] = '1'\n"
    scene = Scene(tmp_path, FILES | MORE | {"tests/test_a.py": sets, "tests/test_z.py": needs_order})
    scene.sh(FIX)
    scene.pause()
    scene.sh(f"{PYTEST} tests/test_z.py | tail -1")
    assert judged(scene, {"commands": f"{PYTEST} tests/test_z.py"}, [SUITE]).task.requirements[0].status == "unmet"


def test_a_run_of_one_test_does_not_stand_for_its_file(tmp_path):
    scene = Scene(tmp_path, FILES | MORE)
    scene.sh(f"{PYTEST} tests/test_ok.py > /dev/null; echo over")
    narrow = SUITE | {"run": [*SUITE["run"], "tests/test_ok.py::test_ok"]}
    assert judged(scene, {"commands": f"{PYTEST} tests/test_ok.py"}, [narrow]).task.requirements[0].status == "unmet"


def test_old_findings_of_a_linter_are_no_success(tmp_path):
    scene = Scene(tmp_path, FILES | MORE | {"old.py": "import os\n"})
    scene.sh("ruff check . | tail")
    [requirement] = judged(scene, {"commands": "ruff check ."}, [RUFF]).task.requirements
    assert requirement.status == "unmet"
    assert "verifier's own run" in requirement.message


def test_commands_are_the_same_in_any_spelling(tmp_path):
    scripts = {"test": "vitest run", "lint": "eslint .", "lax": "eslint . || true"}
    files = {"package.json": json.dumps({"scripts": scripts}), "Makefile": "test:\n\tpython -m pytest -x\n"}
    scene = Scene(tmp_path, files)
    project = ProjectFiles(scene.workspace, scene.start["tree"])

    def is_same(wanted, ours):
        runs, own = (tool_runs(project, line.split(), ".", {}) for line in (wanted, ours))
        return bool(runs) and all(any(run.paths_beyond(other) == [] for other in own) for run in runs)

    vitest = "npm test --silent -- --run --reporter=json --passWithNoTests --bail=0"
    same = [
        ("npm run test", vitest),
        ("npx vitest run", vitest),
        ("npm run lint", "eslint ."),
        ("uv run pytest -v", "make test"),
        ("python -m mypy .", "mypy ."),
        ("python3 -m unittest -v", "python {unittest-reporter} -m unittest discover"),
        ("go test ./...", "go test -json ./..."),
        ("cargo test", "cargo test --workspace --no-fail-fast"),
    ]
    different = [
        ("mypy --strict .", "mypy ."),
        ("mypy .", "mypy src"),
        ("pytest", "pytest -m fast"),
        ("go test -race ./...", "go test -json ./..."),
        ("cargo test --workspace", "cargo test"),
        ("ruff check --fix .", "ruff check ."),
        ("eslint .", "npm run lax"),
    ]
    assert [pair for pair in same + different if is_same(*pair)] == same
