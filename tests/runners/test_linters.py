"""A project's own call of a linter becomes a command that only checks."""

import shlex

import pytest

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.detection.folders import ProjectFiles
from verifier.runners.linters import as_check, as_read_only, kind_of, rewrites
from verifier.workspace import Workspace


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    for name in ("scripts/black", "bin/rubocop"):
        (project / name).parent.mkdir()
        (project / name).write_text("#!/bin/sh\n")
    workspace = Workspace(str(project), str(tmp_path_factory.mktemp("store")))
    return ProjectFiles(workspace, workspace.snapshot()["tree"]).top


@pytest.mark.parametrize(
    ("line", "name", "kind", "run", "changes_files"),
    [
        ("ruff check --fix --output-format=github src", "ruff", "lint", "ruff check src", True),
        ("ruff check -o out.json --output-format json .", "ruff", "lint", "ruff check .", False),
        ("ruff format .", "ruff format", "format", "ruff format --check .", True),
        ("ruff format --diff src", "ruff format", "format", "ruff format --check src", False),
        ("python3.12 -Im mypy src", "mypy", "types", "mypy src", False),
        ("python -m mypy --install-types --non-interactive -p a", "mypy", "types", "mypy -p a", False),
        (f"{UNKNOWN}/mypy --strict --html-report out a", "mypy", "types", "mypy --strict a", False),
        (".venv/bin/black -q -l 100 .", "black", "format", "black --check -l 100 .", True),
        ("isort -c --diff .", "isort", "format", "isort --check-only .", False),
        ("pyrefly check --remove-unused-ignores", "pyrefly", "types", "pyrefly check", True),
        ("python -m sphinx -W docs out", "sphinx-build", "build", "sphinx-build -W docs out", False),
        ("eslint@9 -fjson --max-warnings 0 .", "eslint", "lint", "eslint --max-warnings 0 .", False),
        ("prettier -lw .", "prettier", "format", "prettier --check .", True),
        ("@biomejs/biome check --write --unsafe", "biome", "lint", "biome check --max-diagnostics=none", True),
        ("tsc -p a --watch", "tsc", "types", "tsc -p a", False),
        ("cargo +nightly fmt --all", "cargo fmt", "format", "cargo +nightly fmt --check --all", True),
        ("cargo fmt -- --check", "cargo fmt", "format", "cargo fmt -- --check", False),
        ("cargo clippy -- -D warnings", "clippy", "lint", "cargo clippy -- -D warnings", False),
        ("go build -o /dev/null ./...", "go build", "build", "go build -o /dev/null ./...", False),
        ("bin/rubocop -A -f github", "rubocop", "lint", "rubocop", True),
        ("php vendor/bin/php-cs-fixer fix", "php-cs-fixer", "format", "php-cs-fixer fix --dry-run", True),
        ("clang-format-18 -i a.c", "clang-format", "format", "clang-format-18 --dry-run --Werror a.c", True),
    ],
)
def test_a_call_keeps_its_arguments_and_only_checks(top, line, name, kind, run, changes_files):
    check = as_check(shlex.split(line), top)
    assert (check.name, kind_of(check.name), shlex.join(check.run)) == (name, kind, run)
    assert rewrites(shlex.split(line)) == changes_files
    assert not rewrites(check.run)
    assert as_check(check.run, top) == check


@pytest.mark.parametrize(
    "line",
    [
        "",
        "flake8 . --exit-zero",
        "ruff --version",
        "ruff clean",
        "mypy --version",
        f"mypy {UNKNOWN}",
        "black -",
        "scripts/black",
        "python -m build",
        "python tool.py -m mypy",
        "sphinx-build -b linkcheck docs out",
        "mkdocs gh-deploy",
        "vite",
        "webpack serve",
        "tsc --init",
        "cargo publish",
        "go build -o /usr/local/bin/tool .",
        "vite build --outDir=../../site",
        "gem push a.gem",
    ],
)
def test_what_is_not_plainly_a_check_is_none(top, line):
    assert as_check(shlex.split(line), top) is None


@pytest.mark.parametrize(
    ("line", "in_place"),
    [
        ("uv run ruff check .", "uv run ruff check --no-fix --no-fix-only ."),
        ("python -m mypy a", "python -m mypy --no-pretty a"),
        ("ruff format --check .", "ruff format --check ."),
        ("go vet ./...", "go vet ./..."),
        ("cargo clippy", "cargo clippy"),
        ("ruff format .", None),
        ("ruff check --add-noqa", None),
        ("mypy --junit-xml out.xml", None),
        ("eslint -o out.txt", None),
        ("make mypy", None),
        ("tsc", None),
    ],
)
def test_only_what_writes_nothing_runs_in_the_workspace(line, in_place):
    assert as_read_only(line.split()) == (in_place and in_place.split())
