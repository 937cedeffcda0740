"""Chooses, from all that a project runs, the commands that will judge an agent."""
