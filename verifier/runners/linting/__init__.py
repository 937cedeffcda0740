"""Reads what linters, type checkers and compilers print, and tells new findings from old ones."""
