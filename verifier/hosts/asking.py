"""Holds what the hosts share in putting a question to a model."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress

from verifier.hosts.processes import arguments_of, program_of
from verifier.model.aliases import Json

PREFACE = "Answer the request below. You may read the files of the project, and can change nothing.\n\n"
"""This comes before the prompt, so that no host reads that as one of its own commands."""
_MAX_CAUSE = 200


def running_program(host_pid: int | None, pattern: str) -> list[str]:
    """Return the words that start the running host again, if its program or its script matches the pattern.

    Another program may have the pid by now, and an update may have removed the file.
    """
    words = [program_of(host_pid)]
    if os.path.basename(words[0]) in ("node", "bun"):
        words += [word for word in arguments_of(host_pid) if not word.startswith("-")][:1]
    exist = all(os.path.isabs(word) and os.path.isfile(word) for word in words)
    if exist and re.search(pattern, os.path.realpath(words[-1])):
        return words
    return []


def program_on_path(name: str, environment: Mapping[str, str]) -> list[str]:
    if found := shutil.which(name, path=environment.get("PATH", os.defpath)):
        return [os.path.abspath(found)]
    return []


def printed_rows(output: str, kind: str) -> list[Json]:
    """Return the JSON lines of that `type`. A host's warnings lie between them."""
    rows = []
    for line in output.split("\n"):
        with suppress(ValueError):
            row = json.loads(line)
            if isinstance(row, dict) and row.get("type") == kind:
                rows.append(row)
    return rows


def failure_of(program: str, said: str) -> str:
    """Return a short cause for a person, from what the program said."""
    cause = " ".join(said.split())[:_MAX_CAUSE]
    return f"{program} failed: {cause or 'it printed nothing'}"
