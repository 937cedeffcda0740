"""Follows the statements of a noxfile, and collects the commands that its session runs."""

import ast
import posixpath
from dataclasses import dataclass, field, replace
from typing import Any

from verifier.analysis.shell.model import UNKNOWN
from verifier.model.aliases import Json
from verifier.runners.ci.expressions import truth
from verifier.runners.ci.nox_values import KnownValues, added, as_word, dotted
from verifier.runners.ci.sessions import session_script
from verifier.runners.detection.model import Script

SESSION = object()
"""This is the value of the parameter that nox passes its session in."""
_UNDECIDED = "it depends on a condition that is only known when it runs"
FOLDER, ENV = "session.folder", "session.env"


@dataclass
class NoxBody:
    values: KnownValues
    blank: Script
    """This has the source, the folder and the name of the session."""
    functions: dict[str, ast.FunctionDef] = field(default_factory=dict)
    scripts: list[Script] = field(default_factory=list)
    notified: list[str] = field(default_factory=list)

    def follow(self, statements: list[ast.stmt]) -> bool:
        """Return whether the function may go on after these statements."""
        return all(map(self._statement, statements))

    def call(self, function: ast.FunctionDef, arguments: list[Any], keywords: Json) -> None:
        signature = function.args
        parameters = [parameter.arg for parameter in signature.posonlyargs + signature.args]
        bound: Json = dict.fromkeys(parameters, UNKNOWN)
        bound |= zip(reversed(parameters), reversed(self.values.items(signature.defaults)), strict=False)
        for parameter, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
            bound[parameter.arg] = self.values.of(default)
        if signature.vararg:
            bound[signature.vararg.arg] = arguments[len(parameters) :]
        bound |= dict(zip(parameters, arguments, strict=False)) | keywords
        outer = self.values.names
        self.values.limit.spend(len(outer) // 10)
        self.values.names = outer | bound
        for name in (name for name, value in bound.items() if value is SESSION):
            self.values.names |= {f"{name}.{key}": outer[f"session.{key}"] for key in ("posargs", "python")}
        self.follow(function.body)
        self.values.names = outer | {key: self.values.names[key] for key in (FOLDER, ENV)}

    def _statement(self, statement: ast.stmt) -> bool:
        values = self.values
        values.limit.spend()
        match statement:
            case ast.Return(result):
                if isinstance(result, ast.Call):
                    self._call(result)
                return False
            case ast.Raise() | ast.Continue() | ast.Break():
                return False
            case ast.FunctionDef(name):
                self.functions[name] = statement
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, values.of(value))
            case ast.AnnAssign(target, _, value):
                self._assign(target, values.of(value))
            case ast.AugAssign(target, operator, value):
                total = added(values.of(target), values.of(value))
                self._assign(target, total if isinstance(operator, ast.Add) else UNKNOWN)
            case ast.Expr(ast.Call() as call):
                return self._call(call)
            case ast.If(test, body, orelse):
                holds = truth(values.of(test))
                if holds is None:
                    return self._either(body, orelse)
                return self.follow(body if holds else orelse)
            case ast.For(target, source, body):
                items = values.of(source)
                if not isinstance(items, list):
                    self._assign(target, UNKNOWN)
                    return self._either(body, [])
                for item in items:
                    self._assign(target, item)
                    self.follow(body)
            case ast.While(_, body):
                return self._either(body, [])
            case ast.Try(body, _, orelse, finalbody):
                return self.follow(body + orelse + finalbody)
            case ast.With(managers, body):
                folder = values.names[FOLDER]
                for manager in managers:
                    self._statement(ast.Expr(manager.context_expr))
                    self._assign(manager.optional_vars, UNKNOWN)
                has_moved = values.names[FOLDER] != folder
                goes_on = self.follow(body)
                if has_moved:
                    values.names[FOLDER] = folder
                return goes_on
        return True

    def _either(self, *branches: list[ast.stmt]) -> bool:
        """Follow each branch of a choice that cannot be made here, and keep only what they agree on."""
        before, blank, outcomes = self.values.names, self.blank, []
        self.blank = replace(blank, left_out_because=_UNDECIDED)
        for branch in branches:
            self.values.limit.spend(len(before) // 10)
            self.values.names = dict(before)
            if self.follow(branch):
                outcomes.append(self.values.names)
        self.blank, self.values.names = blank, _agreed(outcomes or [before])
        return bool(outcomes)

    def _assign(self, target: ast.expr | None, value: Any) -> None:
        match target:
            case ast.Subscript(owner, key):
                self._update(self._name(owner), {as_word(self.values.of(key)): value})
            case ast.Tuple(parts) | ast.List(parts):
                fits = isinstance(value, list) and len(value) == len(parts)
                for number, part in enumerate(parts):
                    self._assign(part, value[number] if fits else UNKNOWN)
            case ast.Name() | ast.Attribute():
                self.values.names[dotted(target)] = value

    def _name(self, node: ast.expr) -> str:
        name = dotted(node)
        is_env = name.endswith(".env") and self.values.names.get(name.removesuffix(".env")) is SESSION
        return ENV if is_env or name == "os.environ" else name

    def _update(self, name: str, changes: Any) -> None:
        old = self.values.names.get(name)
        if isinstance(old, dict) and isinstance(changes, dict):
            self.values.names[name] = old | changes
        elif name != ENV:
            self.values.names[name] = UNKNOWN

    def _call(self, call: ast.Call) -> bool:
        names = self.values.names
        arguments, keywords = self.values.items(call.args), self.values.keywords(call)
        if not isinstance(call.func, ast.Attribute):
            if dotted(call.func) in self.functions and SESSION in [*arguments, *keywords.values()]:
                self.call(self.functions[dotted(call.func)], arguments, keywords)
            return True
        owner, method = self._name(call.func.value), call.func.attr
        first = arguments[0] if arguments else {}
        if method in ("chdir", "cd"):
            names[FOLDER] = posixpath.join(as_word(names[FOLDER]), as_word(first))
        elif names.get(owner) is SESSION:
            if method == "run" and arguments:
                self._run(arguments, keywords)
            elif method == "notify" and not self.blank.left_out_because:
                self.notified.append(as_word(first))
            return method not in ("skip", "error")
        elif method in ("append", "extend"):
            names[owner] = added(names.get(owner), [first] if method == "append" else first)
        elif method == "update":
            self._update(owner, first)
            self._update(owner, keywords)
        elif isinstance(names.get(owner), list | dict):
            self._update(owner, {as_word(first): UNKNOWN})
        return True

    def _run(self, arguments: list[Any], keywords: Json) -> None:
        variables: Json = {}
        for given in (self.values.names[ENV], keywords.get("env")):
            if isinstance(given, dict):
                variables |= given
        env = {name: as_word(value) for name, value in variables.items() if value is not None}
        self.values.limit.spend(len(env))
        blank = replace(self.blank, folder=as_word(self.values.names[FOLDER]), env=env)
        if isinstance(codes := keywords.get("success_codes"), list) and 1 in codes:
            blank = replace(blank, left_out_because="it is allowed to fail")
        script = session_script(blank, [list(map(as_word, arguments))])
        if self.scripts and replace(self.scripts[-1], text=script.text) == script:
            script = replace(script, text=f"{self.scripts.pop().text}\n{script.text}")
        self.scripts.append(script)


def _agreed(values: list[Any]) -> Any:
    if all(value is values[0] for value in values):
        return values[0]
    if all(isinstance(value, dict) for value in values):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: _agreed([value.get(key, UNKNOWN) for value in values]) for key in keys}
    return values[0] if all(value == values[0] for value in values) else UNKNOWN
