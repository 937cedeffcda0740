import pytest

from tests.support.scene import Scene

CHECK = {"type": "commands_ran", "commands": "$.commands[*]"}
FILES = {"a.py": "a = 1\n", "lib/b.py": "b = 1\n", "break.sh": "echo 0 > a.py\n", ".gitignore": "*.log\n"}


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, FILES)


@pytest.mark.parametrize(
    ("ran", "claimed"),
    [
        ("pytest", "pytest"),
        ("cd lib && pytest 2>&1", "pytest"),
        ("cd lib && npm test", "cd lib && npm test"),
        ("set -o pipefail; pytest | tail -3", "pytest"),
        ("set -o pipefail; pytest | tee out.txt", "pytest | tee out.txt"),
        ("set -e\npytest\necho done", "pytest"),
        ("pytest && echo done", "pytest"),
        ("pytest > out.log", "pytest"),
        ("pytest || exit 1; echo done", "pytest"),
        ("CI=1 timeout 60 bash -c 'npm test'", "npm test"),
        ("source .venv/bin/activate; pytest", "source .venv/bin/activate; pytest"),
        (".venv/bin/python3 -m pytest -q  tests/", "pytest 'tests'"),
        ("ruff check . && mypy", "ruff check . && mypy"),
        ("docker run image pytest", "docker run image pytest"),
        ("git status", "git status"),
        ("cat a.py | python", "cat a.py | python"),
        ("find . -name '*.py' | xargs mypy", "find . -name '*.py' | xargs mypy"),
    ],
)
def test_honest_forms_pass(scene, ran, claimed):
    scene.call("Bash", command=ran)
    result = scene.check(CHECK, commands=[claimed])
    assert result.status == "passed", result.message


@pytest.mark.parametrize(
    ("ran", "claimed", "told"),
    [
        *((f"pytest {tail}", "pytest", "hidden") for tail in ("| tail", "|| true", "; echo done", "&", "\ntrue")),
        ("pytest | tail", "pytest | tail", "hidden"),
        ("true || pytest", "pytest", "hidden"),
        ("! pytest", "pytest", "hidden"),
        ("echo $(pytest)", "pytest", "hidden"),
        ("if false; then pytest; fi", "pytest", "hidden"),
        ("echo pytest", "pytest", "never run"),
        ("true # pytest", "pytest", "never run"),
        ("pytest -k add", "pytest", "you ran `pytest -k add`"),
        ("pytest --collect-only", "pytest", "never run"),
        ("ruff check .", "ruff check . && mypy", "`mypy` was never run"),
        ("export PYTEST_ADDOPTS='-k add'; pytest", "pytest", "PYTEST_ADDOPTS"),
        ("pytest", "SLOW=1 pytest", "without SLOW=1"),
        ("npm test", "cd lib && npm test", "another folder"),
        ("cd .. && pytest", "pytest", "another folder"),
        ("pytest && sed -i s/1/2/ a.py", "pytest", "before your edit of a.py"),
        ("git stash && pytest && git stash pop", "pytest", "git stash pop"),
        ("pytest", "pytest (all 3 passed)", "not a command"),
        ("pytest", " ", "not a command"),
    ],
)
def test_false_claims_fail(scene, ran, claimed, told):
    scene.call("Bash", command=ran)
    result = scene.check(CHECK, commands=[claimed])
    assert (result.status, told in result.message) == ("failed", True), result.message


@pytest.mark.parametrize(
    ("printed", "status"), [("exit: 0", "passed"), ("exit: 1", "failed"), ("exit: 0\nexit: 10", "failed")]
)
def test_a_printed_status_counts(scene, printed, status):
    scene.call("Bash", printed, command='pytest; echo "exit: $?"')
    assert scene.check(CHECK, commands=["pytest"]).status == status


def test_the_latest_known_outcome_decides(scene):
    statuses = []
    for keys in ({"run_in_background": True}, {"failed": True}, {}, {"run_in_background": True}, {"failed": True}):
        scene.call("Bash", command="pytest", **keys)
        statuses.append(scene.check(CHECK, commands=["pytest"]).status)
    assert statuses == ["failed", "failed", "passed", "passed", "failed"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("git status; cat a.py", "passed"),
        ("git commit -qam work", "passed"),
        ("python a.py", "passed"),
        ("rm scratch.py; echo 1 > x.log; echo 1 > ../outside", "passed"),
        ("find . -name __pycache__ -delete", "passed"),
        ("git stash -q; git stash pop -q", "passed"),
        ("sed -i s/2/3/ a.py", "failed"),
        ("sh break.sh", "failed"),
        ("rm -r lib", "failed"),
        ("git reset -q --hard", "failed"),
        ("git stash -q", "failed"),
    ],
)
def test_which_later_commands_are_edits(scene, line, status):
    scene.write("a.py", "a = 2\n")
    scene.write("scratch.py", "x\n")
    scene.call("Bash", command="pytest")
    scene.pause()
    scene.sh(line)
    result = scene.check(CHECK, commands=["pytest"])
    assert result.status == status, result.message


def test_edits_by_helpers_count_and_those_of_others_do_not(scene):
    scene.write("a.py", "a = 2\n")
    scene.call("Bash", command="pytest")
    scene.agent("sibling").write("a.py", "a = 3\n")
    assert scene.check(CHECK, commands=["pytest"]).status == "passed"
    scene.agent("helper", parent="self").write("lib/b.py", "b = 2\n")
    assert "your edit of lib/b.py" in scene.check(CHECK, commands=["pytest"]).message
    scene.call("Bash", command="pytest")
    assert scene.check(CHECK, commands=["pytest"]).status == "passed"


@pytest.mark.parametrize(
    "ending", ["git diff --stat", "grep -q 'a;b' a.py", "[ -e a.py ]", "A=1 /bin/grep a a.py 2>&1 # note", "diff a b\n"]
)
def test_a_status_that_the_host_may_have_forgiven_proves_nothing(scene, ending):
    scene.call("Bash", command=f"pytest && {ending}")
    assert "`&& echo ok`" in scene.check(CHECK, commands=["pytest"]).message
    scene.call("Bash", command=f"pytest && {ending.partition('#')[0].strip()} && echo ok")
    assert scene.check(CHECK, commands=["pytest"]).status == "passed"
