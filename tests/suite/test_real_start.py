"""A failure is old only if the starting code failed with the packages and ignored files of the start."""

import json
import shutil
import sys
import tarfile
import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import pytest

from tests.execution.projects import CALC, OWN_PYTEST, PYTEST, QUICK, install
from tests.support.scene import Scene, put, shell
from verifier.runners.declared_packages import declared_packages
from verifier.workspace import ignored

IGNORED = {".gitignore": ".venv/\nnode_modules/\n.env\ndata/\nbuild/\n"}
TESTS = {"type": "tests", "allow_failing_before": True, "run": PYTEST, **QUICK}
EXCUSES_NOTHING = "No failure counts as old"
PNPM = Path(__file__).parents[2] / ".tools/node_modules/.bin/pnpm"


def wheel(folder, name, version, code):
    file = folder / f"{name}-{version}-py3-none-any.whl"
    about = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(f"{name}.py", code)
        archive.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{about}/RECORD", f"{name}.py,,\n{about}/METADATA,,\n{about}/WHEEL,,\n{about}/RECORD,,\n")


class Python:
    """A project with a test that needs adder 2, and a test that has always failed."""

    def __init__(self, folder, *, is_outside=False):
        test = "def test_adder():\n    import adder\n\n    assert adder.add(1, 2) == 3\n"
        self.scene = Scene(folder, CALC | IGNORED | {"test_adder.py": test, "requirements.txt": "adder==2\n"})
        home = folder if is_outside else self.scene.root
        install(home, "none")
        for name, version, function in (
            ("adder", 1, "sum"),
            ("adder", 2, "add"),
            ("adder", 3, "plus"),
            ("new", 1, "f"),
        ):
            wheel(folder, name, version, f"{function} = lambda a, b: a + b\n")
        python = f"{home}/.venv/bin/python"
        variables = f"PIP_CONFIG_FILE=/dev/null PIP_NO_INDEX=1 PIP_FIND_LINKS='{folder}'"
        self.pip = f"{variables} '{python}' -m pip --disable-pip-version-check"
        self.check = TESTS | {"run": [python, *PYTEST[1:]] if is_outside else OWN_PYTEST}
        shell(self.scene.root, f"{self.pip} install adder==2")
        self.scene.begin()

    def after(self, *commands):
        for command in commands:
            shell(self.scene.root, f"{self.pip} {command}")
        return self.scene.check(self.check)


@pytest.mark.parametrize("is_outside", [False, True])
@pytest.mark.parametrize("command", ["install adder==3", "install adder==1", "uninstall -y adder"])
def test_a_change_to_a_python_package_excuses_nothing(tmp_path, command, is_outside):
    result = Python(tmp_path, is_outside=is_outside).after(command)
    assert result.status == "failed"
    assert "test_adder" in result.message
    assert "adder" in result.message.partition(EXCUSES_NOTHING)[2]


@pytest.mark.parametrize("is_outside", [False, True])
def test_a_new_python_package_leaves_old_failures_old(tmp_path, is_outside):
    project = Python(tmp_path, is_outside=is_outside)
    project.scene.write("requirements.txt", "adder==2\nnew==1\n")
    assert project.after("install new").status == "passed"


def test_installing_the_same_version_again_is_no_change(tmp_path):
    assert Python(tmp_path).after("install --force-reinstall adder==2").status == "passed"


def test_a_new_version_of_the_project_itself_is_no_change(tmp_path):
    project = Python(tmp_path)
    [site] = project.scene.root.glob(".venv/lib/*/site-packages")
    origin = json.dumps({"dir_info": {"editable": True}, "url": project.scene.root.as_uri()})
    put(site, {"calc-1.dist-info/direct_url.json": origin, "calc-1.dist-info/RECORD": ""})
    project.scene.begin()
    project.scene.sh(f"mv '{site}/calc-1.dist-info' '{site}/calc-2.dist-info'")
    assert project.after().status == "passed"


def test_an_edit_to_an_installed_package_excuses_nothing(tmp_path):
    project = Python(tmp_path)
    project.scene.sh("sed -i s/+/-/ .venv/lib/*/site-packages/adder.py")
    assert "the installed adder was edited" in project.after().message


