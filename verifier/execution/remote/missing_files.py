"""Git-ignored files are not sent to the pool. A run that fails for lack of one is an error, not a failure."""

import re
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.execution.model import Execution, Program
from verifier.workspace import Workspace
from verifier.workspace.folders import is_by_product, is_dependency

_NO_PACKAGE = re.compile(r"No module named|Cannot find (module|package)|missing packages|: (command )?not found")
_PACKAGE = re.compile(r"""(?:No module named|Cannot find (?:module|package)) ['"]([\w@][\w./@-]*)""")
_NO_FILE = re.compile(r"no such file|ENOENT|FileNotFound|cannot open", re.IGNORECASE)


def require_no_missing_files(program: Program, execution: Execution, workspace: Workspace, *, has_setup: bool) -> None:
    if execution.succeeded:
        return
    lines = execution.printed.splitlines()
    no_package = None
    if not has_setup:
        no_package = next(filter(_NO_PACKAGE.search, lines), None)
    no_file = [line for line in lines if _NO_FILE.search(line)]
    if not no_package and not no_file:
        return
    for entry in workspace.ignored():
        path = Path(workspace.root, entry)
        if is_dependency(path):
            line = no_package
        elif is_by_product(entry):
            continue
        else:
            line = next((complaint for complaint in no_file if _mentions_local_file(complaint, path, entry)), None)
        if line:
            raise CannotJudge(
                f"{program.name} fails on {execution.ran_on}, which lacks the ignored {entry} ({line.strip()[:200]});"
                " have the contract's `setup` make it"
            )


def require_same_packages(program: Program, at_start: Execution, now: Execution) -> None:
    """Raise if the member lacks a package in both runs. Otherwise the failures would be allowed as old ones."""
    before, after = ({*_PACKAGE.findall(run.printed)} for run in (at_start, now))
    if (lacking := sorted(before & after)) and not now.succeeded:
        raise CannotJudge(
            f"{program.name} fails on {now.ran_on}, which lacks the package {lacking[0]}; give the contract a `setup`"
        )


def _mentions_local_file(line: str, path: Path, entry: str) -> bool:
    """Tell whether the line names something at or under `path` that this machine has."""
    found = re.findall(rf"""(?<![\w.-]){re.escape(entry)}(/[^\s'":]*|(?![\w.-]))""", line)
    return any(Path(f"{path}{rest}").exists() for rest in found)
