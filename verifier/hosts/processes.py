"""Reads the command line of a running host. No event tells a hook which options the host was started with."""

import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress


def arguments_of(pid: int | None) -> list[str]:
    """Return the process's arguments, or none if it has ended."""
    if pid is None:
        return []
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            return os.fsdecode(file.read()).split("\0")[1:-1]
    except OSError:
        return split_listing(_ask_ps(pid, "args"))[1:]


def program_of(pid: int | None) -> str:
    """Return the path of the process's program, or "" if it has ended."""
    if pid is None:
        return ""
    try:
        return os.readlink(f"/proc/{pid}/exe")
    except OSError:
        return _ask_ps(pid, "comm")


def has_variable(pid: int | None, name: str) -> bool:
    """Tell whether the process was started with a value for the variable."""
    if pid is None:
        return False
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            entries = os.fsdecode(file.read()).split("\0")
    except OSError:
        entries = _ask_ps(pid, "args", "-E").split()
    return any(entry.startswith(f"{name}=") and entry != f"{name}=" for entry in entries)


def option_values(arguments: Sequence[str], *names: str, most: int | None = None) -> list[str] | None:
    """Return the values of every use of an option, at `most` so many for each use, or None if it is not used."""
    if "--" in arguments:
        arguments = arguments[: arguments.index("--")]
    uses: list[list[str]] = []
    values: list[str] = []
    for argument in arguments:
        if not argument.startswith("-"):
            values.append(argument)
            continue
        name, has_value, value = argument.partition("=")
        values = [value] if has_value else []
        if name in names:
            uses.append(values)
    if not uses:
        return None
    found = []
    for use in uses:
        found += use[:most]
    return found


def last_value(arguments: Sequence[str], *names: str) -> str | None:
    values = option_values(arguments, *names, most=1)
    return values[-1] if values else None


def split_listing(line: str) -> list[str]:
    """Split a command line that `ps` has joined with spaces. JSON and a rule's parentheses stay whole."""
    words = []
    while line := line.lstrip():
        end = len(line.split(maxsplit=1)[0])
        if "{" in line[:end]:
            with suppress(ValueError):
                end = json.JSONDecoder().raw_decode(line, line.index("{"))[1]
        elif "(" in line[:end]:
            end = max(end, line.partition(" --")[0].rfind(")") + 1)
        words.append(line[:end])
        line = line[end:]
    return words


def _ask_ps(pid: int, field: str, *options: str) -> str:
    try:
        listed = subprocess.run(["/bin/ps", "-ww", *options, "-o", f"{field}=", "-p", str(pid)], capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(listed.stdout).strip()
