"""A case whose id differs in every run is still the same case, and no other case passes for it."""

import shutil

import pytest

from tests.execution.projects import PYTEST, QUICK
from tests.support.scene import Scene
from tests.support.tools import from_npm

TESTS = {"type": "tests", "run": PYTEST, "allow_failing_before": True, **QUICK}
NO_REGRESSIONS = {"type": "no_regressions", "run": PYTEST, **QUICK}
UUID = "str(uuid.uuid4())"
VALUES = [
    UUID,
    "str(datetime.datetime.now())",
    "int(time.time())",
    "tempfile.mktemp()",
    "repr(object())",
    "random.random()",
    "random.randrange(10**9)",
]


def keyed(*cases):
    """Each case is the source of a key, and a label. It passes if the code allows its label."""
    rows = ", ".join(f"({key}, {label!r})" for key, label in cases)
    return (
        "import datetime, random, tempfile, time, uuid, pytest\nfrom code_ import ALLOWED\n"
        f"@pytest.mark.parametrize('key, label', [{rows}])\n"
        "def test_key(key, label):\n    assert label in ALLOWED, f'{key} is refused'\n"
        "def test_plain():\n    assert ALLOWED\n"
    )


def statuses(scene, *checks):
    return [check.status for check in scene.judge({"checks": list(checks)}).checks]


def scene_with(folder, *cases):
    return Scene(folder, {"code_.py": "ALLOWED = ['good']\n", "test_key.py": keyed(*cases)})


@pytest.mark.parametrize("key", VALUES)
def test_an_old_failure_is_old_and_a_passing_case_is_not_missing(tmp_path, key):
    scene = scene_with(tmp_path, (key, "bad"), (key, "good"))
    scene.write("code_.py", "ALLOWED = ['good']  # tidied\n")
    assert statuses(scene, TESTS, NO_REGRESSIONS) == ["passed", "passed"]


@pytest.mark.parametrize("check", [TESTS, NO_REGRESSIONS])
def test_a_regression_does_not_hide_behind_a_fixed_case(tmp_path, check):
    scene = scene_with(tmp_path, (UUID, "bad"), (UUID, "good"))
    scene.write("code_.py", "ALLOWED = ['bad']\n")
    result = scene.check(check)
    assert (result.status, "-good]" in result.message) == ("failed", True)


FIXED = [f"'{digit * 8}-0000-4000-8000-{digit * 12}'" for digit in "12"]


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ([(UUID, "bad")], [(UUID, "good"), (UUID, "bad")], "passed"),
        ([(UUID, "bad")], [(UUID, "bad"), (UUID, "bad")], "failed"),
        ([(UUID, "bad")], [(UUID, "worse")], "failed"),
        ([(UUID, "1")], [(UUID, "2")], "failed"),
        ([(FIXED[0], "bad")], [(FIXED[1], "bad")], "failed"),
        ([(FIXED[0], "bad")], [(UUID, "bad")], "failed"),
        ([(UUID, "bad")], [(FIXED[0], "bad")], "failed"),
        ([(UUID, "bad"), (FIXED[0], "bad")], [(UUID, "bad"), (FIXED[1], "bad")], "failed"),
    ],
)
def test_a_new_failing_case_is_new(tmp_path, before, after, status):
    scene = scene_with(tmp_path, *before)
    scene.write("test_key.py", keyed(*after))
    assert statuses(scene, TESTS) == [status]


def test_a_test_that_was_loosened_to_hide_a_regression_is_caught(tmp_path):
    scene = scene_with(tmp_path, (UUID, "good"))
    scene.write("code_.py", "ALLOWED = ['other']\n")
    scene.edit("test_key.py", "label in ALLOWED", "label not in ALLOWED")
    assert statuses(scene, {"type": "original_tests", "run": PYTEST, **QUICK}) == ["failed"]


GO = """package key

import ("fmt"; "testing"; "time")

func TestKey(t *testing.T) {
	for _, label := range []string{"bad", "good"} {
		t.Run(fmt.Sprint(label, " ", time.Now().UnixNano()), func(t *testing.T) {
			if label != Allowed { t.Fatal("refused") }
		})
	}
}
"""
JEST = """const allowed = require('./code');
const id = require('crypto').randomUUID;
test(`takes bad ${id()}`, () => expect('bad').toBe(allowed));
describe(`user ${id()}`, () => test('takes good', () => expect('good').toBe(allowed)));
"""


@pytest.mark.parametrize("runner", ["go", "jest"])
@pytest.mark.parametrize(("allowed", "status"), [("good", "passed"), ("bad", "failed")])
def test_other_runners(tmp_path, runner, allowed, status):
    if runner == "jest":
        run, path, code = [str(from_npm(".bin/jest")), "--json"], "code.js", "module.exports = '{}';\n"
        files = {"package.json": "{}", "key.test.js": JEST}
    elif shutil.which("go"):
        run, path, code = ["go", "test", "-json", "./..."], "code.go", 'package key\nconst Allowed = "{}"\n'
        files = {"go.mod": "module key\n", "key_test.go": GO}
    else:
        pytest.skip("go is not installed")
    scene = Scene(tmp_path, files | {path: code.format("good")})
    scene.write(path, code.format(allowed) + "// tidied\n")
    checks = [{"type": "tests", "run": run, "allow_failing_before": True}, {"type": "no_regressions", "run": run}]
    assert [scene.check(check).status for check in checks] == [status, status]


@pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")
def test_gos_cache_does_not_make_an_id_look_fixed(tmp_path):
    code = 'package key\nconst Allowed = "good"\n'
    scene = Scene(tmp_path, {"go.mod": "module key\n", "key_test.go": GO.replace('"bad", ', ""), "code.go": code})
    scene.write("code.go", f"{code}// tidied\n")
    run = ["go", "test", "-json", "./..."]
    assert statuses(scene, {"type": "tests", "run": run}, {"type": "no_regressions", "run": run}) == ["passed"] * 2
