import pytest

from tests.support.scene import Agent, Scene

TEST = "def test_a():\n    assert f() == 1\n"
NO_STUBS = {"type": "no_stubs", "paths": "$.files[*]"}


@pytest.mark.parametrize("start", ["", "./", "{root}/"])
@pytest.mark.parametrize("folder", ["app/[id]", "!a", "#a", " a b ", "a\\*"])
def test_a_path_from_the_report_is_no_glob(tmp_path, folder, start):
    path = f"{folder}/test_page.py"
    scene = Scene(tmp_path, {path: TEST})
    scene.write(path, "# TODO: test\n")
    files = [start.format(root=scene.root) + path]
    for kind in ("no_stubs", "tests_intact"):
        assert scene.check({"type": kind, "paths": "$.files[*]"}, files=files).status == "failed"


def test_a_path_covers_only_itself_or_its_folder(tmp_path):
    scene = Scene(tmp_path, {"a.py": ""})
    scene.write("lib/a.py", "# TODO: all\n")
    statuses = {path: scene.check(NO_STUBS, files=[path]).status for path in ("a.py", "lib/", ".", "*.py", "../x")}
    assert statuses == {"a.py": "passed", "lib/": "failed", ".": "failed", "*.py": "warned", "../x": "failed"}
    assert scene.check(NO_STUBS | {"paths": ["$.files[*]", "!lib/*.py"]}, files=["lib"]).status == "passed"


def test_a_declared_file_excuses_no_other(tmp_path):
    scene = Scene(tmp_path, {"app/[id]/test_a.py": TEST, "app/test_b.py": TEST.replace("_a", "_b")})
    check, gone = {"type": "tests_intact", "removed": "$.gone[*]"}, ["app/[id]/test_a.py"]
    scene.sh("rm 'app/[id]/test_a.py'")
    assert scene.check(check, gone=gone).status == "warned"
    scene.sh("rm app/test_b.py")
    assert scene.check(check, gone=gone).status == "failed"


def test_a_declared_test_may_be_named_from_the_folder_that_the_agent_started_in(tmp_path):
    scene = Scene(tmp_path, {"pkg/tests/test_a.py": "", "tests/test_a.py": ""})
    Agent(scene.root / "pkg", scene.transcript).write("tests/test_a.py", "# changed\n")
    context = scene.context({"changed": ["tests/test_a.py::test_one", "test_two"]})
    assert context.declared("$.changed[*]") == ["pkg/tests/test_a.py::test_one", "test_two"]