def test_an_upgrade_with_a_green_suite_passes(tmp_path):
    project = Python(tmp_path)
    project.scene.edit("test_adder.py", "adder.add", "adder.plus")
    project.scene.edit("calc.py", "a - b", "a * b")
    assert project.after("install adder==3").status == "passed"


@pytest.mark.parametrize("edits_the_tree", [False, True])
def test_every_check_that_excuses_old_failures_agrees(tmp_path, edits_the_tree):
    project = Python(tmp_path)
    if edits_the_tree:
        project.scene.write("requirements.txt", "adder==3\n")
    shell(project.scene.root, f"{project.pip} install adder==3")
    no_regressions = {"type": "no_regressions", "run": OWN_PYTEST, **QUICK}
    assert EXCUSES_NOTHING in project.scene.check(no_regressions).message
    checks = [{"type": "claims"}, project.check | {"severity": "warn"}]
    results = project.scene.judge({"checks": checks}, summary="No new test failures.").checks
    [claims] = [result for result in results if result.type == "claims"]
    assert (claims.status, EXCUSES_NOTHING in claims.message) == ("failed", True)


@pytest.mark.parametrize(("wanted", "status"), [("adder==3\n", "failed"), ("adder==2\nnew==1\n", "passed")])
def test_on_a_branch_the_list_of_dependencies_is_the_sign(tmp_path, wanted, status):
    project = Python(tmp_path)
    scene = project.scene
    scene.write("requirements.txt", wanted)
    shell(scene.root, f"{project.pip} install -r requirements.txt")
    work = replace(scene.work(), start=scene.workspace.snapshot_at("HEAD"), owns_every_change=True)
    assert scene.judge({"checks": [project.check]}, work).checks[0].status == status


def tarball(folder, name, version, function):
    files = {
        "package.json": json.dumps({"name": name, "version": f"{version}.0.0"}),
        "index.js": f"exports.{function} = (a, b) => a + b",
    }
    with tarfile.open(folder / f"{name}-{version}.tgz", "w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(text)
            archive.addfile(entry, BytesIO(text.encode()))


@pytest.mark.parametrize("manager", ["npm", "pnpm"])
@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("{} add ../adder-2.tgz", "failed"),
        ("{} add ../adder-2.tgz && git checkout -q .", "failed"),
        ("{} remove adder", "failed"),
        ("echo 'exports.add = () => 0' > node_modules/adder/index.js", "failed"),
        ("{} add ../new-1.tgz", "passed"),
        ("rm -rf node_modules && {} install", "passed"),
    ],
)
def test_changes_to_the_packages_of_node(tmp_path, manager, line, status):
    if not shutil.which("npm") or (manager == "pnpm" and not PNPM.exists()):
        pytest.skip(f"needs {manager}")
    command = f"HOME='{tmp_path}' npm --offline --no-audit --no-fund --no-update-notifier"
    if manager == "pnpm":
        command = f"HOME='{tmp_path}' '{PNPM}' --config.offline=true --config.update-notifier=false"
    tests = """const test = require('node:test'), assert = require('node:assert')
test('adds', () => assert.equal(require('adder').add(1, 2), 3))
test('old', () => assert.ok(false))
test('other', () => {})
"""
    scene = Scene(tmp_path, IGNORED | {"package.json": '{"name": "a"}', "a.test.js": tests})
    for package in (("adder", 1, "add"), ("adder", 2, "plus"), ("new", 1, "f")):
        tarball(tmp_path, *package)
    shell(scene.root, f"{command} add ../adder-1.tgz && git add -A && git commit -qm more")
    scene.begin()
    shell(scene.root, line.format(command))
    result = scene.check(TESTS | {"run": ["node", "--test", "--test-reporter={node-reporter}"]})
    assert (result.status, EXCUSES_NOTHING in result.message) == (status, status == "failed")


def reading(tmp_path, path, content="good"):
    test = f"def test_reads():\n    assert open({path!r}).read().strip() == 'good'\n"
    return Scene(tmp_path, CALC | IGNORED | {"test_reads.py": test}, uncommitted={path: content})


