"""Follows a command through the rules and scripts of a project, down to the programs that it starts."""
