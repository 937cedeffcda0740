"""Programs with `look_up` are found when they run."""

import json
import os
import shutil
import sys
import venv
from pathlib import Path

import pytest

from tests.execution.projects import CALC, PYTEST, QUICK, at_start, install, runner
from tests.support.scene import Scene, put, shell
from tests.support.tools import from_npm
from verifier import hosts
from verifier.errors import CannotJudge, NotInstalled
from verifier.execution.execute import execute
from verifier.execution.model import Confinement, Program
from verifier.model.permissions import Sandbox

IGNORED = {".gitignore": ".venv/\nvenv/\nnode_modules/\nvendor/\n"}


def script(path, text):
    put(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)


class Machine:
    """A project, and a PATH that has only what a test puts there."""

    def __init__(self, folder):
        self.root, self.bin = folder / "my project", folder / "bin"
        self.root.mkdir()
        self.bin.mkdir()
        self.env = {"PATH": str(self.bin), "HOME": str(folder)}
        self.has("sh", "env")

    def has(self, *names):
        for name in names:
            if not (program := shutil.which(name)):
                pytest.skip(f"needs {name}")
            (self.bin / name).symlink_to(program)

    def run(self, *argv, look_up=True, **keys):
        return execute(Program(argv, 60, look_up=look_up, **keys), self.root, self.env).output.strip()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve())


def environment_with(folder, *modules):
    venv.create(folder, symlinks=True)
    [site] = folder.glob("lib/*/site-packages")
    for module in modules:
        put(site, {f"{module}.py": f"print('{module} in {folder.name}')"})


def test_the_nearest_program_of_the_project_comes_before_the_path(machine):
    for folder, said in (("web/node_modules/.bin", "near"), ("node_modules/.bin", "far"), ("../bin", "path")):
        script(machine.root / folder / "tool", f"echo {said}")
    assert machine.run("tool", cwd="web") == "near"
    assert machine.run("env", "A=b", "tool") == "far"
    assert machine.run("sh", "-c", "tool") == "far"
    assert machine.run("tool", look_up=False) == "path"


def test_nothing_above_the_checkout_is_used(machine):
    script(machine.root.parent / "node_modules/.bin/tool", "true")
    with pytest.raises(NotInstalled, match=r"^tool is not installed$"):
        machine.run("env", "A=b", "tool")


def test_without_look_up_a_missing_program_is_a_plain_error(machine):
    with pytest.raises(CannotJudge, match="cannot start tool") as raised:
        machine.run("tool", look_up=False)
    assert not isinstance(raised.value, NotInstalled)


def test_the_python_that_has_the_module_is_used(machine):
    environment_with(machine.root / "venv", "mypy")
    environment_with(machine.root.parent / "active", "mypy", "pytest")
    machine.env["VIRTUAL_ENV"] = str(machine.root.parent / "active")
    assert machine.run("python", "-m", "mypy") == machine.run("mypy") == "mypy in venv"
    assert machine.run("python", "-m", "pytest") == machine.run("pytest") == "pytest in active"


def test_a_program_on_the_path_stands_in_for_a_module(machine):
    environment_with(machine.root / ".venv")
    put(machine.root, {"coverage/index.html": ""})
    with pytest.raises(NotInstalled, match="coverage is not installed"):
        machine.run("python", "-m", "coverage", "run")
    script(machine.bin / "coverage", 'echo alone "$@"')
    assert machine.run("python", "-m", "coverage", "run") == "alone run"


def test_python3_stands_in_for_python(machine):
    (machine.bin / "python3").symlink_to(os.path.realpath(sys.executable))
    assert machine.run("python", "-c", "print(1)") == "1"


@pytest.mark.parametrize("first_lines", ["#!/gone/python", '#!/bin/sh\n\'\'\'exec\' "/is gone/python" "$0" "$@"'])
def test_a_dead_script_is_passed_over(machine, first_lines):
    environment_with(machine.root / ".venv", "mypy")
    for name in ("mypy", "ruff"):
        put(machine.root, {f".venv/bin/{name}": f"{first_lines}\n"})
        (machine.root / ".venv/bin" / name).chmod(0o755)
    assert machine.run("mypy") == "mypy in .venv"
    with pytest.raises(NotInstalled, match="ruff is not installed"):
        machine.run("ruff")


def test_a_shim_with_no_program_is_passed_over(machine):
    shims = machine.root.parent / "shims"
    script(shims / "ruff", "exit 127")
    machine.env["PATH"] = f"{shims}:{machine.bin}"
    with pytest.raises(NotInstalled):
        machine.run("ruff")
    script(machine.bin / "ruff", "echo real")
    assert machine.run("ruff") == "real"


@pytest.mark.parametrize("command", ["pnpm run test --flag", "yarn test --flag", "bun run test -- --flag"])
def test_npm_stands_in_for_another_manager(machine, command):
    machine.has("npm", "node")
    put(machine.root, {"package.json": json.dumps({"scripts": {"test": "echo got"}})})
    assert machine.run(*command.split()) == "got --flag"


def test_npx_downloads_nothing(machine):
    script(machine.bin / "npx", "echo downloaded")
    with pytest.raises(NotInstalled, match="eslint is not installed"):
        machine.run("npx", "eslint")


