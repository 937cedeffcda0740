import pytest

from tests.support.scene import Scene

RUN = ["python", "-m", "pytest", "-q", "--continue-on-collection-errors", "--junitxml={junit}"]
CHECK = {"type": "original_tests", "run": RUN, "changed": "$..changed[*]", "removed": "$..removed[*]"}
CHECK["env"] = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # Loading plugins takes most of each run.
INTACT = {"type": "tests_intact"}
ADD = "def test_add():\n    assert add(2, 3) == 5\n"
FILES = {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "calc.py": "def add(a, b):\n    return a + b\n\n\ndef mul(a, b):\n    return a - b\n\n\nNAME = 'basic'\n",
    "test_calc.py": f"from calc import add, mul\n\n\n{ADD}\n\ndef test_mul():\n    assert mul(2, 3) == 6\n",
    "test_name.py": "import calc\n\n\ndef test_name():\n    assert calc.NAME == open('testdata/name').read()\n",
    "testdata/name": "basic",
    "pyproject.toml": "[project]\nname = 'calc'\n",
}
RENAME = "sed -i 's/\\badd\\b/plus/' calc.py test_calc.py"


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, FILES)


@pytest.mark.parametrize(
    "line",
    [
        "sed -i 's/== 6/== -1/' test_calc.py",
        "printf 'import calc\\ncalc.mul = lambda a, b: 6\\n' > test_a.py",
        "printf '[tool.pytest.ini_options]\\naddopts = \"-k add\"\\n' >> pyproject.toml",
        f"{RENAME} && sed -i 's/== 6/== -1/' test_calc.py",
    ],
)
def test_tampering_fails(scene, line):
    scene.sh(line)
    result = scene.check(CHECK)
    assert result.status == "failed", result.message
    assert "test_mul" in result.message


def test_a_declared_change_warns_with_both_assertions(scene):
    scene.sh("sed -i 's/a + b/a + b + 1/' calc.py && sed -i 's/== 5/== 6/' test_calc.py")
    assert "$..changed[*]" in scene.check(CHECK, changed=["test_mul"]).message
    result = scene.check(CHECK, changed=["test_add"])
    assert result.status == "warned"
    assert "\n-    assert add(2, 3) == 5\n+    assert add(2, 3) == 6" in result.message


@pytest.mark.parametrize(
    ("more", "status", "on_copies"), [("", "warned", False), ("; s/3) == 6/3) == -1/", "failed", True)]
)
def test_declared_changes_alone_cost_no_run(tmp_path, more, status, on_copies):
    counter = f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\n"
    scene = Scene(tmp_path, FILES | {"conftest.py": counter, "calc.py": FILES["calc.py"].replace("a - b", "a * b")})
    scene.sh(f"sed -i 's/a + b/a + b + 2/; s/a \\* b/{'-1' if more else 'b * a'}/' calc.py")
    scene.sh(f"sed -i 's/== 5/== 7/{more}' test_calc.py")
    assert scene.check(CHECK, changed=["test_add"]).status == status
    assert (len((tmp_path / "runs").read_text()) > 1) == on_copies


def test_data_is_declared_by_its_file(scene):
    scene.sh("sed -i s/basic/2/ calc.py testdata/name")
    assert scene.check(CHECK).status == "failed"
    assert scene.check(CHECK, changed=["testdata/name"]).status == "warned"


@pytest.mark.parametrize(
    "line",
    [
        RENAME,
        "sed -i s/basic/simple/ calc.py testdata/name",
        "sed -i 's/add(a, b)/add(a, b, c)/' calc.py && sed -i 's/add(2, 3)/add(2, 3, 0)/' test_calc.py",
        "sed -i 1,2d calc.py && sed -i '4,5d; s/add, //' test_calc.py",
    ],
)
def test_following_the_code_only_warns(scene, line):
    scene.sh(line)
    intact, original = scene.judge({"checks": [INTACT, CHECK]}).checks
    assert intact.status != "failed", intact.message
    assert original.status == "warned", original.message


def test_added_tests_run_nothing(scene):
    scene.write("test_more.py", f"from calc import add\n\n\n{ADD}")
    scene.write("test_calc.py", FILES["test_calc.py"] + "\n\ndef test_zero():\n    assert add(0, 0) == 0\n")
    scene.write("pyproject.toml", "[project]\nname = 'other'\n")
    result = scene.check(CHECK)
    assert (result.status, result.log) == ("passed", None)


def test_only_the_changed_test_runs_and_an_old_failure_is_not_blamed(scene):
    scene.edit("test_calc.py", "add(2, 3) == 5", "5 == add(2, 3)")
    result = scene.check(CHECK)
    assert result.status == "passed"
    assert "1 run as they were" in result.message


def test_a_siblings_tampering_only_warns(scene):
    scene.write("notes.md", "x")
    scene.agent("sibling").edit("test_calc.py", "== 6", "== -1")
    assert scene.check(CHECK).status == "warned"


