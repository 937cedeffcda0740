"""A run in the workspace leaves the user's files as it found them, and keeps what others wrote meanwhile."""

import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from tests.execution.projects import CALC, PYTEST, QUICK, fingerprint, runner, sh
from tests.support.scene import Scene, environment, put, shell
from verifier.errors import CannotJudge
from verifier.execution import ignored_data
from verifier.execution.local import recover_workspace
from verifier.execution.notes import notes_of
from verifier.execution.originals import sole_run
from verifier.workspace import ignored, inventory
from verifier.workspace.restoring import carry_out, steps_to_undo

LINES = "".join(f"{number}\n" for number in range(1, 10))
LARGE = "cell\n" * 500_000


@pytest.fixture
def scene(tmp_path):
    committed = {".gitignore": ".env\n*.db*\n", ".gitattributes": "*.bat text\n", "out.txt": LINES, "clean": "1"}
    uncommitted = {"out.txt": LINES + "mine\n", "notes/a": "untracked", "large": LARGE, "run.bat": "a\r\nb\n"}
    made = Scene(tmp_path, committed, uncommitted=uncommitted | {".env": "KEY=only", "dev.db": b"\0rows", "a.log": "x"})
    shell(made.root, "chmod 600 .env notes/a; ln -s clean link; mkdir empty; echo staged > b; git add b; echo 2 > b")
    made.begin()
    return made


def state(scene):
    return fingerprint(scene.root), shell(scene.root, "git ls-files --stage")


def told(run):
    return " ".join(note.text for note in notes_of(run))


def undo(scene, text):
    """Do what the last `verifier restore undo-…` in the text does."""
    saved = scene.folder / "restores" / re.findall(r"verifier restore (undo-\w+)", text)[-1]
    carry_out(steps_to_undo(saved), scene.folder / "redo")


def with_person(scene, line, person):
    """A program during whose run in the workspace someone else runs `person`."""
    return sh(f"{line}; case $PWD in */verifier-copy-*) ;; *) {person} ;; esac")


@pytest.mark.parametrize(
    "line",
    [
        "echo new > out.txt; rm clean",
        "rm -r notes large a.log",
        "echo >> large; echo > run.bat",
        "chmod 777 clean .env; chmod 644 notes/a; ln -sf b link",
        "rm clean link; mkdir clean; echo > clean/a; echo > link",
        "echo > .env; rm dev.db",
        "echo row >> dev.db; echo > dev.db-wal",
        "mkdir made && echo > made/a && echo > empty/b",
        "mktemp tmpXXXXXXXX; echo > report-$(date +%s)-$$.txt",
        "date +%s >> out.txt; head -c 9 /dev/urandom >> dev.db; pwd > clean",
        "echo > .gitignore",
        "git add -A",
        "git reset -q --hard; git clean -fdxq -e empty",
        "rm out.txt; exit 3",
    ],
)
def test_what_the_program_writes_is_undone(scene, line):
    before = state(scene)
    run = runner(scene).run(sh(line))
    assert state(scene) == before
    assert "was undone" in told(run)
    assert not any(note.is_warning for note in notes_of(run))


def test_a_folder_with_no_repository_is_guarded_too(tmp_path):
    scene = Scene(tmp_path, {"a": "mine"}, git=False)
    runner(scene).run(sh("mv a b"))
    assert [file.name for file in scene.root.iterdir()] == ["a"]


def test_a_run_that_times_out_is_undone(scene):
    before = state(scene)
    with pytest.raises(CannotJudge, match=r"(?s)timed out.*changed \.env, out\.txt, which was undone"):
        runner(scene).run(replace(sh("rm .env; date +%N > out.txt; sleep 60"), timeout=3))
    assert state(scene) == before


