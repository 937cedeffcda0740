"""Detects a build tool that runs the tests of every folder that has its manifest."""

from dataclasses import replace

from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram


def detect_build_tool(
    folder: Folder,
    program: DetectedProgram,
    manifests: tuple[str, ...],
    *,
    wrapper: str | None = None,
    builds_nested: bool = True,
) -> list[DetectedProgram]:
    """Return `program` as it runs in `folder`, if that has one of the manifests.

    `wrapper` is a script in the project that takes the program's place. With `builds_nested`, a run also covers the
    manifests in the folders below.
    """

    def has_manifest(candidate: Folder) -> bool:
        return any(map(candidate.has, manifests))

    if not has_manifest(folder) or (builds_nested and any(map(has_manifest, folder.and_parents[1:]))):
        return []
    if wrapper and folder.project.is_executable(folder.path(wrapper)):
        return [replace(program, folder=folder.name, run=[wrapper, *program.run[1:]])]
    return [replace(program, folder=folder.name)]
