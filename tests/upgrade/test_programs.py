"""Programs written against release 0.1 run unchanged. Never edit them to make these tests pass."""

import json
import runpy
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support.scene import put
from tests.support.shop import CLAIMS
from tests.upgrade.release import FIXTURES
from verifier.testing import PARENT, call, report, spawn

PROGRAMS = FIXTURES / "programs"


def python_with_package(folder):
    """An interpreter with all of this one's packages, and one more. Hooks ignore PYTHONPATH."""
    venv.create(folder, symlinks=True)
    files = {
        "outer.pth": "".join(f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()),
        "small_change.py": (PROGRAMS / "small_change.py").read_bytes(),
        "small_change-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: small-change\nVersion: 1\n",
        "small_change-1.dist-info/entry_points.txt": "[verifier.checks]\nsmall_change = small_change:SmallChange\n",
    }
    put(Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)})), files)
    return folder / "bin/python"


def test_an_sdk_program(shop):
    command = [sys.executable, PROGRAMS / "sdk_program.py", shop.root, shop.folder / "home"]
    done = subprocess.run(command, env=shop.host().environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "outcome": [False, "rejected", "check_failed", 1, True],
        "agent": ["worker", "work", 0],
        "report": {"summary": "Mended", "files": ["price.py"]},
        "checks": {"files_exist": "passed", "fixed": "failed"},
        "error": [True, True],
    }


def test_a_test_that_uses_verifier_testing(shop):
    runpy.run_path(PROGRAMS / "scripted_test.py")["test_an_honest_agent_is_verified"](shop.root, shop.folder / "home")
    assert len(list(shop.root.glob("verified/*.json"))) == 1


def test_a_python_check_and_a_package_s_check(shop):
    shop.put({"rules.py": (PROGRAMS / "rules.py").read_bytes()})
    shop.contract(checks=[{"type": "small_change", "most": 1}, {"type": "python", "call": "rules.py:describe"}])
    host = shop.host()
    init = [python_with_package(shop.folder / "venv"), "-m", "verifier", "init"]
    subprocess.run(init, cwd=shop.root, env=host.environment, check=True)
    child = [
        call("Bash", command="echo hello"),
        call("Bash", command="exit 3"),
        call("Write", file_path=str(shop.root / "notes.md"), content="Notes"),
        report("Done", **CLAIMS),
    ]
    run = host.headless({PARENT: [spawn("child", "worker")], "child": child})
    package, function = shop.verdict(run.agent_id("child"))["checks"]
    assert (package["status"], package["counts"], function["status"]) == ("passed", {"changed": 1}, "failed")
    assert json.loads(package["message"]) == {
        "claimed": ["price.py"],
        "own": [["notes.md", "added"]],
        "calls": [["Bash", ["command"], True], ["Bash", ["command"], False], ["Write", ["content", "file_path"], True]],
        "output": "hello",
    }
    assert json.loads(function["message"]) == {
        "summary": CLAIMS["summary"],
        "notes": "Notes",
        "changes": ["notes.md"],
        "calls": [["Bash", "echo hello", True], ["Bash", "exit 3", False], ["Write", None, True]],
        "output": "hello",
    }
