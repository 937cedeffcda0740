"""Judges a branch or a stored transcript outside a session."""
