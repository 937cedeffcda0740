"""Runs a program in a copy or a worktree, and checks that it did not load code from the original checkout."""

import filecmp
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.execution.execute import execute
from verifier.execution.model import Execution, Program, UnfaithfulCopy
from verifier.execution.relocation import Relocation
from verifier.execution.scratch import scratch_folder
from verifier.workspace.folders import is_environment

_GUARD = str(Path(__file__).with_name("guard"))
_GIT_LOCATION_VARIABLES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
_WHICH_ENVIRONMENT = {"poetry": ("env", "info", "--path"), "pipenv": ("--venv",)}
_QUESTION_SECONDS = 30
_NAMES_PYTHON = re.compile(r"\b(python[\d.]*|pytest)(\s|$)")


def execute_relocated(
    program: Program,
    relocation: Relocation,
    environment: Mapping[str, str],
    log: Path | None,
    *,
    paths: Collection[str],
) -> Execution:
    """`paths` are the files in which the checkouts may differ. Raises UnfaithfulCopy if other code was tested."""
    with scratch_folder("verifier-reads-") as scratch:
        notes = scratch / "notes"
        notes.touch()
        moved = replace(program, argv=tuple(map(relocation.text, program.argv)), env={}, label=program.name)
        variables = _environment({**environment, **program.env}, relocation, program.cwd, str(notes))
        variables |= _managed_environment(program, relocation, {**environment, **program.env})
        execution = execute(moved, relocation.target, variables, log)
        fields = os.fsdecode(notes.read_bytes()).split("\0")[:-1]
    for file, module in dict.fromkeys(zip(fields[::2], fields[1::2], strict=False)):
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
            " set PYTHONPATH in the check's `env` instead"
        )
    return execution


def _environment(inherited: Mapping[str, str], relocation: Relocation, cwd: str, notes: str) -> dict[str, str]:
    variables = {
        name: relocation.text(value) for name, value in inherited.items() if name not in _GIT_LOCATION_VARIABLES
    }
    # Cargo trusts file times, so in a folder that checkouts share it would run one's build for another.
    target = str(relocation.target / cwd / "target")
    variables |= {"CARGO_TARGET_DIR": target, "CARGO_BUILD_BUILD_DIR": target}
    if (relocation.target / cwd / ".venv").is_symlink() or (relocation.target / ".venv").is_symlink():
        variables["UV_NO_SYNC"] = "1"  # it would install the copy into the user's environment
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [_GUARD, variables.get("PYTHONPATH")]))
    variables["VERIFIER_RELOCATION"] = "\n".join(map(str, [notes, relocation.target, *relocation.origins]))
    return variables


def _managed_environment(program: Program, relocation: Relocation, inherited: Mapping[str, str]) -> dict[str, str]:
    """Poetry and Pipenv name an environment after the project's path, and would make an empty one for a copy."""
    question = _WHICH_ENVIRONMENT.get(os.path.basename(program.argv[0]))
    if question is None or "VIRTUAL_ENV" in inherited:
        return {}
    for origin in relocation.origins:
        with suppress(CannotJudge):
            asked = execute(
                Program((program.argv[0], *question), _QUESTION_SECONDS, cwd=program.cwd), origin, inherited
            )
            folder = asked.output.strip().rpartition("\n")[2]
            if asked.succeeded and is_environment(Path(folder)):
                return {"VIRTUAL_ENV": folder}
    return {}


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
    is_named = any(map(_NAMES_PYTHON.search, program.argv))
    is_copy = relocation.target != relocation.workspace
    return program.runs_tests and (
        is_named or (is_copy and (relocation.target / program.cwd / ".pytest_cache").exists())
    )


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
        yield from filter(is_environment, (Path(os.path.normpath(folder)) for folder in near))
