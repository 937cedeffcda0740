"""Resolves a contract that extends the starter against one snapshot.

The result is cached, so that only a miss imports the models and the survey.
"""

from __future__ import annotations

import os
from zlib import crc32

from verifier.store.files import encode, read_cache, write_cache
from verifier.store.installation import installation_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.aliases import Json
    from verifier.model.contract import CompiledContract
    from verifier.model.project import Project
    from verifier.workspace import Workspace
    from verifier.workspace.git import Entry


def resolve(contract: CompiledContract, project: Project, workspace: Workspace, tree: str) -> CompiledContract:
    """Return the contract with the starter's checks for this tree. Raises ConfigError for an unreadable manifest."""
    extension = contract.extension
    if extension is None:
        return contract
    key = [installation_stamp(), contract.file, extension]
    file = f"{project.state}/resolved-{crc32(os.fsencode(contract.file)):08x}.json"
    cached = read_cache(file)
    if cached.get("key") != key or not _holds_for(cached, workspace, tree):
        from verifier.contract.compiling import resolved_fields
        from verifier.runners.detection.folders import ProjectFiles
        from verifier.runners.survey import survey

        files = ProjectFiles(workspace, tree)
        fields = resolved_fields(extension, survey(files), contract.file)
        read = sorted(files.texts)
        digest = _digest(workspace.entries(tree), set(read))
        cached = {"key": key, "tree": tree, "read": read, "digest": digest, "fields": fields}
        write_cache(file, cached)
    return contract.resolved_as(cached["fields"])


def _holds_for(cached: Json, workspace: Workspace, tree: str) -> bool:
    return bool(cached["tree"] == tree or cached["digest"] == _digest(workspace.entries(tree), set(cached["read"])))


def _digest(entries: Mapping[str, Entry], read: set[str]) -> str:
    """Return a digest of all that a survey saw: each path with its mode, and the content of the files that it read."""
    from hashlib import sha256

    modes = {path: mode for path, (mode, _) in entries.items()}
    contents = {path: content for path, (_, content) in entries.items() if path in read}
    return sha256(encode([modes, contents])).hexdigest()
