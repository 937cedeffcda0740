"""The decision on one tool call."""

from __future__ import annotations

import os

from verifier.errors import CannotJudge
from verifier.model.limits import AGENT_TOOLS, FILE_TOOLS, HAND_BACK_TOOLS
from verifier.policy.hints import may_meet, may_write
from verifier.policy.matching import fits, names_tool, satisfies
from verifier.policy.model import Call, Decision, Site
from verifier.policy.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.store.codec import Json

_MOST_RESTRICTIVE_FIRST = ("deny", "defer", "ask", "allow")
_SAID = {"deny": "forbids", "defer": "defers", "ask": "needs approval for", "allow": "allows"}
_NO_POLICY: Json = {"rules": [], "write": None, "on_error": "allow"}


def decide(policy: Json | None, event: Json, site: Site) -> Decision | None:
    """With no policy, this still guards the protected paths."""
    call = Call(event)
    if call.tool in HAND_BACK_TOOLS:
        return None
    if policy and (reason := _barred(policy, call, event) or _spawn_barred(policy, call, site)):
        return Decision("deny", reason)
    return _Deliberation(policy or _NO_POLICY, call, site, str(event.get("cwd") or site.workspace)).decision()


def requires_audit(policy: Json | None, tool: str) -> bool:
    return policy is not None and tool not in HAND_BACK_TOOLS and names_tool(policy["audit"], tool)


def _barred(policy: Json, call: Call, event: Json) -> str | None:
    if event.get("permission_mode") in policy["deny_modes"]:
        return (
            f"This agent may not work in the permission mode {event['permission_mode']}. Report that you are blocked."
        )
    if names_tool(policy["deny_tools"], call.tool):
        return f"This agent may not use {call.tool}."
    if policy["tools"] is not None and not names_tool(policy["tools"], call.tool):
        return f"This agent may not use {call.tool}. Its tools are: {', '.join(policy['tools']) or 'none'}."
    return None


def _spawn_barred(policy: Json, call: Call, site: Site) -> str | None:
    if call.tool not in AGENT_TOOLS:
        return None
    spawned = str(call.input.get("subagent_type") or "general-purpose")
    if policy["spawn"] is not None and not any(fits(glob, spawned) for glob in policy["spawn"]):
        return f"This agent may not spawn {spawned}. It may spawn: {', '.join(policy['spawn']) or 'none'}."
    if policy["max_depth"] is not None and site.depth >= policy["max_depth"]:
        return f"Agents may be nested at most {policy['max_depth']} deep. Do this work yourself."
    if policy["require_contract"] and not site.has_contract(spawned):
        return f"{spawned} has no contract, so its work could not be verified. Choose an agent that has one."
    return None


class _Deliberation:
    def __init__(self, policy: Json, call: Call, site: Site, cwd: str) -> None:
        self.policy = policy
        self.call = call
        self.cwd = cwd
        self.paths = Paths(site, policy["write"])
        self.reasons: dict[str, str] = {}
        """The first reason for each decision."""
        self.updated_input: Json | None = None

    def decision(self) -> Decision | None:
        rules = [rule for rule in self.policy["rules"] if self._applies(rule)]
        on_shell = [rule for rule in rules if _reads_line(rule, self.call)]
        for rule in rules:
            if rule not in on_shell:
                self._note(rule, f"this use of {self.call.tool}")
        if self.call.line is None:
            self._judge_file(next((rule["redirect"] for rule in rules if rule["redirect"]), None))
        else:
            self._judge_line(self.call.line, on_shell)
        for decision in _MOST_RESTRICTIVE_FIRST:
            if decision in self.reasons:
                kept = self.updated_input if decision in ("ask", "allow") else None
                if decision == "defer" and self.updated_input:
                    return Decision(
                        "deny", "One rule redirects this call and another defers it, which would drop that."
                    )
                return Decision(decision, self.reasons[decision], kept)
        return Decision(None, None, self.updated_input) if self.updated_input else None

    def _applies(self, rule: Json) -> bool:
        call = self.call
        if not names_tool(rule["tools"], call.tool) and not (call.line is not None and _follows_shell(rule)):
            return False
        if rule["redirect"] and call.tool not in FILE_TOOLS and call.tool not in rule["tools"]:
            return False
        try:
            return satisfies(rule["input"], call.input)
        except CannotJudge as error:
            self._doubt(str(error))
            return False

    def _note(self, rule: Json, what: str) -> None:
        if decision := rule["decision"]:
            said = f"The contract {_SAID[decision]} {what}."
            self.reasons.setdefault(decision, f"{said} {rule['reason']}" if rule["reason"] else said)

    def _doubt(self, why: str) -> None:
        self.reasons.pop("allow", None)
        if self.policy["on_error"] != "allow":
            reason = f"The policy cannot be applied to this call: {why}. Write it out plainly."
            self.reasons.setdefault(self.policy["on_error"], reason)

    def _judge_file(self, redirect: str | None) -> None:
        key = "notebook_path" if "notebook_path" in self.call.input else "file_path"
        if not isinstance(given := self.call.input.get(key), str) or not (redirect or self.call.tool in FILE_TOOLS):
            return
        given = given.strip().replace("\0", "")
        path = os.path.join(self.cwd, os.path.expanduser(given) if given.startswith("~/") else given)
        if redirect and (moved := self.paths.redirected(os.path.normpath(path), redirect)) != os.path.normpath(path):
            self.updated_input, path = self.call.input | {key: moved}, moved
        if self.call.tool not in FILE_TOOLS:
            return
        # The host may drop `link/..` before the system would follow the link.
        for spelling in dict.fromkeys((path, os.path.normpath(path))):
            if reason := self.paths.protection(spelling):
                self.reasons["deny"] = reason
            elif not self.paths.permits(self.paths.resolve(spelling)):
                self.reasons.setdefault("deny", self.paths.not_permitted(self.paths.resolve(spelling)))

    def _judge_line(self, text: str, rules: list[Json]) -> None:
        allowing = [rule for rule in rules if rule["decision"] == "allow"]
        limiting = [rule for rule in rules if rule["decision"] != "allow" and may_meet(rule, text)]
        confined = self.paths.globs is not None
        writing = (confined or bool(self.paths.site.protected)) and may_write(text)
        if not (allowing or limiting or writing):
            return
        from verifier.policy.lines import Line

        try:
            line = Line(text, self.cwd)
            if writing and (reason := line.forbidden_write(self.paths)):
                self.reasons["deny"] = reason
            for rule in limiting:
                if found := line.meets(rule):
                    self._note(rule, f"`{found}`")
            if allowing and line.is_allowed(allowing):
                self._note(allowing[0] | {"reason": None}, "this command")
            if line.doubts:
                self._doubt(line.doubts[0])
        except CannotJudge as error:
            if limiting or (writing and confined):
                self._doubt(str(error))


def _follows_shell(rule: Json) -> bool:
    """A limit on what Bash runs holds for Monitor too, which also runs a shell line."""
    return bool(rule["commands"] or rule["sql"]) and rule["decision"] != "allow" and "Bash" in rule["tools"]


def _reads_line(rule: Json, call: Call) -> bool:
    on_text = call.line is not None and rule["decision"] == "allow" and rule["input"] is not None
    return bool(rule["commands"] or rule["sql"] or on_text)
