"""Asks jj what happened during a run. Git's reflog has one wording for all that jj does, or there is no reflog."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from verifier.workspace.git import TIMEOUT_SECONDS
from verifier.workspace.objects import borrow
from verifier.workspace.trees import Workspace

EXPORT = "export from jj"
"""This is the reflog's action whenever jj moves git's HEAD."""

_MAX_OPERATIONS = 2000
_OPERATION = r'id ++ " " ++ time.end().format("%s%.6f") ++ "\n"'
_COMMIT = r'commit_id ++ "\n"'
# A fetch makes commits too: it rebases those whose parents have moved.
_MAKER = r"""if(operation, if(
    !(operation.description().starts_with("fetch") && commit.contained_in("::remote_bookmarks()")),
    commit.commit_id() ++ " " ++ operation.id() ++ "\n"))"""


@dataclass(frozen=True)
class JjHistory:
    """This is what jj did between two snapshots. Its commits are git's, and the workspace's store can read them."""

    top: str
    start: str
    end: str
    """These are the first parents of the working copy, where git's HEAD is if there is one."""
    working_copy: list[str]
    """This holds the working copy's last commit, if that is not the one of the start."""
    made: set[str]
    left: str | None
    """This is the commit of the start, if the working copy has left it for another line of work."""
    bookmarked: set[str]


def jj_history(workspace: Workspace, began: float, ended: float) -> JjHistory | None:
    """Return what jj did in the workspace between two times, or None if it did nothing or cannot be asked."""
    top = _top_of(workspace)
    if top is None:
        return None
    try:
        return _history(workspace, top, began, ended)
    except (OSError, subprocess.SubprocessError):
        return None


def _top_of(workspace: Workspace) -> str | None:
    root = Path(workspace.root)
    folders = [Path(workspace.top)] if workspace.is_repository else [root, *root.parents]
    return next((str(folder) for folder in folders if os.path.isdir(folder / ".jj/working_copy")), None)


def _history(workspace: Workspace, top: str, began: float, ended: float) -> JjHistory | None:
    def jj(operation: str, *arguments: str) -> list[str]:
        # At a given operation, jj takes no snapshot and records nothing.
        command = ["jj", f"--at-operation={operation}", "--no-pager", "--color=never", *arguments]
        done = subprocess.run(
            command, cwd=top, env=workspace.session, input=b"", capture_output=True, timeout=TIMEOUT_SECONDS, check=True
        )
        return os.fsdecode(done.stdout).splitlines()

    def commits(operation: str, revisions: str) -> list[str]:
        return jj(operation, "log", "--no-graph", "-r", revisions, "-T", _COMMIT)

    listed = map(str.split, jj("@", "operation", "log", "--no-graph", f"--limit={_MAX_OPERATIONS}", "-T", _OPERATION))
    times = {name: float(time) for name, time in listed}
    during = [name for name, time in times.items() if began <= time <= ended]
    first = next((name for name, time in times.items() if time < began), None)
    if not during or first is None:
        return None
    last = during[0]
    [was], [start] = commits(first, "@"), commits(first, "first_parent(@)")
    [now], [end] = commits(last, "@"), commits(last, "first_parent(@)")
    # The parent of a first commit is jj's root, which git does not have.
    if not start.strip("0") or not end.strip("0"):
        return None
    visited = " | ".join(f"at_operation({name}, @)" for name in during)
    versions = map(str.split, jj(last, "evolog", "--no-graph", "-r", f"{start}..({visited})", "-T", _MAKER))
    left = commits(last, f"heads(({was} | {start}) & ::visible_heads() ~ ::@)")
    if not workspace.is_repository:
        [git_folder] = jj(last, "git", "root")
        borrow(workspace.store, f"{git_folder}/objects")
    return JjHistory(
        top=top,
        start=start,
        end=end,
        working_copy=[now] if now != was else [],
        made={commit for commit, operation in versions if operation in during},
        left=next(iter(left), None),
        bookmarked=set(commits(last, "bookmarks() | remote_bookmarks()")),
    )
