import os

import pytest

from tests.support.scene import put, shell
from verifier.execution.remote.workdir import WorkDir

LISTING = "find . -type f -exec cksum {} + | sort; ls -lR | cut -c1-10; find . | sort"


@pytest.fixture
def source(tmp_path):
    put(tmp_path / "made", {"workspace/deps/a": "a", "workspace/deps/deep/b": "b", "home/c": "c"})
    (tmp_path / "made/workspace/link").symlink_to("deps/a")
    return tmp_path / "made"


@pytest.mark.parametrize(
    "line",
    [
        "sleep 0.02; cp -p deps/a ../time; printf z > deps/a; touch -r ../time deps/a",
        "rm -r deps/deep",
        "rm deps/a; mkdir -p deps/a/b",
        "mv deps elsewhere; ln -s elsewhere deps",
        "ln -sf deps/deep/b link",
        "chmod +x deps/a; chmod 500 deps/deep",
        "mkdir -p locked/in; chmod 0 locked/in locked; mkfifo pipe",
        "cd ../..; rm -r area",
    ],
)
def test_a_reset_undoes_whatever_a_job_did(tmp_path, source, line):
    workdir = WorkDir(tmp_path / "area")
    workdir.reset(source)
    shell(workdir.workspace, line)
    workdir.reset(source)
    assert shell(workdir.folder, LISTING) == shell(source, LISTING)
    assert os.readlink(workdir.workspace / "link") == "deps/a"


def test_what_was_not_touched_is_not_copied_again(tmp_path, source):
    workdir = WorkDir(tmp_path / "area")
    workdir.reset(source)
    put(source, {"home/c": "would show a second copy"})
    put(workdir.workspace, {"deps/a": "spoilt"})
    workdir.reset(source)
    assert [(workdir.folder / name).read_text() for name in ("workspace/deps/a", "home/c")] == ["a", "c"]


def test_a_link_out_of_the_workdir_is_removed_and_not_followed(tmp_path, source):
    workdir = WorkDir(tmp_path / "area")
    workdir.reset(None)
    (workdir.workspace / "out").symlink_to(source)
    workdir.reset(None)
    assert workdir.names() == {"workspace", "home"}
    assert (source / "home/c").exists()
