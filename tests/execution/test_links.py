"""A run on a copy changes nothing that the copy was made from."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.execution.projects import at_start, fingerprint, runner, sh
from tests.support.scene import Scene, environment, put, shell
from tests.support.tools import from_npm
from verifier.execution import private_copies
from verifier.execution.installing import installs_packages
from verifier.execution.local import LocalExecutor
from verifier.execution.model import Program

VERSION = "node -p \"require('dep/package.json').version\""


@pytest.fixture
def large(monkeypatch):
    """Every folder of dependencies counts as too large to copy for each run."""
    monkeypatch.setattr(private_copies, "MAX_FILES", 3)


def unchanged_by(scene, program, folder=None):
    before = fingerprint(folder or scene.root)
    run = at_start(scene, program)
    assert run.exit_status == 0, run.output
    assert fingerprint(folder or scene.root) == before
    return run.output


def node_project(tmp_path, manager, install):
    """The start needs version 1 of a package. The agent has installed version 2."""

    def manifest(version):
        scripts = {"test": VERSION, "fresh": f"{manager} {install} && {VERSION}"}
        dependencies = {"dep": f"file:dep-{version}.tgz"}
        return json.dumps({"name": "app", "private": True, "dependencies": dependencies, "scripts": scripts})

    files = {".gitignore": "node_modules\n", "package.json": manifest(1)}
    for version in (1, 2):
        content, packed = json.dumps({"name": "dep", "version": f"{version}.0.0"}).encode(), io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            member = tarfile.TarInfo("package/package.json")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        files[f"dep-{version}.tgz"] = packed.getvalue()
    scene = Scene(tmp_path, files)
    shell(scene.root, f"{manager} {install}")
    scene.begin()
    scene.write("package.json", manifest(2))
    shell(scene.root, f"{manager} {install}")
    return scene


@pytest.fixture
def pnpm(tmp_path, monkeypatch):
    # The package's own launcher needs an install script, so the binary for this machine is named.
    binary = next(from_npm("pnpm").parent.glob("@pnpm/exe.*/pnpm"))
    monkeypatch.setenv("PATH", f"{binary.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return node_project(tmp_path, "pnpm", "install --offline --no-frozen-lockfile")


def test_pnpm_does_not_install_the_starts_packages(pnpm, large):
    assert unchanged_by(pnpm, Program(("pnpm", "run", "test"), 60)).endswith("2.0.0\n")
    assert unchanged_by(pnpm, Program(("pnpm", "run", "fresh"), 60)).endswith("1.0.0\n")


def test_pnpm_does_not_install_in_the_workspace(pnpm):
    pnpm.edit("package.json", "dep-2", "dep-1")
    before, end = fingerprint(pnpm.root), pnpm.workspace.snapshot()
    runner = LocalExecutor(pnpm.workspace, pnpm.start, end, environment(), None, project=pnpm.root)
    assert runner.run(Program(("pnpm", "run", "test"), 60)).output.endswith("2.0.0\n")
    assert fingerprint(pnpm.root) == before


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_npm_installs_into_the_copy(tmp_path, monkeypatch, large):
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "cache"))
    scene = node_project(tmp_path, "npm", "install --offline --no-audit")
    assert unchanged_by(scene, Program(("npm", "run", "fresh"), 60)).endswith("1.0.0\n")


def test_what_lies_beside_linked_packages_is_copied(tmp_path, large):
    state = [".package-lock.json", ".pnpm/lock.yaml", ".prisma/a.js", "a.tsbuildinfo"]
    files = {f"node_modules/{name}": "old" for name in (*state, "dep/index.js")}
    scene = Scene(tmp_path, files | {".gitignore": "node_modules\n"})
    unchanged_by(scene, sh(f"cd node_modules && test -L dep && cat {' '.join(state)} && echo | tee {' '.join(state)}"))


def test_a_few_packages_are_copied_whatever_the_program(tmp_path):
    scene = Scene(tmp_path, {".gitignore": "node_modules\n", "node_modules/.store/dep/index.js": "old"})
    shell(scene.root, "ln -s .store/dep node_modules/dep")
    assert unchanged_by(scene, sh("cat node_modules/dep/index.js; rm node_modules/dep/index.js")) == "old"


def python_project(tmp_path, environment_folder):
    """The start's requirements name version 1 of a package. The environment has version 2."""
    files = {".gitignore": ".venv\n", "requirements.txt": "./dep-1-py3-none-any.whl\n"}
    for version in (1, 2):
        packed, info = io.BytesIO(), f"dep-{version}.dist-info"
        with zipfile.ZipFile(packed, "w") as wheel:
            wheel.writestr("dep.py", f"print({version})")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: dep\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "dep.py,,\n")
        files[f"dep-{version}-py3-none-any.whl"] = packed.getvalue()
    scene = Scene(tmp_path, files)
    subprocess.run([sys.executable, "-m", "venv", environment_folder], cwd=scene.root, check=True)
    shell(scene.root, f"{environment_folder}/bin/pip install --no-index dep-2-*.whl")
    return scene


