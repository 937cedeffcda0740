"""Defines names for types. Hooks import this only for type checking."""

from typing import Any, Literal

Json = dict[str, Any]
Mode = Literal["enforce", "observe"]
Permission = Literal["allow", "deny", "ask", "defer"]

ToolKind = Literal["shell", "write", "read", "fetch", "spawn", "hand-back", "other"]
"""A `read` is any tool that changes no file. An `other` may do anything."""

JobKind = Literal["stop", "handback", "late", "turn", "output", "team_check", "try", "incomplete", "examine"]
"""`stop` and `handback` judge the report that an agent hands in, and `late` an agent whose stop we missed. A main
agent's `turn`, and `output` in an agent's own schema, have words in place of a report. A `team_check` and a `try`
have neither. `incomplete` records an end that was not the agent's choice. `examine` gives no verdict, and only
has the examiner write its tests."""

EventKind = Literal[
    "session_start",
    "settings_change",
    "agent_start",
    "before_tool",
    "after_tool",
    "agent_stop",
    "agent_error",
    "prompt",
    "wake",
    "task_created",
    "task_completed",
    "teammate_idle",
    "turn_end",
    "session_end",
]
"""`wake` comes beside a `prompt`, on a host that needs a second hook to wake an idle parent."""
