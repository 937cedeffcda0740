"""Decides which folder is an agent's workspace."""

import os
from collections.abc import Iterator

from verifier.store.folders import is_work_tree


def locate(project: str, cwd: str) -> str:
    """Return the project's folder inside the work tree that holds `cwd`, or the project itself for any other `cwd`."""
    project = os.path.realpath(project)
    if home := next(work_trees_above(project), None):
        for top in work_trees_above(os.path.realpath(cwd)):
            if top == home or common_folder(top) == common_folder(home):
                return os.path.normpath(os.path.join(top, os.path.relpath(project, home)))
    return project


def work_trees_above(folder: str) -> Iterator[str]:
    """Yield the folders at or above this one that hold a `.git`, nearest first."""
    while True:
        if is_work_tree(folder):
            yield folder
        if folder == os.path.dirname(folder):
            return
        folder = os.path.dirname(folder)


def common_folder(top: str) -> str:
    """Return the git folder that all work trees of one repository share."""
    return os.path.realpath(_follow(_follow(f"{top}/.git") + "/commondir").removesuffix("/commondir"))


def git_folder(top: str) -> str:
    """Return the git folder of this work tree alone."""
    return os.path.realpath(_follow(f"{top}/.git"))


def _follow(path: str) -> str:
    if not os.path.isfile(path):
        return path
    with open(path, "rb") as file:
        target = os.fsdecode(file.read().removeprefix(b"gitdir: ").rstrip(b"\r\n"))
    return os.path.join(os.path.dirname(path), target)
