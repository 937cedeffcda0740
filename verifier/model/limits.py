"""Limits that every host can meet."""

HOOK_TIMEOUT = 86_400
"""What a host allows a hook that waits. It covers any contract, so editing one needs no new `init`."""
LONGEST_WAIT = HOOK_TIMEOUT - 400
MOST_ATTEMPTS = 9
"""A host may send an agent back no more than 8 times in a row."""
CONTEXT_LIMIT = 9_500
"""Hosts cap the text that a hook adds at 10,000 characters."""
RESULT_LIMIT = 30_000
"""For a verdict that takes the place of a tool's result."""
MAX_WORDS_READ = 20_000
"""The characters of an agent's words in which claims are looked for."""
MAX_REDIRECT = 4000
"""Two of them fit in CONTEXT_LIMIT."""
