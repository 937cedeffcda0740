"""Runs a program in a copy or a worktree, and checks that it did not load code from the original checkout."""

import filecmp
import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from verifier.execution.execute import execute, managed_environment
from verifier.execution.installing import installs_packages
from verifier.execution.model import Execution, Program, UnfaithfulCopy
from verifier.execution.private_copies import copy_environment, is_movable_environment
from verifier.execution.relocation import Relocation
from verifier.execution.scratch import scratch_folder
from verifier.execution.switches import switches_anywhere, switches_elsewhere
from verifier.runners.toolchains import PYTHON_PROGRAMS, PYTHON_RUN_MARK
from verifier.workspace.folders import is_environment
from verifier.workspace.installed import is_python_folder

_GUARD = str(Path(__file__).with_name("guard"))
_GIT_LOCATION_VARIABLES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}


def execute_relocated(
    program: Program,
    relocation: Relocation,
    environment: Mapping[str, str],
    log: Path | None,
    *,
    paths: Collection[str],
    loaded: set[str] | None = None,
) -> Execution:
    """Run a program. The checkouts may differ in `paths`. Raises UnfaithfulCopy if other code was tested.

    `loaded` is given the folders of packages outside the copy that its Python had.
    """
    with scratch_folder("verifier-reads-") as scratch:
        notes = scratch / "notes"
        notes.touch()
        moved = replace(program.with_words(relocation.text), env={})
        variables = _environment({**environment, **program.env}, relocation, program.cwd, str(notes))
        variables |= _managed_environment(program, relocation, {**environment, **program.env})
        if (shared := _shared_environments(variables, relocation)) and installs_packages(
            program, relocation.target, paths
        ):
            moved, variables = _with_own_environments(moved, variables, shared, scratch.resolve())
        execution = execute(moved, relocation.target, variables, log)
        fields = os.fsdecode(notes.read_bytes()).split("\0")[:-1]
    for file, module in dict.fromkeys(zip(fields[::2], fields[1::2], strict=False)):
        if loaded is not None and is_python_folder(file) and not Path(file).resolve().is_relative_to(relocation.target):
            loaded.add(os.path.realpath(file))
        if module and _is_other_version(Path(file), module, relocation, paths):
            raise UnfaithfulCopy(
                f"{program.name} imports the installed {file} in place of the code to be tested;"
                " install the project with `pip install -e`"
            )
        if not module and _is_other_file(Path(file), relocation, paths):
            raise UnfaithfulCopy(
                f"{program.name} reads {file} in place of the version to be tested; name it by a relative path"
            )
    if not fields and _ran_python(program, relocation) and (install := _editable_install(program, relocation)):
        raise UnfaithfulCopy(
            f"{program.name} ignores or replaces PYTHONPATH, so {install} cannot be pointed at the code to be tested;"
            " have the command add to $PYTHONPATH, or set it in the check's `env`"
        )
    return execution


def _environment(inherited: Mapping[str, str], relocation: Relocation, cwd: str, notes: str) -> dict[str, str]:
    variables = {
        name: relocation.text(value) for name, value in inherited.items() if name not in _GIT_LOCATION_VARIABLES
    }
    is_copy = relocation.target != relocation.workspace
    variables |= switches_anywhere(relocation.target / cwd)
    variables |= switches_elsewhere(relocation.target, cwd, variables, is_copy=is_copy)
    # File times lag the system clock by up to a tick, so the beginning is taken from a file too.
    variables["VERIFIER_BEGAN"] = str(os.stat(notes).st_ctime)
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [_GUARD, variables.get("PYTHONPATH")]))
    variables["VERIFIER_GUARD"] = _GUARD
    variables["VERIFIER_RELOCATION"] = "\n".join(map(str, [notes, relocation.target, *relocation.origins]))
    return variables


def _managed_environment(program: Program, relocation: Relocation, inherited: Mapping[str, str]) -> dict[str, str]:
    """Poetry and Pipenv name an environment after the project's path, and would make an empty one for a copy."""
    for origin in relocation.origins:
        if (origin / program.cwd).is_dir() and (variables := managed_environment(program, origin, inherited)):
            return variables
    return {}


def _shared_environments(variables: Mapping[str, str], relocation: Relocation) -> set[Path]:
    """Return the virtual environments outside the checkout that the variables tell tools to install into."""
    named = (Path(variables.get(name, "")) for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"))
    outside = (folder for folder in named if folder.is_absolute() and not folder.is_relative_to(relocation.target))
    return set(filter(is_movable_environment, outside))


def _with_own_environments(
    program: Program, variables: dict[str, str], shared: set[Path], scratch: Path
) -> tuple[Program, dict[str, str]]:
    for number, environment in enumerate(shared):
        own = Relocation(scratch / f"environment-{number}", environment, environment)
        try:
            copy_environment(environment, own.target)
        except OSError as error:
            raise UnfaithfulCopy(f"cannot copy {environment}, which {program.name} installs into: {error}") from error
        program = program.with_words(own.text)
        variables = {name: own.text(value) for name, value in variables.items()}
    return program, variables


def _is_other_file(file: Path, relocation: Relocation, paths: Collection[str]) -> bool:
    inside = relocation.relative(Path(os.path.realpath(file)))
    return inside is not None and inside.as_posix() in paths and not _same(file, relocation.target / inside)


def _is_other_version(file: Path, module: str, relocation: Relocation, paths: Collection[str]) -> bool:
    sources = [relocation.target / path for path in paths if f"/{path}".endswith(f"/{module}")]
    return bool(sources) and not any(_same(file, source) for source in sources)


def _same(one: Path, other: Path) -> bool:
    if one.is_file() and other.is_file():
        return filecmp.cmp(one, other, shallow=False)
    return one.is_file() == other.is_file()


def _ran_python(program: Program, relocation: Relocation) -> bool:
    if not program.runs_tests:
        return False
    is_copy = relocation.target != relocation.workspace
    has_left_mark = is_copy and (relocation.target / program.cwd / PYTHON_RUN_MARK).exists()
    return has_left_mark or any(re.search(PYTHON_PROGRAMS, word) for word in program.argv)


def _editable_install(program: Program, relocation: Relocation) -> Path | None:
    for environment in _environments(program, relocation):
        for pattern in ("*.pth", "*editable*.py"):
            for file in environment.glob(f"lib/*/site-packages/{pattern}"):
                if any(os.fsencode(origin) in file.read_bytes() for origin in relocation.origins):
                    return file
    return None


def _environments(program: Program, relocation: Relocation) -> Iterator[Path]:
    for origin in relocation.origins:
        near = [*origin.iterdir(), *(origin / program.cwd / word / "../.." for word in program.argv if "/bin/" in word)]
        if program.look_up:
            near += (origin / program.cwd).glob("*env")
        yield from filter(is_environment, (Path(os.path.normpath(folder)) for folder in near))
