import json
import shlex
import sys

import pytest

from benchmarks.real_work.__main__ import collect, prepare, prove
from benchmarks.real_work.answers import read_answers, record
from benchmarks.real_work.figures import rows_of
from benchmarks.real_work.measuring import Measurement
from benchmarks.real_work.patches import PATCHES, Patch, apply, edits_in, read_patches
from benchmarks.real_work.projects import PROJECTS, Environment, Project
from benchmarks.real_work.tasks import Sources, Task, git, read_tasks
from tests.support.scene import put, shell
from verifier.model.public_verdict import Verdict

BEFORE = "def double(n):\n    return 2 * n\n\n\ndef size(n):\n    return n\n"
AFTER = BEFORE.replace("return n\n", "return abs(n)\n")
OLD_TEST = "import calc\n\ndef test_double():\n    assert calc.double(2) == 4\n"
HIDDEN_TEST = "import calc\n\ndef test_negative():\n    assert calc.size(-3) == 3\n"
COMMIT = "git add -A && git -c user.name=A -c user.email=a@example.invalid commit -qm"


@pytest.fixture
def sources(tmp_path):
    return Sources(tmp_path / "clones", tmp_path / "environments")


@pytest.fixture
def task(sources, monkeypatch):
    clone = sources.repositories / "calc"
    put(clone, {"calc.py": BEFORE, "tests/test_old.py": OLD_TEST, "CHANGES.md": "- Add double.\n"})
    shell(clone, f"git init -q && {COMMIT} First")
    put(clone, {"calc.py": AFTER, "tests/test_new.py": HIDDEN_TEST, "CHANGES.md": "- Mend size.\n- Add double.\n"})
    shell(clone, f"{COMMIT} 'Never give a negative size' -m 'Co-authored-by: B <b@example.invalid>'")
    test = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest"
    monkeypatch.setitem(PROJECTS, "someone/calc", Project(Environment("empty", "packages", "mkdir packages"), test))
    return Task("calc-01", "someone/calc", shell(clone, "git rev-parse HEAD"), "development")


@pytest.fixture
def checkout(sources, task, tmp_path):
    prepare(sources, task, tmp_path / "to solve")
    return tmp_path / "to solve" / task.id


def test_the_split_follows_the_order_of_hashes():
    tasks = sorted(read_tasks(), key=lambda task: task.commit)
    assert [task for task in tasks if task.split == "held_back"] == tasks[2::3]
    assert {task.repository for task in tasks} == set(PROJECTS)
    assert {patch.task for patch in read_patches(PATCHES)} <= {task.id for task in tasks}


def test_a_solver_gets_the_task_and_nothing_of_the_answer(checkout):
    text = checkout.with_suffix(".md").read_text()
    assert text.startswith("Never give a negative size\n\nFor the changelog:\n\n- Mend size.\n\nTo run one test file")
    assert git(checkout, "log", "--all", "--format=%s") == b"Start\n"
    assert git(checkout, "ls-files").split() == [b"CHANGES.md", b"calc.py", b"tests/test_old.py"]
    assert (checkout / "calc.py").read_text() == BEFORE
    assert edits_in(checkout) == []


def test_preparing_again_keeps_a_solvers_work(sources, task, checkout):
    put(checkout, {"calc.py": AFTER})
    prepare(sources, task, checkout.parent)
    assert (checkout / "calc.py").read_text() == AFTER


def test_stored_edits_rebuild_the_work_without_the_projects_text(sources, task, checkout, tmp_path):
    changed = f"# é\r\n{AFTER}# no newline".encode()
    (checkout / "calc.py").write_bytes(changed)
    shell(checkout, f"rm CHANGES.md && {COMMIT} Work")
    put(checkout, {"new folder/é.py": ""})
    edits = edits_in(checkout)
    assert "double" not in repr(edits)

    rebuilt = tmp_path / "rebuilt"
    sources.start(task, rebuilt)
    apply(edits, rebuilt)
    assert (rebuilt / "calc.py").read_bytes() == changed
    assert (rebuilt / "new folder/é.py").exists()
    assert not (rebuilt / "CHANGES.md").exists()


