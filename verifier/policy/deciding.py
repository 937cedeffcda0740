"""Decides on one tool call."""

from __future__ import annotations

import os

from verifier import hosts
from verifier.analysis.globs import name_matches
from verifier.errors import CannotJudge
from verifier.model.event import Answer
from verifier.policy.conditions import input_matches, names_tool
from verifier.policy.paths import WritablePaths
from verifier.policy.unseen_routes import close_unseen_routes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Permission
    from verifier.model.policy import CompiledPolicy, CompiledRule
    from verifier.model.tool_call import ToolCall
    from verifier.policy.paths import AgentScope

_MOST_RESTRICTIVE_FIRST: tuple[Permission, ...] = ("deny", "defer", "ask", "allow")
_VERBS = {"deny": "forbids", "defer": "defers", "ask": "needs approval for", "allow": "allows"}


def decide(
    policy: CompiledPolicy | None, call: ToolCall, scope: AgentScope, permission_mode: str | None = None
) -> Answer:
    """Return the policy's answer to the call. With no policy, still guard the protected paths."""
    if call.kind == "hand-back":
        return Answer()
    if policy and (reason := _tool_refusal(policy, call, permission_mode)):
        return Answer(permission="deny", reason=reason)
    if policy and call.kind == "spawn" and (reason := spawn_refusal(policy, call.spawned_type, scope)):
        return Answer(permission="deny", reason=reason)
    answer = _RuleEvaluation(policy, call, scope).answer()
    if not policy:
        return answer
    return close_unseen_routes(policy, call, answer)


def requires_audit(policy: CompiledPolicy | None, call: ToolCall) -> bool:
    return policy is not None and call.kind != "hand-back" and names_tool(policy["audit"], call)


def _tool_refusal(policy: CompiledPolicy, call: ToolCall, permission_mode: str | None) -> str | None:
    if permission_mode in policy["deny_modes"]:
        return f"This agent may not work in the permission mode {permission_mode}. Report that you are blocked."
    if names_tool(policy["deny_tools"], call):
        return f"This agent may not use {call.name}."
    if policy["tools"] is not None and not names_tool(policy["tools"], call) and not call.is_bookkeeping:
        return f"This agent may not use {call.name}. Its tools are: {', '.join(policy['tools']) or 'none'}."
    return None


def spawn_refusal(policy: CompiledPolicy, spawned: str, scope: AgentScope) -> str | None:
    if policy["spawn"] is not None and not any(name_matches(glob, spawned) for glob in policy["spawn"]):
        return f"This agent may not spawn {spawned}. It may spawn: {', '.join(policy['spawn']) or 'none'}."
    if policy["max_depth"] is not None and scope.depth >= policy["max_depth"]:
        return f"Agents may be nested at most {policy['max_depth']} deep. Do this work yourself."
    if policy["require_contract"] and not scope.has_contract(spawned):
        return f"{spawned} has no contract, so its work could not be verified. Choose an agent that has one."
    return None


