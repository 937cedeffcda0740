"""Whose doing each change in a workspace was."""

from verifier.analysis.attribution.acts import written_by_name
from verifier.analysis.attribution.owners import attribute

__all__ = ["attribute", "written_by_name"]
