"""A change to prose runs only what may read it."""

import json

import pytest

from tests.support.scene import Scene
from verifier.execution.model import Program
from verifier.suite.affected import AffectedParts
from verifier.suite.suites import suite_command

PYTEST = suite_command(["pytest"], 60)
FILES = {"README.md": "# calc\n", "docs/use.md": "Add.\n", "calc.py": "", "test_calc.py": "def test_one():\n    pass\n"}


def runs(tmp_path, files, changed="README.md", program=PYTEST):
    scene = Scene(tmp_path, FILES | files)
    return AffectedParts(scene.workspace, scene.start["tree"], ["."], [changed]).include(program)


@pytest.mark.parametrize("changed", ["README.md", "docs/use.md"])
def test_a_mere_mention_runs_nothing(tmp_path, changed):
    files = {
        "pyproject.toml": '[project]\nreadme = "README.md"\n[tool.ruff]\nexclude = ["docs"]\n',
        "package.json": json.dumps({"files": ["README.md", "docs"], "scripts": {"fmt": "prettier *.md"}}),
        ".github/workflows/ci.yml": "on: {push: {paths-ignore: [README.md]}}\n",
        "docs/conf.py": "source_suffix = '.md'\n",
        "calc.py": '"""See README.md."""\n# and docs/use.md\nURL = "https://example.com/docs/use.md"\n',
        "test_made.py": "def test_made(tmp_path):\n    out = 'made'\n    Path(out, 'README.md'), 'made/README.md'\n"
        "    (tmp_path / 'README.md').touch()\n",
    }
    assert not runs(tmp_path, files, changed)


@pytest.mark.parametrize(
    ("path", "content", "changed"),
    [
        ("test_a.py", "(ROOT / 'README.md').read_text()", "README.md"),
        ("test_a.py", "open(f'{root}/README.md')", "README.md"),
        ("test_a.py", "glob('*.md')", "README.md"),
        ("test_a.py", "os.walk(ROOT)", "README.md"),
        ("test_a.py", "listdir('docs')", "docs/use.md"),
        ("test_a.py", "run(['mkdocs', 'build'])", "docs/use.md"),
        ("calc.py", "open(f'{name}.md')", "docs/use.md"),
        ("a.test.js", "names.filter((name) => /\\.md$/.test(name))", "README.md"),
        ("a.test.js", "sync('**/*.{md,mdx}')", "README.md"),
        ("app.yaml", "prompt: docs/use.md", "docs/use.md"),
        ("src/lib.rs", '#![doc = include_str!("../README.md")]', "README.md"),
        ("main.go", "package main\n//go:embed docs\nvar pages embed.FS", "docs/use.md"),
        ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['docs']", "docs/use.md"),
        ("requirements.txt", "pytest-markdown", "README.md"),
        ("app/conf.py", "PROMPT = ROOT / 'docs/use.md'", "docs/use.md"),
        (".scripts/pack.py", "open('README.md')", "README.md"),
        ("app/load.py", "", "app/prompts/system.md"),
        ("calc.py", "", "tests/golden/README.md"),
    ],
)
def test_prose_that_may_be_read_runs_the_suite(tmp_path, path, content, changed):
    assert runs(tmp_path, {path: f"{content}\n"}, changed)


@pytest.mark.parametrize("setting", ["color.ui always", "color.grep always", "grep.column true"])
def test_the_users_git_settings_hide_no_reader(tmp_path, setting):
    scene = Scene(tmp_path, FILES | {"test_a.py": "open('README.md')\n"})
    scene.person(f"git config {setting}")
    assert AffectedParts(scene.workspace, scene.start["tree"], ["."], ["README.md"]).include(PYTEST)


@pytest.mark.parametrize(("line", "expected"), [("pytest", False), ("pytest && mkdocs build", True)])
@pytest.mark.parametrize("file", ["Makefile", "package.json"])
def test_a_test_script_may_read_it(tmp_path, file, line, expected):
    files = {
        "Makefile": f"test: unit\nunit:\n\t{line}\npages:\n\tmkdocs build\n",
        "package.json": json.dumps({"scripts": {"test": "npm run unit", "unit": line, "pages": "mkdocs build"}}),
    }
    program = Program(("make", "test"), 60, runs_tests=True, runner="pytest", defined_in=(f"{file}#test",))
    assert runs(tmp_path, files, program=program) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [("mypy .", False), ("tsc", False), ("prettier --check *.ts", False), ("prettier --check .", True), ("./x", True)],
)
def test_a_linter_runs_if_it_reads_prose(tmp_path, line, expected):
    assert runs(tmp_path, {}, program=Program(tuple(line.split()), 60, lints=True)) == expected


def test_under_the_starter_only_a_claim_that_the_agent_did_not_see_costs_a_run(tmp_path):
    scene = Scene(tmp_path, FILES | {".gitignore": "__pycache__\n.pytest_cache\n"})
    scene.write("README.md", "# Sums\n")

    def judged(count):
        contract = {"extends": "starter", "report": {"type": "object", "required": ["tests_passed"]}}
        return scene.judge(contract, summary="Reworded", files=["README.md"], tests_passed=count)

    assert (judged(0).verified, judged(0).tests) == (True, None)
    assert not judged(7).verified
    scene.call("Bash", "1 passed in 0.1s", command="pytest")
    verdict = judged(1)
    assert (verdict.verified, verdict.tests, "$.tests_passed" in verdict.unchecked) == (True, None, True)
