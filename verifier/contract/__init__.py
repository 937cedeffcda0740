"""Defines contracts, and loads them with errors that name the place and the fix."""
