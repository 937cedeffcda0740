"""Claude Code's tool names and limits, which hooks and checks both need."""

AGENT_TOOLS = ("Agent", "Task")
FILE_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
HAND_BACK_TOOLS = ("SubagentHandback", "StructuredOutput")

HOOK_TIMEOUT = 86_400
"""What the host allows a hook that waits. It covers any contract, so editing one needs no new `init`."""
LONGEST_WAIT = HOOK_TIMEOUT - 400
MAX_REDIRECT = 4000
"""Two of them fit in a hook's context, which the host caps at 10,000 characters."""
