"""Finds out whether the gate is on, and says what to do if it is not."""