def test_pip_leaves_the_projects_environment_alone(tmp_path, large):
    scene = python_project(tmp_path, ".venv")
    line = ".venv/bin/pip install -q --no-index -r requirements.txt && .venv/bin/python -m dep"
    assert unchanged_by(scene, sh(line)).endswith("1\n")
    scene.begin()
    # Nothing tells that this line installs, so the environment is linked.
    hidden = sh(line.replace("install", "$VERB"), env={"VERB": "install"})
    assert unchanged_by(scene, hidden).endswith("2\n")


def test_an_active_environment_elsewhere_is_copied_for_an_install(tmp_path):
    scene, active = python_project(tmp_path, "../env"), tmp_path.resolve() / "env"
    variables = {"VIRTUAL_ENV": str(active), "PATH": f"{active}/bin:{os.defpath}"}
    program = sh("pip install -q --no-index -r requirements.txt && python -m dep", env=variables)
    assert unchanged_by(scene, program, active).endswith("1\n")


@pytest.mark.parametrize("place", ["my project/.venv", "my project/app/named", "elsewhere"])
def test_uv_is_told_not_to_sync_whichever_environment_it_uses(tmp_path, large, place):
    scene = Scene(tmp_path, {".gitignore": ".venv\nnamed\n", "app/a": ""})
    put(tmp_path / place, {"pyvenv.cfg": ""})
    scene.root /= "app"
    scene.begin()
    variables = {} if ".venv" in place else {"UV_PROJECT_ENVIRONMENT": str(tmp_path / place)}
    assert at_start(scene, sh("echo $UV_NO_SYNC", env=variables)).output == "1\n"


def test_the_rest_of_the_repository_is_copied(tmp_path):
    scene = Scene(tmp_path, {"Cargo.lock": "lock ", "app/a": "", "sibling/b": "shared"})
    top = scene.root
    scene.root /= "app"
    scene.begin()
    assert unchanged_by(scene, sh("cat ../Cargo.lock ../sibling/b; : > ../Cargo.lock; rm ../sibling/b"), top) == (
        "lock shared"
    )


def test_a_neighbour_is_copied_only_if_the_project_names_it(tmp_path):
    scene = Scene(tmp_path, {"run.sh": "cat ../lib/a; : > ../lib/a", "../lib/a": "shared", "../private/a": ""})
    assert unchanged_by(scene, sh("sh run.sh; cd ..; test -L private"), tmp_path / "lib") == "shared"


@pytest.mark.parametrize("ignored", ["", "file\nfolder\n"], ids=["tracked", "ignored"])
def test_a_link_out_of_the_project_leads_to_a_copy(tmp_path, ignored):
    scene = Scene(tmp_path, {".gitignore": ignored, "../data/a": "one ", "../data/more/b": "two"})
    shell(scene.root, f"ln -s {tmp_path}/data/a file; ln -s ../data/more folder")
    scene.begin()
    assert unchanged_by(scene, sh("cat file folder/b; : > file; rm folder/b"), tmp_path / "data") == "one two"


def scripts(**lines):
    return {"package.json": "\ufeff" + json.dumps({"scripts": lines})}


@pytest.mark.parametrize(
    ("command", "files", "installs"),
    [
        ("npm test", scripts(pretest="npm run prepare-db", **{"prepare-db": "prisma generate"}), True),
        ("yarn run test", scripts(test="yarn && jest"), True),
        ("npm test", scripts(test="node setup.js") | {"setup.js": "execSync('pnpm i')"}, True),
        ("make test", {"Makefile": "test: $(ENV)/.done\n\tpytest\n$(ENV)/.done: a\n\t$(PIP) -q install -e .\n"}, True),
        ("make", {"Makefile": "all:\n\t./ci\n", "ci": "#!/bin/sh\n. b.sh", "b.sh": "uv sync"}, True),
        ("hatch test", {}, True),
        ("make test", {"Makefile": "test:\n\tpytest\nsetup:\n\tpip install -e .\n"}, False),
        ("npm test", scripts(test="vitest", postinstall="prisma generate"), False),
        ("npx --no-install jest", {"package.json": "{"}, False),
        ("uv run pytest tests/install tests/test_sync.py", {}, False),
    ],
)
def test_an_install_is_found_in_the_steps_that_a_command_leads_to(tmp_path, command, files, installs):
    put(tmp_path, files)
    assert installs_packages(Program(tuple(command.split()), 60), tmp_path, files) is installs


def test_packages_that_the_projects_commands_write_are_copied(tmp_path, large):
    packages = {f"node_modules/{name}/index.js": "1" for name in ("client", "a", "b")}
    scene = Scene(tmp_path, packages | {".gitignore": "node_modules\n", "schema": "1"})
    generate = sh("cat schema | tee $PACKAGES/client/index.js", env={"PACKAGES": "node_modules"})
    scene.write("schema", "2")
    assert runner(scene).run(generate).output == "2"
    assert unchanged_by(scene, generate) == "1"
