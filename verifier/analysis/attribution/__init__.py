"""Tells who made each change in a workspace."""

from verifier.analysis.attribution.owners import attribute
from verifier.analysis.attribution.writing_calls import written_by_name

__all__ = ["attribute", "written_by_name"]
