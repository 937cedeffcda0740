"""Describes the rules of a compiled contract. Hooks import this only for type checking."""

from typing import Literal, NotRequired, TypedDict

from verifier.model.aliases import Json, Permission


class CompiledGlob(TypedDict):
    base: Literal["workspace", "home", "root"]
    regex: str
    include: bool
    fixed: NotRequired[str]
    """Outside the workspace, this is the part of the glob before any wildcard. It may go through a link."""


CompiledRule = TypedDict(
    "CompiledRule",
    {
        "tools": list[str],
        "commands": list[list[str]],
        "with": list[str],
        "without": list[str],
        "sql": Literal["write"] | None,
        "input": Json | None,
        "decision": Permission | None,
        "reason": str | None,
        "redirect": str | None,
    },
)


class CompiledOutputRule(TypedDict):
    tools: list[str]
    input: Json | None
    context: str | None
    redact: list[str]
    secrets: bool


class Hiding(TypedDict):
    """This is what all the rules on one call hide in its output."""

    patterns: list[str]
    secrets: bool


class CompiledPolicy(TypedDict):
    tools: list[str] | None
    deny_tools: list[str]
    spawn: list[str] | None
    max_depth: int | None
    require_contract: bool
    deny_modes: list[str]
    write: list[str] | None
    write_globs: list[CompiledGlob]
    rules: list[CompiledRule]
    after: list[CompiledOutputRule]
    audit: list[str]
    on_error: Literal["deny", "ask", "allow"]


class CompiledTripwire(TypedDict):
    calls: int | None
    unused: str | None
    seconds: float | None
    repeats: int | None
    action: Literal["redirect", "halt"]
    message: str | None


class CompiledTeam(TypedDict, total=False):
    task: Json | None
    completed: bool
    idle: bool
