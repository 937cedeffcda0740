"""Holds a file for each test runner, and the table of linters. `base` is the protocol, and `registry` the list."""
