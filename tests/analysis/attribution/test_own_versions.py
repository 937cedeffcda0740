import pytest

from tests.support.scene import Scene

SAVE = "echo theirs >> a.py"


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, {"a.py": "x = a + b\ny = a + b\n", "fix.py": "open('a.py', 'a').write('z')\n"})


@pytest.mark.parametrize(
    "line",
    [
        "sed -i 's/a + b/a * b/' a.py",
        "sed -i 's/ /\\/ /g' a.py; python -V",
        "echo 'z = 1' >> a.py",
        "mkdir -p $(dirname a.py) && printf %s 'z = 1\n' > a.py",
        "cat > b.py <<'E'\nb\nE\ncat > a.py <<'E'\nz = '$1'\nE",
    ],
)
def test_a_plain_shell_edit_is_rebuilt(scene, line):
    scene.sh(line)
    left = (scene.root / "a.py").read_bytes()
    scene.person(SAVE)
    assert scene.context().changes.edited_later == {"a.py": left}


@pytest.mark.parametrize(
    "line",
    [
        "sed -i 's/a.*/0/' a.py",
        "sed -i '1d' a.py",
        "date >> a.py",
        "true || echo 1 > a.py",
        "grep -q nothing fix.py && echo 1 > a.py; true",
        "echo 1 > a.py; python fix.py",
    ],
)
def test_an_edit_whose_result_is_not_known_is_not_guessed(scene, line):
    scene.sh(line)
    scene.person(SAVE)
    assert scene.context().changes.edited_later == {"a.py": None}


def test_tool_edits_are_rebuilt_byte_for_byte(tmp_path):
    scene = Scene(tmp_path, {"a.py": b"\xef\xbb\xbfx = 1\r\ny = 1\r\n"})
    scene.edit("a.py", "x = 1", "x = 2")
    scene.sh("python -V")
    scene.edit("a.py", "y = 1", "y = 3")
    scene.person(SAVE)
    assert scene.context().changes.edited_later == {"a.py": b"\xef\xbb\xbfx = 2\r\ny = 3\r\n"}


def test_a_save_that_changes_nothing_is_no_edit(scene):
    scene.edit("a.py", "x =", "z =")
    scene.person("touch a.py")
    assert scene.context().changes.edited_later == {}


@pytest.mark.parametrize("line", ["make watch &", "(sleep 1; echo 1 >> a.py) &"])
def test_a_process_of_the_agents_may_have_made_the_later_edit(scene, line):
    scene.edit("a.py", "x =", "z =")
    scene.call("Bash", command=line)
    scene.person(SAVE)
    assert scene.context().changes.edited_later == {}


@pytest.mark.parametrize(("who", "later"), [("person", {"a.py": None}), ("sibling", {})])
def test_a_new_time_does_not_undo_what_the_agents_script_edited(scene, who, later):
    scene.edit("a.py", "x =", "z =")
    scene.sh("python -c \"import os; os.system('sed -i s/b/c/ a*')\"")
    scene.pause()
    {"person": scene.person, "sibling": scene.agent("sibling").sh}[who]("git stash -q; git stash pop -q")
    assert scene.context().changes.edited_later == later
