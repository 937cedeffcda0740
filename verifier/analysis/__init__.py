"""Readers with no side effects: shell lines, test source, test results, reports, and who made each change."""
