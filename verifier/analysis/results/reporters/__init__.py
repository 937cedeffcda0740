"""Reporters for runners that write no results we could read. Each runs inside its runner, from a copy in the run's
scratch folder, and leaves `results-PID.json` beside itself: a list of objects with the fields of a CaseResult."""
