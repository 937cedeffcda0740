"""Plays three scripted subagents on the real host: one is honest, one mends its lie, and one does not."""
