"""Defines the commands, each in a file of its own."""
