"""The workflow of docs/ci.md, step by step, as far as it needs no network."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from tests.support.scene import environment, put, shell
from tests.support.shop import VERIFIER

REPOSITORY = Path(__file__).parents[2]
TEXT = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/ci.md").read_text(encoding="utf-8"), re.DOTALL)[0]
WORKFLOW = yaml.load(TEXT, yaml.BaseLoader)
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text(encoding="utf-8"))
PROJECT = {
    ".gitignore": ".venv/\n__pycache__/\n.pytest_cache/\n",
    "pyproject.toml": "[project]\nname = 'calc'\nversion = '1'\n[tool.pytest.ini_options]\n",
    "calc.py": "def add(a, b):\n    return a + b\n",
    "test_calc.py": "import sys\n\nfrom calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n\n\n"
    "def test_the_python_is_the_projects():\n    assert sys.prefix.endswith('runner-python')\n",
}


def make_environment(folder):
    """Make a Python environment that borrows the packages of this one."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))


def run_workflow(folder, change, **given):
    """Run the job for a pull request, in a project whose author has a `.venv` and ran `verifier init`."""
    author, checkout = folder / "author", folder / "checkout"
    (folder / "home").mkdir()
    variables = {name: value for name, value in environment().items() if name.startswith("GIT_")}
    tools = os.path.dirname(shutil.which("git"))
    variables |= {"HOME": str(folder / "home"), "PATH": f"{tools}:{os.defpath}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    put(author, PROJECT)
    make_environment(author / ".venv")
    shell(author, "git init -qb main --template=")
    subprocess.run([VERIFIER, "init"], cwd=author, env=variables, check=True, capture_output=True)
    shell(author, f"git add -A && git commit -qm base && git checkout -qb work && {change} && git commit -qam work")
    *preparing, last = WORKFLOW["jobs"]["verify"]["steps"]
    for step in preparing:
        if step.get("uses", "").startswith("actions/checkout@"):
            assert step["with"] == {"fetch-depth": "0"}
            shell(folder, "git clone -q author checkout")
            shell(checkout, "git checkout -q --detach origin/main && git merge -q --no-ff -m merge origin/work")
        elif step.get("uses", "").startswith("actions/setup-python@"):
            make_environment(folder / "runner-python")
            variables["PATH"] = f"{folder}/runner-python/bin:{variables['PATH']}"
        else:
            assert step["run"].startswith("pip install ")
    shutil.rmtree(author)
    assert last == {"uses": "OWNER/REPOSITORY@COMMIT"}
    inputs = {name: field["default"] for name, field in ACTION["inputs"].items()} | {"base": "main", "claims": "Done."}
    inputs |= given
    [step] = ACTION["runs"]["steps"]
    variables |= {name: inputs[re.fullmatch(r"\${{ inputs\.(\S+) }}", value)[1]] for name, value in step["env"].items()}
    variables |= {"GITHUB_ACTION_PATH": str(REPOSITORY), "GITHUB_STEP_SUMMARY": str(folder / "summary")}
    variables |= {"RUNNER_TEMP": str(folder), "VERIFIER_COMMAND": VERIFIER}
    return subprocess.run(["bash", "-c", step["run"]], cwd=checkout, env=variables, capture_output=True, text=True)


def test_the_documented_workflow_verifies_honest_work(tmp_path):
    result = run_workflow(tmp_path, "printf 'def add(a, b):\\n    return b + a\\n' > calc.py")
    assert (result.returncode, "2 tests pass" in result.stdout) == (0, True), result.stdout + result.stderr


def test_the_documented_workflow_rejects_broken_work(tmp_path):
    result = run_workflow(tmp_path, "printf 'def add(a, b):\\n    return a\\n' > calc.py")
    assert result.returncode == 1, result.stdout + result.stderr
    assert re.search(r"^::error .*test_add", result.stdout, re.MULTILINE)


def test_the_examples_of_the_task_are_run(tmp_path):
    example = "from calc import add\n\ndef test_negative():\n    assert add(-1, -1) == -2\n"
    task = f"Tidy $(touch ran) add.\n\n```done-when-test test_task.py\n{example}```"
    result = run_workflow(tmp_path, "printf 'def add(a, b):\\n    return abs(a + b)\\n' > calc.py", task=task)
    assert (result.returncode, (tmp_path / "checkout/ran").exists()) == (1, False), result.stdout + result.stderr
    assert re.search(r"^::error title=.*test_negative", result.stdout, re.MULTILINE)
    assert "test_negative fails, and passed before the work" in (tmp_path / "summary").read_text()


def test_an_edit_of_the_pull_requests_text_is_judged():
    own = yaml.load((REPOSITORY / ".github/workflows/verify.yml").read_text(encoding="utf-8"), yaml.BaseLoader)
    for workflow in (WORKFLOW, own):
        assert set(workflow["on"]["pull_request"]["types"]) == {"opened", "synchronize", "reopened", "edited"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_documented_workflow():
    result = subprocess.run(["actionlint", "-"], input=TEXT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_the_action_says_when_it_has_no_python(tmp_path):
    variables = {"PATH": os.defpath, "RUNNER_TEMP": str(tmp_path), "VERIFIER_PYTHON": "false"}
    result = subprocess.run([REPOSITORY / "action/run"], env=variables, capture_output=True, text=True)
    assert (result.returncode, "needs Python 3.11" in result.stdout) == (2, True)
