"""Reads the results of a test run, from JUnit files or from what the runner prints."""
