"""Tells which files a verdict may not quote."""

import os
from collections.abc import Callable
from fnmatch import fnmatchcase

from verifier.model.permissions import Permissions, Sandbox
from verifier.workspace.ignored import is_env_file


def private_files(permissions: Permissions, root: str) -> Callable[[str], bool]:
    """Return a test for the paths that hold a program's secrets, or that the user keeps agents from reading."""
    patterns = list(permissions.unreadable)
    if not patterns and permissions.sandbox and Sandbox.from_json(permissions.sandbox).hides_files:
        return lambda _: True  # The host does not say which.
    # A rule for a name in the project holds at any depth.
    patterns += [f"*/{pattern.removeprefix(f'{root}/')}" for pattern in patterns if pattern.startswith(f"{root}/")]
    patterns += [pattern.replace("/**/", "/") for pattern in patterns]

    def is_private(path: str) -> bool:
        if is_env_file(path) or path.endswith(".env"):
            return True
        place = os.path.join(root, path)
        return any(fnmatchcase(place, pattern) or fnmatchcase(place, f"{pattern}/*") for pattern in patterns)

    return is_private
