"""Reads a project's CI and hooks as the scripts that they run."""
