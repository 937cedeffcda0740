import pytest

from verifier.model.tool_call import ToolCall
from verifier.worker.last_write import last_write

ROOT = "/no such/project"


def counts(*, or_repair=False, **fields):
    call = ToolCall(id="1", name="tool", input={}, started=1, ended=2, **({"kind": "shell"} | fields))
    return last_write([call], ROOT, lambda place: place == f"{ROOT}/calc.py", or_repair=or_repair) == 2


@pytest.mark.parametrize(
    "line",
    [
        "ruff check . && ruff format --check .",
        "uv run --no-sync mypy src 2>&1 | tail -5",
        "python -m black --check .",
        "python3 -m flake8 > /tmp/lint.txt",
        "source .venv/bin/activate && pylint calc | tee lint.log",
        "npx -y tsc --noEmit",
        "npx prettier --check .",
        "yarn eslint .",
        "npm run lint",
        "pnpm run format:check",
        "npm run -s typecheck",
        "timeout 60 make lint",
        "cargo clippy; cargo fmt --check",
        "go vet ./...",
        "node --check calc.js && python -m py_compile calc.py",
        "pre-commit run --all-files",
        "sed -i s/a/b/ calc.py",
        "git status --short; git diff",
    ],
)
def test_these_outdate_no_run(line):
    assert not counts(command=line, or_repair=True)


@pytest.mark.parametrize(
    "line", ["pytest -q", "npm test", "make lint test", "git add -A && git commit -m x", "sleep 5", "git stash pop"]
)
def test_these_keep_a_pass_and_may_end_a_failure(line):
    assert (counts(command=line), counts(command=line, or_repair=True)) == (False, True)


@pytest.mark.parametrize(
    "line",
    [
        "pip install ruff",
        "uv sync && ruff check",
        "make lint install",
        "make test-db",
        "npm run build",
        "npx tsc -b",
        "npm run test:setup",
        "docker compose run web pytest",
        "ruff check; ./serve",
        "pytest &",
        "echo x > ~/.config/app",
        "sed -i s/a/b/ node_modules/x/index.js",
        "source setup.sh",
        "mkdir data",
        "ruff check '",
    ],
)
def test_these_outdate_every_run(line):
    assert counts(command=line)


def test_tests_that_the_agent_saw_fail_repair_nothing():
    assert not counts(command="pytest", succeeded=False, or_repair=True)


@pytest.mark.parametrize(("path", "outdates"), [("calc.py", False), (".venv/lib/x.py", True), ("/etc/app", True)])
def test_an_edit_outdates_runs_only_if_no_snapshot_shows_it(path, outdates):
    assert counts(kind="write", paths=(path,)) == outdates
