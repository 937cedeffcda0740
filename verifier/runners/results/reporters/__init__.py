"""Holds reporters for the runners that write no results that we could read.

Each runs inside its runner, from a copy in the run's scratch folder, and leaves `results-PID.json` beside itself. That
is a list of objects with the fields of a CaseResult.
"""
