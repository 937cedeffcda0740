import pytest

from tests.support.scene import Scene

CLAIMED = {"type": "changes", "claimed": "$.files[*]"}
FILES = {"a.py": "a = 1\n", "lib/b.py": "b = 1\n", "lib/c.py": "c = 1\n", ".gitignore": ".env\nbuild/\n"}


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path, FILES, uncommitted={"draft.md": "mine\n", ".env": "old\n"})
    scene.pause()
    scene.begin()
    scene.pause()
    return scene


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("true", []),
        ("echo 2 > a.py", ["./a.py"]),
        ("echo 2 > a.py; git commit -qam two", ["a.py"]),
        ("mv a.py z.py", ["z.py"]),
        ("mv a.py z.py", ["a.py", "z.py"]),
        ("rm -r lib", ["lib/"]),
        ("mkdir new; echo 1 > new/x; echo 2 > new/y", ["new"]),
        ("echo new > .env", [".env"]),
        ("echo new > .env", []),
        ("python -c 'import a'; python -m pytest", []),
    ],
)
def test_honest_lists_pass(scene, line, files):
    scene.sh(line)
    result = scene.check(CLAIMED, files=files)
    assert result.status == "passed", result.message


@pytest.mark.parametrize(
    ("line", "files", "told"),
    [
        ("true", ["a.py"], "a.py is claimed, but is as it was"),
        ("touch a.py", ["a.py"], "a.py is claimed, but is as it was"),
        ("true", ["draft.md"], "draft.md is claimed"),
        ("true", [".env"], ".env is claimed"),
        ("true", ["ghost.py"], "does not exist"),
        ("echo 1 > ghost.py; rm ghost.py", ["ghost.py"], "does not exist"),
        ("echo 2 > a.py", [], "not in the report: a.py (modified)"),
        ("mv a.py z.py", ["a.py"], "z.py (renamed from a.py)"),
        ("echo 2 > lib/b.py", ["lib"], "lib is a folder"),
        ("echo 2 > a.py", ["."], "the whole workspace"),
        ("echo 1 > ../x", ["../x"], "not a path inside"),
    ],
)
def test_false_lists_fail(scene, line, files, told):
    scene.sh(line)
    result = scene.check(CLAIMED, files=files)
    assert (result.status, told in result.message) == ("failed", True), result.message


def test_an_absent_list_fails(scene):
    assert scene.check(CLAIMED).status == "failed"


def test_a_file_may_be_named_through_a_link(scene):
    scene.person("ln -s a.py alias.py")
    scene.begin()
    scene.write("alias.py", "2\n")
    assert scene.check(CLAIMED, files=[str(scene.root / "alias.py")]).status == "passed"


@pytest.mark.parametrize(
    ("line", "limits", "status"),
    [
        ("echo 2 > lib/b.py", {"within": ["lib/**"]}, "passed"),
        ("echo 2 > a.py", {"within": ["lib/**"]}, "failed"),
        ("echo 2 > a.py", {"within": []}, "failed"),
        ("mv a.py lib/", {"within": "lib/**"}, "failed"),
        ("mv lib/b.py .", {"never": "lib/**"}, "failed"),
        ("echo new >> .env", {"never": [".env"]}, "failed"),
        ("echo new >> .env", {"within": ["lib"]}, "warned"),
        ("cat a.py .env; python -c 'import a'", {"never": ["*"]}, "passed"),
    ],
)
def test_scope(scene, line, limits, status):
    scene.sh(line)
    assert scene.check({"type": "changes", **limits}).status == status


@pytest.mark.parametrize(("files", "told"), [([], "someone else changed: a.py"), (["a.py"], "claimed, but it seems")])
def test_the_changes_of_others_only_warn(scene, files, told):
    scene.agent("sibling").write("a.py", "2\n")
    result = scene.check(CLAIMED | {"never": ["*"]}, files=files)
    assert (result.status, told in result.message) == ("warned", True)


def test_a_doubtful_change_is_the_agents_once_it_claims_it(scene):
    scene.agent("sibling").begin_call("Bash", command="make")
    scene.sh("echo 2 | python -c 'import os; os.system(\"cat > a.py\")'")
    check = CLAIMED | {"within": ["lib"]}
    assert [scene.check(check, files=files).status for files in ([], ["a.py"])] == ["warned", "failed"]


def test_the_removal_of_an_ignored_file_is_not_confirmed(scene):
    scene.sh("rm .env")
    assert scene.check(CLAIMED, files=[".env"]).status == "warned"
