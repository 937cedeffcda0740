"""The time from an agent's stop to its verdict under the starter, against one run of a project's own suite."""
