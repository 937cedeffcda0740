"""Detects a build tool that runs the tests of every folder that has its manifest."""

import os
import shutil
from dataclasses import replace

from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram

JVM_SOURCES = ("*.java", "*.kt", "*.groovy", "*.scala")


def detect_build_tool(
    folder: Folder,
    program: DetectedProgram,
    manifests: tuple[str, ...],
    *,
    wrapper: str | None = None,
    builds_nested: bool = True,
    needs: str | None = None,
) -> list[DetectedProgram]:
    """Return `program` as it runs in `folder`, if that has one of the manifests.

    `wrapper` is a script in the project that takes the program's place. With `builds_nested`, a run also covers the
    manifests in the folders below. `needs` is the program that must be installed, if the command starts with another.
    """

    def has_manifest(candidate: Folder) -> bool:
        return any(map(candidate.has, manifests))

    if not has_manifest(folder) or (builds_nested and any(map(has_manifest, folder.and_parents[1:]))):
        return []
    found = replace(program, folder=folder.name, sources=(*program.sources, *manifests))
    if wrapper and os.access(folder.path / wrapper, os.X_OK):
        return [replace(found, run=[wrapper, *program.run[1:]])]
    needs = needs or program.run[0]
    if not shutil.which(needs):
        return [replace(found, missing=f"{needs} is not installed")]
    return [found]
