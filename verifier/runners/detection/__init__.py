"""Holds what the runners share to find themselves in a project."""
