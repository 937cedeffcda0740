"""Reads what English Markdown plainly asserts about tests, lint, types, changes, commits and pushes."""

from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.reading import read_statements

__all__ = ["Statement", "read_statements"]