def kill_a_run(scene):
    mark = scene.folder / "mark"
    line = f"rm .env; echo > out.txt; if mkdir {mark}; then sleep 60; fi"
    code = f"""
from pathlib import Path
from verifier.execution.local import LocalExecutor
from verifier.execution.model import Program
from verifier.workspace import Workspace
workspace = Workspace({str(scene.root)!r}, {scene.workspace.store!r})
end = workspace.snapshot()
LocalExecutor(workspace, end, end, {{}}, None, project=Path.cwd()).run(Program(("/bin/sh", "-c", {line!r}), 90))
"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=scene.root) as worker:
        while not mark.exists() and worker.poll() is None:
            time.sleep(0.05)
        assert recover_workspace(scene.workspace, environment(), scene.root) == []  # It is still running.
        os.kill(worker.pid, signal.SIGKILL)


def test_a_killed_run_is_left_once_someone_has_committed(scene):
    kill_a_run(scene)
    shell(scene.root, "git commit -qam kept")
    [note] = recover_workspace(scene.workspace, environment(), scene.root)
    assert ((scene.root / "out.txt").read_text(), note.is_warning) == ("\n", True)
    undo(scene, note.text)
    assert (scene.root / ".env").read_text() == "KEY=only"


def test_a_killed_run_is_undone_by_the_next_process(scene):
    before = state(scene)
    kill_a_run(scene)
    put(scene.root, {"later": "theirs"})
    [note] = recover_workspace(scene.workspace, environment(), scene.root)
    (scene.root / "later").unlink()
    assert (state(scene), note.is_warning) == (before, False)
    assert recover_workspace(scene.workspace, environment(), scene.root) == []


def test_a_second_run_keeps_out_of_the_workspace(scene):
    with sole_run(scene.workspace) as is_alone:
        assert is_alone
        assert "verifier-copy-" in runner(scene).run(sh("pwd")).output
    assert "verifier-copy-" not in runner(scene).run(sh("pwd")).output


def test_an_edit_that_is_saved_while_the_undo_is_planned_stays(scene):
    count = scene.folder / "count"
    third_run = f"echo >> {count}; [ $(wc -l < {count}) != 3 ] || echo theirs > {scene.folder}/edit"
    person = f"[ ! -f {scene.folder}/edit ] || cp {scene.folder}/edit {scene.folder}/*/clean"
    run = runner(scene).run(sh(f"echo new > clean; echo $$ >> out.txt; {third_run}; {person}"))
    assert ((scene.root / "clean").read_text(), notes_of(run)[0].is_warning) == ("theirs\n", True)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="only Linux shows open files")
def test_a_database_that_a_server_has_open_is_left(scene):
    with open(scene.root / "dev.db", "rb") as held:
        run = runner(scene).run(sh("head -c 9 /dev/urandom >> dev.db"))
        assert os.path.samestat(os.fstat(held.fileno()), (scene.root / "dev.db").stat())
    undo(scene, told(run))
    assert (scene.root / "dev.db").read_bytes() == b"\0rows"


def test_an_editors_ignored_settings_are_put_back(scene):
    put(scene.root, {".vscode/a.db": "mine"})
    runner(scene).run(sh("rm -r .vscode"))
    assert (scene.root / ".vscode/a.db").read_text() == "mine"


def test_what_someone_else_wrote_meanwhile_stays(scene):
    person = "echo theirs > clean; echo > new; rm notes/a; echo KEY=new > .env; git add new"
    run = runner(scene).run(with_person(scene, "echo > out.txt; echo > made; git add made; cat clean", person))
    assert shell(scene.root, "tail -1 out.txt; cat clean .env; git diff --cached --name-only") == (
        "mine\ntheirs\nKEY=new\nb\nnew"
    )
    assert [(scene.root / name).exists() for name in ("new", "made", "notes/a")] == [True, False, False]
    assert run.output == "1"


@pytest.mark.parametrize(
    ("line", "person", "expected"),
    [
        ("seq 9 > out.txt", "sed s/2/two/ out.txt > ../t; cat ../t > out.txt", LINES.replace("2", "two") + "mine\n"),
        ("seq 9 > out.txt", "echo theirs >> out.txt", LINES + "theirs\nmine\n"),
        ("echo $$ >> out.txt", "sed 2d out.txt > ../t; cat ../t > out.txt", LINES.replace("2\n", "") + "mine\n"),
    ],
)
def test_an_edit_to_the_same_file_is_merged(scene, line, person, expected):
    runner(scene).run(with_person(scene, line, person))
    assert (scene.root / "out.txt").read_text() == expected


def test_an_edit_that_cannot_be_merged_stays_and_the_original_is_saved(scene):
    run = runner(scene).run(with_person(scene, "echo new > out.txt", "echo theirs > out.txt"))
    assert ((scene.root / "out.txt").read_text(), notes_of(run)[0].is_warning) == ("theirs\n", True)
    undo(scene, told(run))
    assert (scene.root / "out.txt").read_text() == LINES + "mine\n"


def test_what_is_replaced_is_saved(scene):
    undo(scene, told(runner(scene).run(sh("echo new > out.txt"))))
    assert (scene.root / "out.txt").read_text() == "new\n"


def test_the_original_is_saved_if_the_program_stops_sooner_on_a_copy(scene):
    run = runner(scene).run(sh("case $PWD in */verifier-copy-*) exit 1 ;; esac; rm .env"))
    undo(scene, told(run))
    assert (scene.root / ".env").read_text() == "KEY=only"


@pytest.mark.parametrize("line", ["echo >> dev.db", "rm dev.db"])
def test_a_file_of_which_no_copy_was_kept_is_named(scene, monkeypatch, line):
    monkeypatch.setattr(ignored, "MAX_FILE_BYTES", 1)
    monkeypatch.setattr(ignored_data, "MAX_BYTES", 1)
    run = runner(scene).run(sh(line))
    assert "dev.db changed during the run, and cannot be put back" in told(run)
    assert all(note.is_warning for note in notes_of(run))


def test_a_database_that_the_settings_name_by_its_absolute_path_is_put_back(scene):
    put(scene.root, {".env": f"DB='{scene.root}/dev.db'"})
    before = state(scene)
    runner(scene).run(sh('. ./.env; echo row >> "$DB"'))
    assert state(scene) == before


def test_a_known_writer_runs_once_and_on_a_copy_until_it_stops_writing(scene):
    runs = scene.folder / "runs"
    program = sh(f"pwd >> {runs}; sh suite.sh")

    def places(suite):
        put(scene.root, {"suite.sh": suite, runs: ""})
        runner(scene).run(program)
        return ["workspace" if line == str(scene.root) else "copy" for line in runs.read_text().splitlines()]

    assert places("echo > out.txt") == ["workspace", "copy"]
    assert places("echo > out.txt") == ["copy"]
    assert places("echo > out.txt; false") == ["copy", "workspace"]
    assert (scene.root / "out.txt").read_text() == LINES + "mine\n"
    assert places("true") == ["copy"]
    assert places("true") == ["workspace"]


WRITES = "def test_writes():\n    open('out.txt', 'w').close()\n"
CHECK = {"type": "tests", "run": PYTEST, "allow_failing_before": True, **QUICK}


def test_an_old_failure_is_confirmed_in_the_workspace_only_once(tmp_path):
    scene = Scene(tmp_path, CALC | {"test_writes.py": WRITES}, uncommitted={"out.txt": "mine"})
    scene.write("calc.py", CALC["calc.py"] + "# a comment\n")
    first, second = scene.check(CHECK), scene.check(CHECK)
    assert (first.status, second.status, (scene.root / "out.txt").read_text()) == ("passed", "passed", "mine")
    assert ("was undone" in first.message, "was undone" in second.message) == (True, False)


@pytest.mark.parametrize("on_copy", ["pytest.fail('no such file')", "pytest.skip()"])
def test_a_test_that_works_only_in_the_workspace_hides_no_regression(tmp_path, on_copy):
    scene = Scene(tmp_path, {"calc.py": "value = 1\n", "test_writes.py": WRITES}, uncommitted={"out.txt": "mine"})
    assert scene.check(CHECK).status == "passed"
    test = f"import calc, pytest\ndef test_it():\n    if '-copy-' in __file__: {on_copy}\n    assert calc.value\n"
    scene.write("test_it.py", test)
    scene.begin()
    assert scene.check(CHECK).status == "passed"
    scene.write("calc.py", "value = 0\n")
    assert scene.check(CHECK).status in ("failed", "error")
    assert (scene.root / "out.txt").read_text() == "mine"


@pytest.mark.parametrize("line", ["rm -r data big.db", "echo > data/in/7; echo > big.db", "rm -r notes"])
def test_data_past_a_snapshots_limits_is_put_back(scene, monkeypatch, line):
    monkeypatch.setattr(ignored, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(inventory, "MAX_NAMES", 8)
    put(scene.root, {f"data/in/{number}": "only" for number in range(10)} | {"big.db": LINES * 9})
    shell(scene.root, "echo data >> .gitignore; chmod 700 notes")
    before = state(scene)
    run = runner(scene).run(sh(line))
    assert state(scene) == before
    assert not any(note.is_warning for note in notes_of(run))
