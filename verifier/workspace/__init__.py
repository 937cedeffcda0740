"""Finds the folder that an agent works in, and records it as git trees. It uses only the standard library."""

from verifier.model.snapshot import Snapshot
from verifier.workspace.location import locate
from verifier.workspace.pruning import prune
from verifier.workspace.trees import Workspace

__all__ = ["Snapshot", "Workspace", "locate", "prune"]
