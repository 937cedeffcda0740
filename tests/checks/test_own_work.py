import pytest

from tests.support.scene import Scene

CHECK = {"type": "command", "run": ["grep", "-q", "good", "a.txt"]}


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path, {"a.txt": "good\n"})
    use = scene.begin_call("Bash", command="make")
    scene.person("echo bad > a.txt")
    scene.end_call(use)
    return scene


def test_a_doubtful_change_that_breaks_a_check_is_neither_excused_nor_blamed(scene):
    result = scene.check(CHECK)
    assert (result.status, "a.txt, whose author is not known" in result.message) == ("error", True)
    assert scene.check(CHECK | {"severity": "warn"}).status == "warned"


def test_a_claimed_file_is_tested_whoever_wrote_it_last(scene):
    assert scene.check(CHECK, files=["a.txt"]).status == "failed"
    scene.agent("sibling").write("a.txt", "worse\n")
    assert [scene.check(CHECK, files=files).status for files in ([], ["a.txt"])] == ["warned", "failed"]


@pytest.mark.parametrize(("mine", "status"), [("good too", "warned"), ("bad", "failed")])
def test_the_agent_is_judged_on_its_own_version_of_a_file(tmp_path, mine, status):
    scene = Scene(tmp_path, {"a.txt": "good\n"})
    scene.edit("a.txt", "good", mine)
    scene.person("echo theirs > a.txt")
    result = scene.check(CHECK, files=["a.txt"])
    assert (result.status, "someone else changed a.txt" in result.message) == (status, True)
    assert (scene.root / "a.txt").read_text() == "theirs\n"


def test_a_version_that_cannot_be_rebuilt_is_neither_excused_nor_blamed(tmp_path):
    scene = Scene(tmp_path, {"a.txt": "good\n"})
    scene.sh("date >> a.txt")
    scene.person("echo theirs > a.txt")
    assert scene.check(CHECK, files=["a.txt"]).status == "error"


def test_what_the_agents_generator_breaks_is_its_failure(tmp_path):
    scene = Scene(tmp_path, {"a.txt": "good\n", "Makefile": "build:\n\techo bad > a.txt\n"})
    scene.sh("make build")
    result = scene.check(CHECK)
    assert (result.status, "someone" in result.message) == ("failed", False)


@pytest.mark.parametrize("line", ["python gen.py", "make rates"])
def test_what_a_generator_breaks_under_a_computed_name_is_the_agents_failure(tmp_path, line):
    files = {"gen.py": "open('a.t' + 'xt', 'w').write('bad')\n", "Makefile": "rates:\n\tpython gen.py\n"}
    scene = Scene(tmp_path, files | {"a.txt": "good\n"})
    scene.sh(line)
    assert scene.check(CHECK).status == "failed"