@pytest.mark.parametrize("kind", ["tests", "no_regressions"])
@pytest.mark.parametrize("path", [".env", "data/users.txt"])
@pytest.mark.parametrize("line", ["echo bad > {}", "rm {}"])
def test_the_start_has_its_own_ignored_files(tmp_path, kind, path, line):
    scene = reading(tmp_path, path)
    scene.sh(line.format(path))
    result = scene.check(TESTS if kind == "tests" else {"type": kind, "run": PYTEST, **QUICK})
    assert result.status == "failed"
    assert "test_reads" in result.message
    assert "test_mul" not in result.message
    assert f"changed since the start: {path}" in result.message


@pytest.mark.parametrize("path", [".env", "data/users.txt"])
def test_a_harmless_edit_to_an_ignored_file_leaves_old_failures_old(tmp_path, path):
    scene = reading(tmp_path, path)
    scene.sh(f"echo >> {path}; echo >> calc.py")
    verdict = scene.judge({"checks": [TESTS, {"type": "no_regressions", "run": PYTEST, **QUICK}]})
    assert [result.status for result in verdict.checks] == ["passed", "passed"]


def test_the_start_lacks_settings_that_were_made_since(tmp_path):
    test = "import os\n\n\ndef test_defaults():\n    assert not os.path.exists('.env')\n"
    scene = Scene(tmp_path, CALC | IGNORED | {"test_defaults.py": test})
    scene.write(".env", "A=b")
    assert "1 of 3 failed: test_defaults" in scene.check(TESTS).message


def test_new_settings_do_not_hide_broken_code(tmp_path):
    test = "from calc import add\n\n\ndef test_set():\n    assert add(int(open('.env').read()), 1) == 2\n"
    scene = Scene(tmp_path, IGNORED | {"calc.py": CALC["calc.py"], "test_set.py": test})
    scene.write(".env", "1")
    scene.edit("calc.py", "a + b", "0")
    assert scene.check(TESTS).status == "failed"


@pytest.mark.parametrize(
    ("path", "line"), [("data/large", "rm {}"), ("build/made", "rm {}"), ("build/made", "rm -r build")]
)
def test_a_deleted_file_of_which_no_copy_was_kept_excuses_nothing(tmp_path, monkeypatch, path, line):
    monkeypatch.setattr(ignored, "MAX_FILE_BYTES", 2)
    scene = reading(tmp_path, path)
    scene.sh(line.format(path))
    result = scene.check(TESTS)
    assert result.status == "failed"
    assert path in result.message.partition(EXCUSES_NOTHING)[2]


def test_cleaning_what_no_test_reads_leaves_old_failures_old(tmp_path):
    scene = Scene(tmp_path, CALC | IGNORED, uncommitted={"build/made": ""})
    scene.sh(f"rm -r build; '{sys.executable}' -m pytest")
    assert scene.check(TESTS).status == "passed"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("web/package.json", '\ufeff{"version": "9", "devDependencies": {"adder": "1.0"}}'),
        ("package-lock.json", '{"packages": {"": {"version": "9"}, "node_modules/adder": {"version": "1.0"}}}'),
        ("pnpm-lock.yaml", "packages:\n\n  adder@1.0:\n    resolution: {}\nsnapshots:\n  adder@1.0(a@2): {}\n"),
        ("yarn.lock", '"adder@^1":\r\n  version "1.0"\r\n'),
        ("uv.lock", '[[package]]\nname="adder"\nversion="1.0"\n[[package]]\nname="me"\nsource={editable="."}\n'),
        ("pyproject.toml", '[project]\nversion = "9"\ndependencies = ["adder == 1.0"]\n'),
        ("requirements/dev.txt", "# pins\n-e .\nadder==1.0 \\\n  --hash=sha256:0\n"),
        ("setup.py", 'setup(version="9", install_requires=["adder==1.0"])'),
        ("composer.lock", '{"packages": [{"name": "adder", "version": "1.0"}]}'),
    ],
)
def test_declared_packages(path, text):
    [(name, version)] = declared_packages(path, text.encode())
    assert (name, version.lstrip("=")) == ("adder", "1.0")
