"""Reads shell lines, test source, test results, reports, and who made each change, with no side effects."""
