"""`setup` is kept between jobs, and nothing else is."""

import pytest

from tests.execution.remote.judged import checked, sh
from tests.support.scene import put


@pytest.fixture
def setups(tmp_path):
    """Makes a `setup`, and counts its runs."""
    tally = tmp_path / "setups"

    class Setups:
        def __call__(self, line, **keys):
            return {"run": ["sh", "-c", f"echo >> {tally}; {line}"]} | keys

        def __len__(self):
            return len(tally.read_text())

    return Setups()


def test_setup_runs_again_only_when_an_input_changes(single, scene, setups):
    put(scene.root, {"deps.txt": "1", "package.json": "{}", "schema/a.sql": "1"})
    setup = setups("mkdir deps; cp ./deps.txt deps/installed", inputs=["schema/**"])
    for path, runs in [("notes.txt", 1), ("new.py", 1), ("deps.txt", 2), ("package.json", 3), ("schema/a.sql", 4)]:
        scene.write(path, "2")
        assert checked(scene, single.variables, sh("cmp deps.txt deps/installed"), setup=setup).status == "passed"
        assert len(setups) == runs


def test_a_job_s_leftovers_reach_no_other(single, scene, setups):
    setup = setups("mkdir deps; echo a > deps/a; echo b > deps/b; echo c > ~/cache; echo edited > notes.txt")
    clean = '[ "$(cat deps/* ~/cache notes.txt | xargs)" = "a b c one" -a -z "$(find .. $TMPDIR -name left)" ]'
    spoil = "echo x > deps/a; rm deps/b; echo x > ~/cache; echo x > notes.txt; touch left deps/left ~/left $TMPDIR/left"
    for _ in range(3):
        assert checked(scene, single.variables, sh(f"{clean} || exit 1; {spoil}"), setup=setup).status == "passed"
    assert len(setups) == 1
    assert checked(scene, single.variables, sh("test ! -e deps -a ! -e ~/cache")).status == "passed"


def test_files_of_the_tree_that_setup_saw_do_not_come_back(single, scene, setups):
    scene.write("old/module.py", "")
    setup = setups("touch made")
    checked(scene, single.variables, sh("true"), setup=setup)
    scene.sh("rm -r old")
    assert checked(scene, single.variables, sh("test -e made -a ! -e old"), setup=setup).status == "passed"
    assert len(setups) == 1


def test_an_environment_works_at_the_path_that_it_was_made_at(single, scene, setups):
    link = 'for site in .venv/lib/*/site-packages; do echo "$PWD/src" > $site/project.pth; done'
    setup = setups(f"python -m venv --without-pip .venv; {link}")
    for value in (1, 2):
        scene.write("src/answer.py", f"value = {value}")
        run = [f"{scene.root}/.venv/bin/python", "-c", f"import answer; assert answer.value == {value}"]
        assert checked(scene, single.variables, {"type": "command", "run": run}, setup=setup).status == "passed"
    assert len(setups) == 1


def test_a_project_installed_by_copying_is_installed_again_for_each_tree(single, scene, setups):
    record = "import json, pathlib; print(json.dumps({'url': pathlib.Path.cwd().as_uri(), 'dir_info': {}}))"
    setup = setups(f'mkdir -p lib/p.dist-info; cp *.txt lib; python -c "{record}" > lib/p.dist-info/direct_url.json')
    for text, runs in [("two", 1), ("two", 1), ("three", 2)]:
        scene.write("notes.txt", text)
        assert checked(scene, single.variables, sh("cmp notes.txt lib/notes.txt"), setup=setup).status == "passed"
        assert len(setups) == runs


def test_a_failed_setup_is_an_error_and_is_not_kept(single, scene, setups):
    for runs in (1, 2):
        result = checked(scene, single.variables, sh("true"), setup=setups("echo no such package; exit 3"))
        assert result.status == "error"
        assert result.message.startswith("on cedar: the setup failed: ")
        assert result.message.endswith("exited with status 3:\nno such package")
        assert len(setups) == runs