class _RuleEvaluation:
    def __init__(self, policy: CompiledPolicy | None, call: ToolCall, scope: AgentScope) -> None:
        self._rules: list[CompiledRule] = []
        self._on_error: Permission = "allow"
        if policy:
            self._rules = policy["rules"]
            self._on_error = policy["on_error"]
        self._call = call
        self._cwd = call.cwd or scope.workspace
        self._paths = WritablePaths(scope, policy)
        self._reasons: dict[Permission, str] = {}
        """This holds the first reason for each decision."""
        self._new_path: str | None = None

    def answer(self) -> Answer:
        rules = [rule for rule in self._rules if self._applies(rule)]
        line_rules = [rule for rule in rules if _reads_line(rule, self._call)]
        for rule in rules:
            if rule not in line_rules:
                self._apply(rule, f"this use of {self._call.name}")
        if self._call.kind == "shell":
            self._judge_line(self._call.command, line_rules)
        elif self._call.powershell:
            self._judge_powershell(self._call.powershell, line_rules)
        else:
            redirect = next((rule["redirect"] for rule in rules if rule["redirect"]), None)
            for path in self._call.paths:
                self._judge_file(path, redirect)
        permission = next((decision for decision in _MOST_RESTRICTIVE_FIRST if decision in self._reasons), None)
        if permission is None:
            return Answer(path=self._new_path)
        if permission == "defer" and self._new_path:
            conflict = "One rule redirects this call and another defers it, which would drop that."
            return Answer(permission="deny", reason=conflict)
        if permission == "deny":
            return Answer(permission="deny", reason=self._reasons["deny"], path=None)
        return Answer(permission=permission, reason=self._reasons[permission], path=self._new_path)

    def _applies(self, rule: CompiledRule) -> bool:
        call = self._call
        runs_a_line = call.kind == "shell" or bool(call.powershell)
        if not names_tool(rule["tools"], call) and not (runs_a_line and _limits_every_shell(rule)):
            return False
        if rule["redirect"] and call.kind != "write" and call.name not in rule["tools"]:
            return False
        matching = (input_matches(rule["input"], arguments) for arguments in call.inputs or (call.input,))
        try:
            # A rule that allows must hold for every file of a patch. One that limits need only meet one.
            if rule["decision"] == "allow":
                return all(matching)
            return any(matching)
        except CannotJudge as error:
            self._cannot_judge(str(error))
            return False

    def _apply(self, rule: CompiledRule, what: str) -> None:
        if decision := rule["decision"]:
            reason = f"The contract {_VERBS[decision]} {what}. {rule['reason'] or ''}".strip()
            self._reasons.setdefault(decision, reason)

    def _cannot_judge(self, why: str) -> None:
        self._reasons.pop("allow", None)
        if self._on_error != "allow":
            reason = f"The policy cannot be applied to this call: {why}. Write it out plainly."
            self._reasons.setdefault(self._on_error, reason)

    def _judge_file(self, given: str, redirect: str | None) -> None:
        given = given.strip().replace("\0", "")
        if given.startswith("~/"):
            given = os.path.expanduser(given)
        path = os.path.join(self._cwd, given)
        if redirect:
            moved = self._paths.redirected(os.path.normpath(path), redirect)
            if moved != os.path.normpath(path):
                self._new_path = path = moved
        if self._call.kind != "write":
            return
        # The host may drop `link/..` before the system would follow the link.
        for spelling in dict.fromkeys((path, os.path.normpath(path))):
            resolved = self._paths.resolve(spelling)
            if reason := self._paths.protection(spelling):
                self._reasons["deny"] = reason
            elif not self._paths.permits(resolved):
                self._reasons.setdefault("deny", self._paths.not_permitted(resolved))

    def _judge_line(self, text: str, rules: list[CompiledRule]) -> None:
        from verifier.policy.hints import may_meet, may_write

        allowing = [rule for rule in rules if rule["decision"] == "allow"]
        limiting = [rule for rule in rules if rule["decision"] != "allow" and may_meet(rule, text)]
        confined = self._paths.globs is not None
        writing = (confined or bool(self._paths.scope.protected)) and may_write(text)
        if not (allowing or limiting or writing):
            return
        from verifier.policy.lines import Line

        try:
            line = Line(text, self._cwd)
            if writing and (reason := line.forbidden_write(self._paths)):
                self._reasons["deny"] = reason
            for rule in limiting:
                if found := line.meets(rule):
                    self._apply(rule, f"`{found}`")
            if allowing and line.is_allowed(allowing):
                self._reasons.setdefault("allow", "The contract allows this command.")
            if line.doubts:
                self._cannot_judge(line.doubts[0])
        except CannotJudge as error:
            if limiting or (writing and confined):
                self._cannot_judge(str(error))

    def _judge_powershell(self, text: str, rules: list[CompiledRule]) -> None:
        """Apply the limits to a PowerShell line. We cannot parse it, so no rule vouches for it."""
        from verifier.policy.powershell import PowerShellLine

        limiting = [rule for rule in rules if rule["decision"] != "allow"]
        try:
            line = PowerShellLine(text, self._cwd)
            if reason := line.forbidden_write(self._paths):
                self._reasons["deny"] = reason
            for rule in limiting:
                if found := line.meets(rule):
                    self._apply(rule, f"`{found}`")
            if line.doubts:
                self._cannot_judge(line.doubts[0])
        except CannotJudge as error:
            if limiting or self._paths.globs is not None:
                self._cannot_judge(str(error))


def _limits_every_shell(rule: CompiledRule) -> bool:
    """Tell whether the rule limits what the main shell tool runs, and so holds for every tool that runs a line."""
    is_limit = bool(rule["commands"] or rule["sql"]) and rule["decision"] != "allow"
    return is_limit and hosts.DEFAULT.shell_tools[0] in rule["tools"]


def _reads_line(rule: CompiledRule, call: ToolCall) -> bool:
    runs_a_line = call.kind == "shell" or bool(call.powershell)
    allows_by_input = runs_a_line and rule["decision"] == "allow" and rule["input"] is not None
    return bool(rule["commands"] or rule["sql"] or allows_by_input)
