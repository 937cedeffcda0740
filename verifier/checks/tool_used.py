"""Holds the `tool_used` check."""

from typing import Literal

from pydantic import Field

from verifier import hosts
from verifier.analysis.globs import name_matches
from verifier.analysis.selectors import Values
from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.model.tool_call import ToolCall


class ToolUsed(Check):
    """You must call this tool yourself, and the call must succeed."""

    type: Literal["tool_used"]
    tool: Values
    """A glob on the tool's name. With a list, each must have been used."""
    min: int = Field(default=1, ge=1)
    """The fewest successful calls."""

    def needs_transcript(self, context: Context) -> bool:
        return True

    def evaluate(self, context: Context) -> Finding:
        globs = context.texts(self.tool)
        if not globs:
            return Finding("skipped", "no tools to look for")
        enough, problems = [], []
        for glob in globs:
            outcomes = [bool(call.succeeded) for call in context.transcript.calls if _is_named(call, glob)]
            good = sum(outcomes)
            noun = "call" if good == 1 else "calls"
            found = f"{good} successful {noun} of {glob}"
            if good >= self.min:
                enough.append(found)
            else:
                if failed := len(outcomes) - good:
                    found += f" ({failed} more did not succeed)"
                problems.append(f"{found}, and the task needs {self.min}. Use the tool, then report again")
        if problems:
            return Finding("failed", listed(problems))
        return Finding("passed", listed(enough))


def _is_named(call: ToolCall, glob: str) -> bool:
    return name_matches(glob, call.name) or name_matches(hosts.DEFAULT.contract_name(glob), call.contract_name)
