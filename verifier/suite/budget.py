"""Counts the runs that a check may need. With its timeout, that is how long a hook waits for the verdict."""

IN_WORKSPACE = 2
"""A run in the workspace is made again on a copy if the tree changes under it."""
WITHOUT_OTHERS = 2
"""A failure is judged again without what others changed, and then without what they may have changed."""
MAX_RETRIES = 2
"""A rerun in which one flaky test passes may have another that fails."""

COMMAND = IN_WORKSPACE + WITHOUT_OTHERS
LINT = COMMAND + 2
TESTS = COMMAND + 3
NO_REGRESSIONS = COMMAND + IN_WORKSPACE + 4
FAILS_BEFORE = COMMAND + WITHOUT_OTHERS + 4
ORIGINAL_TESTS = IN_WORKSPACE + 9 * (1 + WITHOUT_OTHERS)
