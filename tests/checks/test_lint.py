"""Only new findings count."""

import pytest

from tests.support.scene import Scene
from verifier.runners.linting.reading import read_lint_output

RUFF = {"type": "lint", "run": ["ruff", "check", "."]}
FILES = {"ruff.toml": "fix = true\n[lint]\nselect = ['F']\n", "old.py": "import os\n\nprint(gone)\n"}


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("src/a.py:12:5: F821 Undefined name `x`", 12),
        ("F821 Undefined name `x`\n --> src/a.py:12:5", 12),
        ('src/a.py:7: error: Name "x" is not defined  [name-defined]', 7),
        ('  src/a.py:3:1 - error: "x" is not defined (reportUndefinedVariable)', 3),
        ("src/a.py(4,9): error TS2304: Cannot find name 'x'.", 4),
        ("src/a.py\n  8:1  error  'x' is not defined  no-undef", 8),
        ("vet: src/a.py:2:3: undefined: x", 2),
        ("[ERROR] src/a.py:[6,1] cannot find x", 6),
        ("\x1b[1msrc/a.py\x1b[0m:9:1: x is wrong", 9),
    ],
)
def test_each_format_gives_a_file_and_a_line(output, line):
    [found] = read_lint_output(output.splitlines(), lambda path, _: path if path == "src/a.py" else None).findings
    assert (found.path, found.line, "x" in found.message) == ("src/a.py", line, True)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ("sed -i '1i # A heading\\n' old.py", "passed"),
        ("mv old.py renamed.py", "passed"),
        ("echo 'import os' > old.py; echo 'print(gone)' > moved.py", "passed"),
        ("echo 'print(missing)' > new.py", "failed"),
        ("echo 'print(gone)' >> old.py", "failed"),
        ("echo 'print(missing)' > old.py", "failed"),
        ("echo 'def (' > new.py", "failed"),
    ],
)
def test_old_findings_may_move(tmp_path, change, status):
    scene = Scene(tmp_path, FILES)
    scene.sh(change)
    result = scene.check(RUFF)
    assert result.status == status, result.message


def test_the_workspace_is_never_rewritten(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.write("README.md", "words")
    scene.check(RUFF)
    scene.check({"type": "lint", "run": ["sh", "-c", "rm old.py"]})
    assert (scene.root / "old.py").read_text() == FILES["old.py"]


@pytest.mark.parametrize(
    ("before", "now", "status"),
    [("true", "false", "failed"), ("false", "false #", "warned"), ("absent-linter", "absent-linter #", "error")],
)
def test_a_program_that_names_no_line(tmp_path, before, now, status):
    scene = Scene(tmp_path, {"build.sh": before})
    scene.write("build.sh", now)
    assert scene.check({"type": "lint", "run": ["sh", "build.sh"]}).status == status
