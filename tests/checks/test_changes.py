from dataclasses import replace

import pytest

from tests.support.scene import Agent, Scene, put
from verifier.model.task import Task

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


@pytest.mark.parametrize(("files", "told"), [([], "someone else changed a.py"), (["a.py"], "claimed, but it seems")])
def test_the_changes_of_others_only_warn(scene, files, told):
    scene.person("echo 2 > a.py")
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


@pytest.mark.parametrize("line", ["echo 2 > lib/b.py", "rm lib/b.py", "sh -c 'ls lib/b* | xargs rm'", "echo 3 >> a.py"])
def test_a_siblings_change_is_no_warning(scene, line):
    scene.write("a.py", "2\n")
    scene.pause()
    scene.agent("sibling").sh(line)
    assert scene.check(CLAIMED, files=["a.py"]).status == "passed"


def test_a_change_by_another_session_warns(scene):
    Agent(scene.root, scene.main.transcript.with_name("another.jsonl")).write("a.py", "2\n")
    assert scene.check(CLAIMED, files=[]).message == "someone else changed a.py"


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize(("line", "path"), [("make generate", "a.py"), ("cargo test", "Cargo.lock")])
def test_the_output_of_the_agents_program_need_not_be_listed(scene, line, path, listed):
    use = scene.begin_call("Bash", command=line)
    (scene.root / path).write_text("made\n")
    scene.end_call(use)
    result = scene.check(CLAIMED, files=[path] if listed else [])
    assert (result.status, path in result.message, "someone" in result.message) == ("passed", True, False)


@pytest.mark.parametrize(("path", "status"), [("Cargo.lock", "passed"), ("dist/app.js", "failed"), ("a.py", "warned")])
def test_what_a_build_writes_outside_the_scope(scene, path, status):
    use = scene.begin_call("Bash", command="cargo build")
    put(scene.root, {path: "made\n"})
    scene.end_call(use)
    assert scene.check({"type": "changes", "within": ["lib"]}).status == status


@pytest.mark.parametrize(("saved", "status"), [("a = 2", "passed"), ("a=3", "warned")])
def test_a_later_edit_to_the_agents_file_warns_unless_it_only_reformats(scene, saved, status):
    scene.edit("a.py", "a = 1", "a=2")
    scene.person(f"echo '{saved}' > a.py")
    assert scene.check(CLAIMED, files=["a.py"]).status == status


@pytest.mark.parametrize(
    ("limits", "told"),
    [
        ({}, "it is not known who changed: a.py"),
        ({"within": ["lib"]}, "may have changed files outside lib: a.py"),
        ({"never": ["a.py"]}, "may have changed what must never be changed: a.py"),
    ],
)
def test_an_unclear_change_is_one_warning(scene, limits, told):
    scene.sh("python -c 'import os; os.system(\"echo 2 > a.py\")'")
    result = scene.check(CLAIMED | limits, files=[])
    assert (result.status, result.message) == ("warned", told)


@pytest.mark.parametrize(
    ("line", "path", "within", "is_allowed"),
    [
        ("uv run pytest", "uv.lock", ["lib"], True),
        ("npm install --silent", "package-lock.json", ["lib"], True),
        ("cargo test", "Cargo.lock", [], True),
        ("uv run pytest", "uv.lock", [], False),
        ("cargo test", "Cargo.lock", ["*", "!Cargo.lock"], False),
        ("ls | grep lock | xargs sed -i s/1/2/", "uv.lock", ["lib"], False),
        ("uv add rich", "uv.lock", ["lib"], False),
        ("npm install left-pad", "package-lock.json", ["lib"], False),
    ],
)
def test_only_a_lock_file_that_a_build_wrote_unasked_escapes_within(tmp_path, line, path, within, is_allowed):
    scene = Scene(tmp_path, FILES | {"uv.lock": "1\n"})
    scene.pause()
    use = scene.begin_call("Bash", command=line)
    put(scene.root, {path: "2\n"})
    scene.end_call(use)
    work = replace(scene.work(), task=Task(within=within))
    verdict = scene.judge({"checks": [{"type": "changes", "within": within}]}, work)
    statuses = {check.type: check.status for check in verdict.checks}
    expected = "passed" if is_allowed else "failed"
    assert (statuses["changes"], statuses["task"]) == (expected, expected)
