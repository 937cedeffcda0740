"""Only new findings count."""

import shutil
from dataclasses import replace

import pytest

from tests.support.scene import Scene
from verifier.checks.lint import Lint
from verifier.errors import NotInstalled
from verifier.runners.detection.folders import ProjectFiles
from verifier.runners.linters import as_check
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


FORMAT = {"type": "lint", "run": ["ruff", "format", "--check", "."]}
UNTIDY = {"old.py": "a=1\n", "tidy.py": "b = 1\n"}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("echo 'c=2' >> old.py", []),
        ("mv old.py 'é b.py'", []),
        ("echo 'c=2' >> tidy.py", ["tidy.py"]),
        ("echo 'a = 1' > old.py; echo 'b=1' > tidy.py", ["tidy.py"]),
        ("echo 'def (' >> old.py", ["old.py"]),
    ],
)
def test_a_file_that_was_not_formatted_may_stay_so(tmp_path, change, named):
    scene = Scene(tmp_path, UNTIDY)
    scene.sh(change)
    result = scene.check(FORMAT)
    assert result.status == ("failed" if named else "passed"), result.message
    assert all(name in result.message for name in named)
    assert not (scene.root / ".ruff_cache").exists()


@pytest.mark.skipif(not shutil.which("gofmt"), reason="Go is not installed")
@pytest.mark.parametrize(("text", "status"), [("var B = 1", "passed"), ("var B=1", "failed"), ("var", "failed")])
def test_gofmt_fails_by_what_it_prints(tmp_path, text, status):
    scene = Scene(tmp_path, {"old.go": "package a\nvar A=1\n"})
    scene.write("new.go", f"package a\n\n{text}\n")
    top = ProjectFiles(scene.workspace, scene.start["tree"]).top
    result = scene.check({"type": "lint", "run": as_check(["gofmt", "-w", "."], top).run})
    assert (result.status, "new.go" in result.message) == (status, status == "failed")
    assert result.message.startswith("`gofmt -l .`")


def test_a_file_that_a_broken_build_names_excuses_no_other_error(tmp_path):
    scene = Scene(tmp_path, {"a.js": "", "build.sh": "echo ./a.js; echo Cannot resolve x; exit 1"})
    scene.write("build.sh", "echo ./a.js; echo Unexpected token; exit 1")
    assert scene.check({"type": "lint", "run": ["sh", "build.sh"]}).status == "failed"


def test_an_old_finding_does_not_explain_a_new_failure(tmp_path):
    scene = Scene(tmp_path, {"a.js": "", "build.sh": "echo 'a.js:1:1: odd'"})
    scene.write("build.sh", "echo 'a.js:1:1: odd'; exit 1")
    assert scene.check({"type": "lint", "run": ["sh", "build.sh"]}).status == "failed"


def test_a_linter_that_is_not_installed_is_skipped(tmp_path):
    class Bare:
        def run(self, program, tree=None):
            raise NotInstalled("ruff is not installed")

    context = replace(Scene(tmp_path).context(), executor=Bare())
    found = Lint.model_validate(RUFF | {"look_up": True}).evaluate(context)
    assert (found.status, found.message) == ("skipped", "ruff is not installed here")


@pytest.mark.parametrize(("new", "status"), [("b = 1\n", "warned"), ("print('new')\n", "failed")])
def test_a_linter_that_the_agent_set_up_blames_only_new_lines(tmp_path, new, status):
    scene = Scene(tmp_path, {"old.py": "print('old')\n"})
    scene.write("ruff.toml", "[lint]\nselect = ['T20']\n")
    scene.write("new.py", new)
    assert scene.check(RUFF | {"look_up": True}).status == status
    assert scene.check(RUFF).status == "failed"


@pytest.mark.parametrize(
    ("change", "status"),
    [("echo 'a = 1' >", "passed"), ("echo 'print(missing)' >", "failed"), ("mv old.py", "warned")],
)
def test_a_linter_in_a_new_folder_has_no_start(tmp_path, change, status):
    scene = Scene(tmp_path, FILES)
    scene.sh(f"mkdir part && {change} part/a.py")
    result = scene.check(RUFF | {"cwd": "part"})
    assert result.status == status, result.message


HOOK = {"type": "lint", "run": ["ruff", "check"], "files": {"types": ["python"], "exclude": ["^gen/"]}}


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ("echo words > README.md", "skipped"),
        ("rm old.py", "skipped"),
        ("mkdir gen; echo 'print(missing)' > gen/a.py", "skipped"),
        ("echo '# Words.' >> old.py", "passed"),
        ("mv old.py renamed.py", "passed"),
        ("echo 'a = 1' > ./-a.py; echo 'a = 1' > @a.py", "passed"),
        ("echo 'print(gone)' > 'é b.py'", "failed"),
        ("echo 'print(missing)' > ./--exit-zero.py", "failed"),
        ("printf '#!/usr/bin/env python3\\nprint(missing)\\n' > tool; chmod +x tool", "failed"),
    ],
)
def test_with_files_only_the_changed_ones_are_checked(tmp_path, change, status):
    scene = Scene(tmp_path, FILES)
    scene.sh(change)
    result = scene.check(HOOK)
    assert result.status == status, result.message


def test_an_old_error_in_what_a_new_file_imports_is_old(tmp_path):
    scene = Scene(tmp_path, {"old.py": "a: int = ''\n"})
    scene.write("new.py", "import old\n")
    result = scene.check(HOOK | {"run": ["mypy"]})
    assert result.status == "passed", result.message


@pytest.mark.parametrize(("change", "status"), [("rm src/a", "failed"), ("touch b", "skipped")])
def test_a_filter_may_only_decide_whether_it_runs(tmp_path, change, status):
    scene = Scene(tmp_path, {"src/a": ""})
    scene.sh(change)
    files = {"include": ["^src/"], "pass_names": False}
    assert scene.check({"type": "lint", "run": ["test", "-f", "src/a"], "files": files}).status == status


def test_a_filter_with_a_bad_pattern_is_refused():
    with pytest.raises(ValueError, match="no regular expression"):
        Lint.model_validate(RUFF | {"files": {"include": ["("]}})
