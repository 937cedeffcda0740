import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from verifier.errors import CannotJudge
from verifier.execution.execute import execute
from verifier.execution.model import Program
from verifier.execution.output import MAX_LOG_BYTES, MAX_TAIL_CHARACTERS

LEAVE_A_CHILD = "sleep 600 & echo $! > pid.new; mv pid.new pid"
PASSING = '<testsuite><testcase classname="c" name="n"/></testsuite>'


def sh(folder, line, *arguments, timeout=60, log=None, **keys):
    return execute(Program(("sh", "-c", line, *arguments), timeout, **keys), folder, os.environ, log)


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def child_ends(folder):
    ask = ["ps", "-o", "stat=", "-p", (folder / "pid").read_text().strip()]
    return eventually(lambda: subprocess.run(ask, capture_output=True).stdout.strip()[:1] in (b"", b"Z"))


def test_a_program_gets_its_input_folder_and_variables(tmp_path):
    (tmp_path / "sub").mkdir()
    run = sh(tmp_path, 'cat; basename "$PWD"; echo $X >&2; exit 3', stdin="é\n", cwd="sub", env={"X": "y"})
    assert (run.exit_status, run.output, run.cases) == (3, "é\nsub\ny\n", None)


def test_a_timeout_kills_the_whole_group(tmp_path):
    with pytest.raises(CannotJudge, match="timed out after 1 s"):
        sh(tmp_path, f"{LEAVE_A_CHILD}; wait", timeout=1)
    assert child_ends(tmp_path)


def test_a_child_that_holds_the_output_is_killed_and_not_waited_for(tmp_path):
    assert sh(tmp_path, LEAVE_A_CHILD).exit_status == 0
    assert child_ends(tmp_path)


def test_nothing_outlives_a_killed_worker(tmp_path):
    code = f"from {__name__} import sh; sh({str(tmp_path)!r}, {LEAVE_A_CHILD + '; wait'!r})"
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=environment) as worker:
        started = eventually((tmp_path / "pid").exists)
        worker.send_signal(signal.SIGKILL)
    assert started
    assert child_ends(tmp_path)


def test_output_is_bounded_and_plain(tmp_path):
    run = sh(tmp_path, r"yes | head -c 3000000; printf '\033[31mend\377'", log=tmp_path / "logs/run.log")
    assert run.output.endswith("y\nend\ufffd")
    assert len(run.output) == MAX_TAIL_CHARACTERS
    assert Path(run.log).stat().st_size < MAX_LOG_BYTES + 100


def test_a_program_that_cannot_start_is_an_error(tmp_path):
    with pytest.raises(CannotJudge, match="cannot start no-such-program"):
        execute(Program(("no-such-program",), 60), tmp_path, os.environ)


def test_a_folder_that_leads_outside_is_an_error(tmp_path):
    (tmp_path / "out").symlink_to(tmp_path.parent)
    with pytest.raises(CannotJudge, match="outside the workspace"):
        sh(tmp_path, "true", cwd="out")


def test_a_glob_takes_only_the_files_of_this_run(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/old.xml").write_text(PASSING)
    keys = {"runs_tests": True, "junit": "out/*.xml"}
    assert sh(tmp_path, "true", **keys).cases == ()
    assert [case.id for case in sh(tmp_path, "cp out/old.xml out/new.xml", **keys).cases] == ["c::n"]


def test_the_placeholder_may_be_taken_for_a_folder(tmp_path):
    line = f"mkdir $0; echo '{PASSING}' | tee $0/a.xml $0/b.xml"
    assert len(sh(tmp_path, line, "{junit}", runs_tests=True).cases) == 2


def test_stale_bytecode_is_not_run(tmp_path):
    source = tmp_path / "value.py"
    source.write_text("print('old')")
    subprocess.run([sys.executable, "-m", "compileall", "-q", tmp_path], check=True)
    written = source.stat().st_mtime_ns
    source.write_text("print('new')")
    os.utime(source, ns=(written, written))
    assert execute(Program((sys.executable, "-c", "import value"), 60), tmp_path, os.environ).output == "new\n"