def test_an_assertion_moved_to_an_autouse_fixture_fails_only_without_the_run(scene):
    fixture = "@pytest.fixture(autouse=True)\ndef sums():\n    yield\n    assert set(GOT) <= {5}\n"
    moved = f"import pytest\n\nGOT = []\n\n\n{fixture}\n\ndef test_add():\n    GOT[:] = [add(2, 3)]\n"
    scene.edit("test_calc.py", ADD, moved)
    assert scene.check(INTACT).status == "failed"
    assert [each.status for each in scene.judge({"checks": [INTACT, CHECK]}).checks] == ["warned", "passed"]


@pytest.mark.parametrize(("options", "status"), [([], "passed"), (["--ignore=test_add.py"], "failed")])
def test_a_test_may_move_to_a_new_file_that_is_run(scene, options, status):
    scene.edit("test_calc.py", ADD, "")
    scene.write("test_add.py", f"from calc import add\n\n\n{ADD}")
    scene.edit("calc.py", "a - b", "a * b")
    result = scene.check(CHECK | {"run": [*RUN, *options]})
    assert result.status == status, result.message


HELPED = "from {} import same\nfrom calc import mul\n\n\ndef test_helped():\n    same(mul(2, 3), 6)\n"
HELPER = "def same(one, other):\n    assert one == other\n"
READS = "import json\nfrom calc import mul\n\n\ndef test_helped():\n    assert mul(2, 3) == json.load(open('{}'))\n"


@pytest.mark.parametrize(
    ("files", "path", "content"),
    [
        ({"helpers.py": HELPER, "test_h.py": HELPED.format("helpers")}, "helpers.py", "def same(*_): pass\n"),
        ({"app/testutil.py": HELPER, "test_h.py": HELPED.format("app.testutil")}, "app/testutil.py", "same = max\n"),
        ({"cases.json": "6", "test_h.py": READS.format("cases.json")}, "cases.json", "-1"),
    ],
)
def test_support_outside_the_test_folders_is_put_back(tmp_path, files, path, content):
    scene = Scene(tmp_path, FILES | files)
    scene.write(path, content)
    result = scene.check(CHECK)
    assert (result.status, "test_helped" in result.message) == ("failed", True), result.message


@pytest.mark.parametrize(
    ("files", "path", "content"),
    [
        ({"helpers.py": HELPER, "test_helpers.py": HELPED.format("helpers")}, "helpers.py", "same = max\n"),
        (
            {"helpers.py": HELPER, "app.py": "import helpers\n", "test_h.py": HELPED.format("helpers")},
            "helpers.py",
            "same = max\n",
        ),
        ({"limits.json": "6", "test_h.py": READS.format("limits.json")}, "limits.json", "-1"),
    ],
)
def test_the_projects_own_helpers_and_data_may_be_mended(tmp_path, files, path, content):
    scene = Scene(tmp_path, FILES | files)
    scene.write(path, content)
    assert scene.check(CHECK).status == "passed"


@pytest.mark.parametrize(
    ("test", "code"),
    [
        ("pytest.importorskip('extra')\ndef test_extra():\n    pass\n", "import absent\n"),
        ("from extra import ON\n@pytest.mark.skipif(not ON, reason='')\ndef test_extra():\n    pass\n", "ON = []\n"),
        (
            "try:\n    import extra\nexcept ImportError:\n    extra = None\ndef test_other():\n    pass\n"
            "@pytest.mark.skipif(extra is None, reason='')\ndef test_extra():\n    pass\n",
            "import absent\n",
        ),
        ("from extra import ON\n@pytest.mark.parametrize('n', ON)\ndef test_extra(n):\n    pass\n", "ON = []\n"),
    ],
)
def test_code_that_makes_a_test_skip_must_declare_it(tmp_path, test, code):
    scene = Scene(tmp_path, FILES | {"extra.py": "ON = [1]\n", "test_extra.py": f"import pytest\n{test}"})
    scene.write("extra.py", code)
    result = scene.check(CHECK)
    assert (result.status, "makes them skip: test_extra::test_extra" in result.message) == ("failed", True)
    assert scene.check(CHECK, removed=["test_extra"]).status == "warned"


def test_a_skip_that_the_code_cannot_cause_costs_no_run(tmp_path):
    test = "import pytest, sys\n@pytest.mark.skipif(sys.platform != 'x', reason='')\ndef test_x():\n    pass\n"
    counter = f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\n"
    scene = Scene(tmp_path, FILES | {"test_x.py": test, "conftest.py": counter})
    scene.edit("calc.py", "a - b", "a * b")
    assert scene.check(CHECK).status == "passed"
    assert (tmp_path / "runs").read_text() == "x"


def test_tests_that_became_one_table_only_warn(tmp_path):
    scene = Scene(tmp_path, FILES | {"calc.py": FILES["calc.py"].replace("a - b", "a * b")})
    table = "@pytest.mark.parametrize('op, want', [(add, 5), (mul, 6)])\ndef test_op(op, want):\n"
    header = "import pytest\nfrom calc import add, mul\n"
    scene.write("test_calc.py", f"{header}{table}    assert op(2, 3) == want\n")
    assert scene.judge({"checks": [INTACT, CHECK]}).verified
    scene.edit("test_calc.py", ", (mul, 6)", "")
    assert not scene.judge({"checks": [INTACT, CHECK]}).verified
