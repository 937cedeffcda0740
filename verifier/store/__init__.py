"""Holds everything that we keep on disk.

Tool hooks load this package on every call, so it uses `os.path`, and imports the rest late: `pathlib`, `typing` and
`dataclasses` each take longer to import than a hook takes to work.
"""
