"""What jest, vitest and mocha are told to leave out, by their own files or by the `test` script."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.syntax.constants import binding
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.selection.rule import ExclusionRule, options, searches, within, words
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import STRINGS, ancestors, entries, field, find, parse, text, unquote, walk

_STEMS = ("jest.config", "vitest.config", "vite.config", ".mocharc")
_FILES = [f"{stem}.{suffix}" for stem in _STEMS for suffix in ("js", "cjs", "mjs", "ts", "cts", "mts", "json")]

# Each setting: whether it names what to keep, and what its values are.
_SETTINGS = {
    **dict.fromkeys(["testMatch", "include", "roots", "dir", "spec"], (True, "glob")),
    **dict.fromkeys(["exclude", "ignore"], (False, "glob")),
    **dict.fromkeys(["testRegex", "testPathPattern", "testPathPatterns"], (True, "regex")),
    **dict.fromkeys(["testPathIgnorePatterns", "modulePathIgnorePatterns"], (False, "regex")),
    **dict.fromkeys(["testNamePattern", "t", "grep", "g", "fgrep", "test-name-pattern"], (True, "title")),
    "test-skip-pattern": (False, "title"),
}
_VALUED = {f"--{key}" if len(key) > 1 else f"-{key}" for key in _SETTINGS}
_VALUED |= {"-c", "--config", "-r", "--require", "--import", "--loader", "-R", "--reporter", "--reporters", "--project"}
_VALUED |= {"--timeout", "--testTimeout", "--maxWorkers", "-w", "--env", "--environment", "--pool", "--outputFile"}
_VALUED |= {"--test-reporter", "--mode", "--root", "--rootDir", "--coverageDirectory", "--file", "--extension"}
_RUNNERS = {"jest", "jest.js", "vitest", "mocha", "--test"}
_DOES_NOTHING = {"echo", "true", "exit", ":", "printf", "tsc", "eslint"}


def rules(sources: Sources) -> Iterator[ExclusionRule]:
    for path, source in sources.named(*_FILES, "package.json").items():
        root = parse("config.ts", f"({source})" if path.endswith(".json") else source)
        found: dict[str, list[str]] = {}
        for pair in find(root, "pair"):
            key = unquote(field(pair, "key"))
            if key in _SETTINGS and _is_runner_setting(pair, PurePosixPath(path).name):
                found.setdefault(key, []).extend(_values(field(pair, "value"), root))
            elif key == "scripts" and path.endswith("package.json"):
                scripts = {name: _string(value) for name, value in entries(field(pair, "value")).items()}
                yield from _from_script(path, scripts)
        yield from (_rule(path, key, values) for key, values in found.items() if values)


def _is_runner_setting(pair: Node, file: str) -> bool:
    keys = [unquote(field(each, "key")) for each in ancestors(pair) if each.type == "pair"]
    if file == "package.json":
        return keys in (["jest"], ["mocha"])
    return keys == (["test"] if file.startswith("vite") else [])


def _values(node: Node | None, root: Node) -> list[str]:
    if node is None:
        return []
    used = {text(each) for each in find(node, "identifier")}
    holders = [node, *(value for name, value in filter(None, map(binding, walk(root))) if name in used)]
    literals = (each for holder in holders for each in walk(holder, _is_opaque))
    return [_string(each) for each in literals if each.type in (*STRINGS, "regex_pattern")]


def _is_opaque(node: Node) -> bool:
    return node.type == "call_expression" and "require" in text(field(node, "function"))


def _string(node: Node) -> str:
    return unquote(node).replace("\\\\", "\\") if node.type in STRINGS else text(node)


def _rule(path: str, key: str, values: list[str]) -> ExclusionRule:
    keeps, kind = _SETTINGS[key]
    setting = f"{key}: {', '.join(values)}"

    def drops(test: Test) -> bool:
        return any(searches(value.strip("/"), " ".join(test.names)) for value in values) != keeps

    def covers(file: str) -> bool:
        if kind == "regex":
            return any(searches(value.replace("<rootDir>", "^"), f"/{file}") for value in values) != keeps
        globs = [re.sub("<rootDir>/?", "", value) for value in values]
        excepted = any(within(glob[1:], file) for glob in globs if glob.startswith("!"))
        return (any(within(glob, file) for glob in globs) and not excepted) != keeps

    if kind == "title":
        return ExclusionRule(path, "javascript", setting, drops=drops)
    return ExclusionRule(path, "javascript", setting, covers)


def _from_script(path: str, scripts: dict[str, str]) -> Iterator[ExclusionRule]:
    line = scripts.get("test", "")
    for _ in scripts:
        line = re.sub(r"\b(?:npm run|yarn(?: run)?|pnpm(?: run)?) ([\w:-]+)", lambda m: scripts.get(m[1], m[0]), line)
        line = line[:10_000]
    commands = [given for each in re.split(r"&&|\|\||;", line) if (given := words(each))]
    setting = f'"test": "{scripts.get("test", "")}"'
    if all(given[0] in _DOES_NOTHING for given in commands):
        # A package with no script of its own may be tested by one above it.
        if "/" not in path or line:
            yield ExclusionRule(path, "javascript", setting if line else "no `test` script")
    elif re.search(r"(\|\||;)\s*(true|exit 0|:|echo\b[^;&|]*)\s*$|--listTests", line):
        yield ExclusionRule(path, "javascript", setting)
    elif runs := [run for given in commands if (run := _from_command(path, given)) is not None]:
        yield _excluded_from_all_runs(ExclusionRule(path, "javascript", setting, version=line), runs)


def _excluded_from_all_runs(rule: ExclusionRule, runs: list[list[ExclusionRule]]) -> ExclusionRule:
    """A script may run the tests in several parts."""

    def drops(test: Test) -> bool:
        return all(any(each.covers(test.path) and each.drops(test) for each in run) for run in runs)

    return replace(rule, files=lambda _: all(runs), drops=drops)


def _from_command(path: str, given: list[str]) -> list[ExclusionRule] | None:
    names = [PurePosixPath(word).name for word in given]
    start = next((index for index, name in enumerate(names) if name in _RUNNERS), None)
    if start is None:
        return None
    found: dict[str, list[str]] = {}
    last = ""
    for name, value in options(given[start + 1 :], _VALUED):
        # jest's list options take every argument that follows.
        if name or not last.endswith("Patterns"):
            last = name.lstrip("-")
        if value and (last in _SETTINGS or (not last and value not in ("run", "watch"))):
            by_regex = names[start].startswith(("jest", "vitest"))
            found.setdefault(last or ("testPathPattern" if by_regex else "spec"), []).append(value)
    if {"--invert", "-i"} & set(given) and names[start] == "mocha":
        found["test-skip-pattern"] = [value for key in ("grep", "g", "fgrep") for value in found.pop(key, [])]
    return [_rule(path, key, values) for key, values in found.items()]
