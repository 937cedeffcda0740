"""Draws the live view of `verifier watch`."""
