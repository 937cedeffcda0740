"""Sets limits that every host can meet."""

HOOK_TIMEOUT = 86_400
"""A host allows a hook that waits this many seconds. It covers any contract, so editing one needs no new `init`."""
LONGEST_WAIT = HOOK_TIMEOUT - 400
LONGEST_RUN = 14_400
"""No program gets more seconds than this."""
MOST_ATTEMPTS = 9
"""A host may send an agent back no more than 8 times in a row."""
CONTEXT_LIMIT = 9_500
"""Hosts cap the text that a hook adds at 10,000 characters."""
RESULT_LIMIT = 30_000
"""This limits a verdict that takes the place of a tool's result."""
MAX_WORDS_READ = 20_000
"""Claims are looked for in this many characters of an agent's words."""
MAX_REDIRECT = 4000
"""Two redirects of this length fit in CONTEXT_LIMIT."""
