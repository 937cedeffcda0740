"""Runs the programs that checks name."""
