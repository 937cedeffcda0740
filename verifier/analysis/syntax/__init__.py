"""Reads what source files say about tests and stubs from their syntax."""
