"""Puts together the scripts that the readers return."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.runners.detection.model import Script

MAX_VARIANTS = 20
_MAX_PATH = 1024
TOP = "\ue001"
"""This character stands for the top of the project, until the folder that a script runs in is known."""


def unreadable(source: str, error: ConfigError | RecursionError) -> Script:
    cause = " ".join(str(error).split())[:300]
    if isinstance(error, RecursionError):
        cause = "it is nested too deeply, or refers to itself"
    return Script("", source, left_out_because=f"it cannot be read: {cause}")


def placed(script: Script) -> Script:
    """Replace TOP with a relative path, and drop unknown variables. A script with no known folder is left out."""
    folder = posixpath.normpath(script.folder.replace(TOP, "."))
    reason = script.left_out_because
    if UNKNOWN in folder or "$" in folder:
        folder, reason = ".", reason or "its folder is only known when it runs"
    elif len(folder) > _MAX_PATH or folder.startswith(("/", "~")) or folder.split("/")[0] == "..":
        folder, reason = ".", reason or "its folder is outside the project"
    env = {name: from_folder(value, folder) for name, value in script.env.items() if UNKNOWN not in value}
    return replace(script, text=from_folder(script.text, folder), folder=folder, env=env, left_out_because=reason)


def from_folder(text: str, folder: str) -> str:
    """Make the paths that start with TOP relative to a folder."""
    if TOP not in text:
        return text
    for above in (PurePosixPath(folder), *PurePosixPath(folder).parents):
        way_up = posixpath.relpath(f"/{above}", f"/{folder}")
        text = re.sub(rf"""{TOP}/{re.escape(str(above))}(?![^/\s'":])""", way_up, text)
    return text.replace(TOP, way_up)


def distinct(scripts: Iterable[Script]) -> list[Script]:
    """Return each script once. One that is left out gives way to the same one that is not."""
    found: dict[object, Script] = {}
    for script in scripts:
        key = (script.text or script.left_out_because, script.folder, frozenset(script.env.items()))
        if key not in found or (found[key].left_out_because and not script.left_out_because):
            found[key] = script
    return list(found.values())


def variants(scripts: Iterable[Script]) -> list[Script]:
    """Return the different forms that a matrix gives one step, and say so if there are too many."""
    found = sorted(distinct(scripts), key=lambda script: script.left_out_because is not None)
    if len(found) <= MAX_VARIANTS:
        return found
    next_one = found[MAX_VARIANTS]
    reason = next_one.left_out_because or f"only the first {MAX_VARIANTS} variants of a step are run"
    return [*found[:MAX_VARIANTS], replace(next_one, left_out_because=reason)]