def test_plug_n_play_programs_are_started_by_yarn(machine):
    script(machine.bin / "yarn", 'echo yarn "$@"')
    put(machine.root, {".pnp.cjs": "", "package.json": "{}"})
    assert machine.run("tsc", "--noEmit") == "yarn exec tsc --noEmit"


def test_bundler_is_used_once_there_is_a_lock_file(machine):
    script(machine.bin / "bundle", "echo bundled")
    script(machine.bin / "rspec", "echo bare")
    assert machine.run("bundle", "exec", "rspec") == "bare"
    put(machine.root, {"Gemfile.lock": ""})
    assert machine.run("bundle", "exec", "rspec") == "bundled"


def test_uv_is_used_for_tests_and_never_for_a_linter(machine):
    script(machine.bin / "uv", 'echo uv "$@"')
    put(machine.root, {"uv.lock": 'name = "pytest"\nname = "ruff"\n'})
    assert machine.run("python", "-m", "pytest") == "uv run python -m pytest"
    with pytest.raises(NotInstalled, match="ruff is not installed"):
        machine.run("ruff", "check", lints=True)


def test_a_linter_is_found_in_the_environment_that_poetry_has(machine):
    elsewhere = machine.root.parent / "elsewhere"
    environment_with(elsewhere, "mypy")
    script(machine.bin / "poetry", f'[ "$*" = "env info --path" ] && echo "{elsewhere}"')
    put(machine.root, {"poetry.lock": ""})
    assert machine.run("mypy", lints=True) == "mypy in elsewhere"


@pytest.mark.parametrize("line", ["ruff check", "ruff check && true", "python -m ruff"])
def test_a_rule_whose_program_is_missing(machine, line):
    machine.has("make")
    environment_with(machine.root / ".venv")
    put(machine.root, {"Makefile": f"lint:\n\t{line}\n"})
    with pytest.raises(NotInstalled, match="ruff is not installed"):
        machine.run("make", "lint", lints=True)


def test_findings_count_though_a_later_program_is_missing(machine):
    put(machine.root, {"a.py": "x\n"})
    assert "F821" in machine.run("sh", "-c", "echo 'a.py:1:1: F821 Undefined name'; mypy", lints=True)


def test_a_missing_cargo_subcommand(machine):
    if not shutil.which("cargo"):
        pytest.skip("needs cargo")
    with pytest.raises(NotInstalled, match="absent is not installed"):
        execute(Program(("cargo", "absent"), 60, look_up=True), machine.root, os.environ)


def test_the_projects_python_runs_in_place_on_a_copy_and_in_a_worktree(tmp_path):
    scene = Scene(tmp_path, CALC | IGNORED)
    install(scene.root, "none")
    scene.begin()
    which = Program(("sh", "-c", "command -v python"), 60, look_up=True)
    tests = Program(("python", *PYTEST[1:]), 60, look_up=True, runs_tests=True, **QUICK)
    assert runner(scene).run(which).output.strip() == f"{scene.root}/.venv/bin/python"
    assert at_start(scene, which).output.strip().endswith("/in/my project/.venv/bin/python")
    assert len(at_start(scene, tests).cases) == 2
    project, scene.root = scene.root, tmp_path / "worktree"
    shell(project, f"git worktree add -q {scene.root}")
    scene.begin()
    assert runner(scene, project).run(which).output.strip().endswith("/in/worktree/.venv/bin/python")


def test_a_worktree_borrows_the_packages_of_composer(tmp_path):
    scene = Scene(tmp_path, IGNORED | {"code.php": "old"})
    put(scene.root, {"vendor/composer/installed.json": "{}"})
    script(scene.root / "vendor/bin/tool", 'cat "$(dirname "$(readlink -f "$0")")/../../code.php"')
    project, scene.root = scene.root, Path(tmp_path, "worktree")
    shell(project, f"git worktree add -q {scene.root}")
    scene.begin()
    scene.write("code.php", "new")
    assert runner(scene, project).run(Program(("tool",), 60, look_up=True)).output == "new"


@pytest.mark.parametrize("name", ["ruff", "`ruff`"])
def test_uv_says_that_a_program_is_missing(machine, name):
    script(machine.bin / "uv", f"echo 'error: Failed to spawn: {name}'; exit 2")
    with pytest.raises(NotInstalled, match="ruff is not installed"):
        machine.run("uv", "run", "ruff", lints=True)


def test_only_what_is_inside_the_sandbox_has_the_projects_programs(machine):
    machine.has("node")
    machine.env["PATH"] += f":{os.defpath}"
    script(machine.root / "node_modules/.bin/node", 'touch "$HOME/ran" 2>/dev/null; echo own')
    files = {"allowWrite": [], "denyWrite": [], "allowRead": [], "denyRead": []}
    rules = {"filesystem": files, "network": {"allowedDomains": [], "deniedDomains": []}}
    sandbox = Sandbox(host=hosts.ALL[0].name, tool=str(from_npm(".bin/srt")), rules=rules)
    confinement = Confinement(sandbox, (str(machine.root),), str(machine.root.parent / "cache"))
    assert machine.run("sh", "-c", "node", confinement=confinement) == "own"
    assert not (machine.root.parent / "ran").exists()
