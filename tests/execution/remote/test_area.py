import os

import pytest

from tests.support.scene import put, shell
from verifier.execution.remote.area import Area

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
    area = Area(tmp_path / "area")
    area.reset(source)
    shell(area.workspace, line)
    area.reset(source)
    assert shell(area.folder, LISTING) == shell(source, LISTING)
    assert os.readlink(area.workspace / "link") == "deps/a"


def test_what_was_not_touched_is_not_copied_again(tmp_path, source):
    area = Area(tmp_path / "area")
    area.reset(source)
    put(source, {"home/c": "would show a second copy"})
    put(area.workspace, {"deps/a": "spoilt"})
    area.reset(source)
    assert [(area.folder / name).read_text() for name in ("workspace/deps/a", "home/c")] == ["a", "c"]


def test_a_link_out_of_the_area_is_removed_and_not_followed(tmp_path, source):
    area = Area(tmp_path / "area")
    area.reset(None)
    (area.workspace / "out").symlink_to(source)
    area.reset(None)
    assert area.names() == {"workspace", "home"}
    assert (source / "home/c").exists()
