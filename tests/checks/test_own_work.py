import pytest

from tests.support.scene import Scene

CHECK = {"type": "command", "run": ["grep", "-q", "good", "a.txt"]}


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path, {"a.txt": "good\n"})
    scene.call("Bash", command="make")
    scene.person("echo bad > a.txt")
    return scene


def test_a_doubtful_change_that_breaks_a_check_is_neither_excused_nor_blamed(scene):
    result = scene.check(CHECK)
    assert (result.status, "a.txt, which this agent or someone else" in result.message) == ("error", True)
    assert scene.check(CHECK | {"severity": "warn"}).status == "warned"


def test_a_claimed_file_is_tested_whoever_wrote_it_last(scene):
    assert scene.check(CHECK, files=["a.txt"]).status == "failed"
    scene.agent("sibling").write("a.txt", "worse\n")
    assert [scene.check(CHECK, files=files).status for files in ([], ["a.txt"])] == ["warned", "failed"]
