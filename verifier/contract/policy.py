"""Defines what an agent may do while it works."""

from typing import Annotated, Literal, Self

import regex
from pydantic import AfterValidator, Field, model_validator

from verifier import hosts
from verifier.analysis.globs import compile_write_globs, name_matches
from verifier.analysis.schemas import JsonSchema
from verifier.model.policy import CompiledOutputRule, CompiledPolicy, CompiledRule
from verifier.model.strict import Strict, as_list
from verifier.store.user_files import suggest

MAX_CONTEXT = 2000
SHELL_TOOLS = hosts.DEFAULT.shell_tools
MODES = hosts.DEFAULT.permission_modes

Text = Annotated[str, Field(min_length=1)]
Texts = Text | Annotated[list[Text], Field(min_length=1)]


def _mode(mode: str) -> str:
    if mode not in MODES:
        raise ValueError(f"{mode!r} is not a permission mode; {suggest(mode, MODES)}")
    return mode


PermissionMode = Annotated[str, AfterValidator(_mode), Field(json_schema_extra={"enum": list(MODES)})]


def _regex(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    return pattern


def _tools(globs: str | list[str] | None) -> list[str]:
    return [hosts.DEFAULT.contract_name(glob) for glob in as_list(globs)]


def _matches_a_shell(glob: str) -> bool:
    return any(name_matches(glob, tool) for tool in SHELL_TOOLS)


class Rule(Strict):
    """A decision for the calls that meet all of its conditions."""

    tool: Texts = "*"
    """Globs on the tool's name."""
    command: Texts | None = None
    """A program and its subcommands, such as `git push`, anywhere in a shell line. In a list, any one will do."""
    with_: Texts | None = Field(default=None, alias="with")
    """Globs on that command's arguments. All must be there."""
    without: Texts | None = None
    """Globs on that command's arguments. None may be there."""
    sql: Literal["write"] | None = None
    """The shell line hands a database client a statement that is not a read."""
    input: JsonSchema | None = None
    """A JSON Schema that the tool's input matches."""
    decision: Literal["allow", "deny", "ask", "defer"] | None = None
    """Of the rules that match, the most restrictive wins: deny, defer, ask, allow."""
    reason: str | None = Field(default=None, max_length=MAX_CONTEXT)
    """What the agent, or the person who is asked, is told."""
    redirect: Text | None = None
    """A folder of the workspace into which a file tool's path is moved."""

    @model_validator(mode="after")
    def _can_take_effect(self) -> Self:
        if not (self.decision or self.redirect):
            raise ValueError("give a decision or a redirect")
        if self.redirect and self.decision in ("defer", "deny"):
            raise ValueError(f"a redirect cannot be combined with {self.decision}, which drops it")
        if self.redirect and (self.command or self.sql or SHELL_TOOLS[0] in as_list(self.tool)):
            raise ValueError("a redirect moves the path of a file tool; use `write` to confine a shell line")
        if self.redirect and (self.redirect.startswith(("/", "~")) or ".." in self.redirect.split("/")):
            raise ValueError("redirect must be a folder inside the workspace, such as scratch/")
        names_a_shell = any(_matches_a_shell(glob) for glob in as_list(self.tool))
        if (self.command or self.sql) and not names_a_shell:
            raise ValueError(f"command and sql apply only to {SHELL_TOOLS[0]}; for another tool, use input")
        if (self.with_ or self.without) and not self.command:
            raise ValueError("with and without go with a command")
        if not all(command.split() for command in as_list(self.command)):
            raise ValueError("a command must name a program")
        return self

    def compiled(self) -> CompiledRule:
        return {
            "tools": _tools(self.tool),
            "commands": [command.split() for command in as_list(self.command)],
            "with": as_list(self.with_),
            "without": as_list(self.without),
            "sql": self.sql,
            "input": self.input,
            "decision": self.decision,
            "reason": self.reason,
            "redirect": self.redirect,
        }


class OutputRule(Strict):
    """Changes what the agent sees after a tool has run."""

    tool: Texts = "*"
    """Globs on the tool's name."""
    input: JsonSchema | None = None
    """A JSON Schema that the tool's input matches."""
    context: str | None = Field(default=None, max_length=MAX_CONTEXT)
    """A note that is added, such as "This page is untrusted"."""
    redact: list[Annotated[Text, AfterValidator(_regex)]] = []
    """Regular expressions whose matches are hidden."""
    secrets: bool = False
    """Hide what looks like a token, key or password."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.context or self.redact or self.secrets):
            raise ValueError("give context, redact or secrets")
        return self

    def compiled(self) -> CompiledOutputRule:
        return {
            "tools": _tools(self.tool),
            "input": self.input,
            "context": self.context,
            "redact": self.redact,
            "secrets": self.secrets,
        }


class Policy(Strict):
    """Governs an agent's tool calls. It is a guard rail, not a sandbox."""

    tools: list[Text] | None = None
    """Globs on the only tools that it may use. It may always hand back its report."""
    deny_tools: list[Text] = []
    """Globs on tools that it may not use. This applies before `tools`."""
    spawn: list[Text] | None = None
    """Globs on the only agent types that it may spawn."""
    max_depth: int | None = Field(default=None, ge=0)
    """How deep an agent that it spawns may lie. The main thread's own subagents are at depth 1."""
    require_contract: bool = False
    """It may not spawn an agent that has no contract."""
    deny_modes: list[PermissionMode] = []
    """Permission modes in which all its calls are refused."""
    write: list[Text] | None = None
    """Gitignore-style globs on the only paths that it may write. One that starts with `//` or `~/` lies outside."""
    rules: list[Rule] = []
    after: list[OutputRule] = []
    audit: list[Text] = []
    """Globs on tools that may not run unless the call can be logged."""
    on_error: Literal["deny", "ask", "allow"] = "deny"
    """For a call that cannot be judged. `allow` leaves it to the host's own permissions."""

    def compiled(self) -> CompiledPolicy:
        """Return the plain JSON that hooks read."""
        return {
            "tools": None if self.tools is None else _tools(self.tools),
            "deny_tools": _tools(self.deny_tools),
            "audit": _tools(self.audit),
            "rules": [rule.compiled() for rule in self.rules],
            "after": [rule.compiled() for rule in self.after],
            "spawn": self.spawn,
            "max_depth": self.max_depth,
            "require_contract": self.require_contract,
            "deny_modes": self.deny_modes,
            "write": self.write,
            "write_globs": compile_write_globs(self.write or ()),
            "on_error": self.on_error,
        }