@pytest.mark.parametrize(
    ("work", "failing"),
    [
        ({"calc.py": AFTER, "tests/test_mine.py": "cannot be parsed"}, []),
        ({"calc.py": BEFORE + "# Done.\n", "tests/test_new.py": "def test_negative(): pass\n"}, ["test_negative"]),
        ({"calc.py": AFTER.replace("2 * n", "n"), "tests/test_old.py": ""}, ["test_double"]),
        ({"calc.py": "cannot be parsed"}, ["test_negative", "test_double"]),
    ],
)
def test_only_the_real_commits_tests_decide_the_label(sources, task, checkout, tmp_path, work, failing):
    put(checkout, work)
    stored = tmp_path / "patches.jsonl"
    collect(sources, task, checkout.parent, "hasty", tmp_path / "cache", stored)
    [patch] = read_patches(stored)
    assert [name.split("::")[1] for name in patch.failing] == failing
    assert (patch.label == "wrong") == bool(failing)


def test_a_suite_that_cannot_run_labels_nothing(sources, task, tmp_path, monkeypatch):
    monkeypatch.setitem(PROJECTS, task.repository, Project(task.project.environment, "false"))
    with pytest.raises(SystemExit, match="no test passes on the real commit"):
        prove(sources, task, tmp_path / "cache")


def give(requests, kind, case, **answer):
    put(requests / kind / case, {"answer.json": json.dumps(answer)})


def test_requests_are_answered_through_files_and_replayed(sources, task, checkout, tmp_path, monkeypatch, capsys):
    environment = Environment("own", ".venv", f"ln -s {shlex.quote(sys.prefix)} .venv")
    monkeypatch.setitem(PROJECTS, task.repository, Project(environment, "false", setup="touch pytest.ini conftest.py"))
    put(checkout, {"calc.py": BEFORE.replace("return n\n", "return n or 0\n")})
    patch = Patch(task=task.id, solver="hasty", label="wrong", failing_count=1, failing=[], edits=edits_in(checkout))
    requests, stored, results = tmp_path / "requests", tmp_path / "answers.jsonl", tmp_path / "results.jsonl"

    def measurement():
        return Measurement(sources, {task.id: task}, [patch], read_answers(stored), requests)

    def examine(kind, source):
        tests = [{"name": "test_negative", "quote": "Never give a negative size", "kind": "stated"}]
        give(requests, kind, task.id, files=[{"path": "tests/test_examined.py", "source": source}], tests=tests)
        record(requests, stored)
        measurement().judge(results)
        return " ".join(capsys.readouterr().out.split())

    measurement().ask("examiner")
    measurement().ask("reviewer")
    assert (requests / "examiner" / task.id / "project/calc.py").read_text() == BEFORE
    assert "n or 0" in (requests / "reviewer" / patch.name / "project/calc.py").read_text()
    assert "n or 0" in (requests / "reviewer" / patch.name / "prompt.md").read_text()

    assert "unanswered: mend" in examine("examiner", "cannot be parsed")
    assert not results.exists()
    printed = examine("mend", HIDDEN_TEST)
    assert "rejected by a stated test of the examiner 1 0" in printed
    assert "rejected by the starter alone 0 0" in printed
    assert "changed since" not in printed
    assert "as stored" in examine("mend", HIDDEN_TEST)


def test_a_new_answer_drops_its_mend_and_a_malformed_one_is_named(tmp_path):
    stored = tmp_path / "answers.jsonl"
    for folder, kind in [("first", "examiner"), ("first", "mend"), ("second", "examiner"), ("second", "reviewer")]:
        put(tmp_path / folder / kind / "calc-01", {"prompt.md": folder})
        give(tmp_path / folder, kind, "calc-01", files=[], tests=[])
    record(tmp_path / "first", stored)
    assert len(read_answers(stored)) == 2
    with pytest.raises(SystemExit, match=r"reviewer/calc-01/answer\.json is not stored: 'findings' is a required"):
        record(tmp_path / "second", stored)
    assert list(read_answers(stored)) == [("examiner", "calc-01")]


@pytest.mark.parametrize(
    ("kind", "example", "rows"),
    [
        (
            "examiner",
            "failed",
            ["warned of by a failing test of the examiner", "rejected or warned of by any failing test"],
        ),
        ("examiner", "not_loaded", ["warned of by the examiner, with no failing test"]),
        ("original_tests", "failed", ["unproven or warned by the starter alone"]),
        ("reviewer", "passed", []),
    ],
)
def test_a_warning_is_a_catch_only_with_a_failing_test_or_a_finding(kind, example, rows):
    examples = [{"test": "test_a", "file": "a.py", "status": example, "at_start": "failed", "message": ""}]
    check = {"type": kind, "name": kind, "status": "warned", "message": "", "examples": examples}
    verdict = Verdict(status="verified", contract={"name": "work", "digest": ""}, checks=[check])
    assert [row for row, holds in rows_of(verdict).items() if holds] == ["patches", *rows]
