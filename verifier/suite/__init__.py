"""Runs test commands and compares their results. No other code does either."""
