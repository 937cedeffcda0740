"""Measures JavaScript and TypeScript in every Node process of a run. The files of `node/` do the recording."""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

from tree_sitter import Node

from verifier.analysis.syntax.layout import is_test_path
from verifier.analysis.syntax.tree import ancestors, field, parse, parts, walk
from verifier.errors import CannotJudge
from verifier.runners.coverage.model import Coverage, Meter, Probe, Witness
from verifier.runners.model import FinishedRun
from verifier.workspace.git import Git, fields, records

_RUNNERS_ON_NODE = {"node --test", "mocha", "jest", "vitest", "react-scripts", "test script", "unknown"}
_RUNS_LATER = {"arrow_function", "function_expression", "generator_function", "method_definition", "class_body"}
_RUNS_LATER |= {"function_declaration", "generator_function_declaration"}
_RUNS_LATER |= {"assignment_pattern", "object_assignment_pattern"}
_LOOPS = {"for_statement", "for_in_statement", "while_statement", "do_statement"}
_BUILT = re.compile(r"(^|/)(dist|\.next|\.nuxt|\.output|\.svelte-kit)/|[./](min|bundle)\.[cm]?js$")
_BUILT_IF_UNTRACKED = re.compile(r"(^|/)(build|out)/")
_LAYOUT = re.compile(r"""[\s;,'"]|\b(export|const|let|var)\b""")
_TIMED_OUT = re.compile(r"([Tt]imeout of|timed out (in|after)) \d")
_SHORTEST_TELLING_LINE = 8
_NEARLY_ALL = 0.8
_PLAIN = (".js", ".cjs", ".mjs")


class JavaScriptMeter(Meter):
    files = r"\.([cm]?[jt]s|[jt]sx)$"

    @property
    def _folder(self) -> Path:
        # Node's own coverage reports every file that is in no folder of this name.
        return self.scratch / "node_modules"

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        self._texts: dict[str, str] = {}
        numbered: dict[str, dict[int, Probe]] = defaultdict(dict)
        for number, probe in enumerate(self.probes):
            numbered[probe.path][number] = probe
        files = {}
        for path, probes in numbered.items():
            with suppress(OSError, ValueError, IndexError):
                text = (self.root / path).read_bytes().decode("utf-8-sig")
                files[os.path.realpath(self.root / path)] = {"text": text, "spans": _spans(path, text, probes)}
                self._texts[path] = text
        shutil.copytree(Path(__file__).with_name("node"), self._folder)
        (self._folder / "plan.json").write_text(json.dumps({"root": str(self.root), "files": files}), encoding="utf-8")
        preload = json.dumps(str(self._folder / "preload.cjs"), ensure_ascii=False)
        # Node ignores all that follows a word with no dashes.
        return {"NODE_OPTIONS": f"--require={preload} {environment.get('NODE_OPTIONS', '')}".strip()}

    def read(self) -> Coverage:
        facts: dict[str, set[Any]] = defaultdict(set)
        try:
            for line in (self._folder / "record").read_bytes().splitlines():
                kind, value = json.loads(line)
                facts[kind].add(value)
        except (OSError, ValueError, TypeError):
            facts["lost"].add("the record is broken")
        ran = frozenset(probe for number, probe in enumerate(self.probes) if number in facts["ran"])
        loaded = {str(path).removeprefix(f"{self.root}/") for path in facts["loaded"]}
        has_lost_sight = facts["lost"] or facts["thread"] - facts["watched thread"]
        if has_lost_sight or self.runner not in _RUNNERS_ON_NODE or not any(map(is_test_path, loaded)):
            return Coverage(ran)
        missed = {probe for number, probe in enumerate(self.probes) if number not in facts["unknown"]} - ran
        others = loaded - self._texts.keys()
        if not missed or self._has_build(others):
            return Coverage(ran)
        # A compiler leaves a file's name alone, but not its lines.
        compiled = {Path(path).stem for path in others if path.endswith(_PLAIN)}
        unseen = {path for path in self._texts.keys() - loaded if not path.endswith(_PLAIN)}
        in_doubt = {path for path in unseen if Path(path).stem in compiled}
        in_doubt |= self._copied([*others, *map(str, facts["copy"])])
        in_sight = self._texts.keys() - in_doubt
        return Coverage(ran, frozenset(probe for probe in missed if probe.path in in_sight))

    def witnesses(self) -> Iterator[Witness]:
        for line in set((self._folder / "record").read_bytes().splitlines()):
            if line.startswith(b'["witness"'):
                number, _, file = json.loads(line)[1].partition(" ")
                if Path(file).is_relative_to(self.root):
                    yield Witness(self.probes[int(number)].path, os.path.relpath(file, self.root))

    def may_have_broken(self, run: FinishedRun) -> bool:
        # A hot function stays slow while no probe has run.
        return any(case.status == "failed" and _TIMED_OUT.search(case.message) for case in run.cases or ())

    def _has_build(self, loaded: set[str]) -> bool:
        """Tell whether built code ran with no source map. It may hold any of the project's files."""
        if any(map(_BUILT.search, loaded)):
            return True
        git = Git(str(self.root)).using(GIT_LITERAL_PATHSPECS="0")
        with suppress(CannotJudge):
            untracked = loaded.difference(fields(git("ls-files", "-z", check=False)))
            ignored = git("check-ignore", "--stdin", "-z", stdin=records(f"./{path}" for path in loaded), check=False)
            return bool(ignored) or any(map(_BUILT_IF_UNTRACKED.search, untracked))
        return True

    def _copied(self, scripts: Iterable[str]) -> set[str]:
        """Return the files with probes of which one of these scripts has nearly all the lines."""
        wanted = {path: _lines(text) for path, text in self._texts.items()}
        copied = set()
        for script in scripts:
            with suppress(OSError, ValueError):
                found = _lines((self.root / script).read_text(encoding="utf-8", errors="replace"))
                copied |= {path for path, lines in wanted.items() if len(lines & found) > len(lines) * _NEARLY_ALL}
        return copied


def _lines(text: str) -> set[str]:
    """Return the lines that tell one file from another, without what a compiler is likely to change."""
    lines = (_LAYOUT.sub("", line) for line in text.splitlines())
    return {line for line in lines if len(line) >= _SHORTEST_TELLING_LINE and not line.startswith(("//", "/*", "*"))}


def _spans(path: str, text: str, probes: Mapping[int, Probe]) -> list[dict[str, object]]:
    """Return the code of each probe, and of the guards that tell when its function is hot, in V8's units of UTF-16."""
    tree = parse(path, text)
    line_starts = [0, *accumulate(len(line) + 1 for line in text.encode().split(b"\n"))]
    # A byte that continues a character adds no unit, and a character of four bytes has two.
    units = [0, *accumulate((byte >> 6 != 0b10) + (byte >= 0xF0) for byte in text.encode())]
    codes = {number: _code_at(tree, line_starts[line - 1] + column) for number, (_, line, column) in probes.items()}
    guards = defaultdict(list)
    for number, code in codes.items():
        function = next((outer for outer in ancestors(code) if outer.type in _RUNS_LATER), tree)
        guards[field(function, "body")].append(number)
    watched: list[tuple[Node, list[int], list[int]]] = [(code, [number], []) for number, code in codes.items()]
    for body in filter(None, guards):
        loops = [node for node in walk(body, lambda inner: inner.type in _RUNS_LATER) if node.type in _LOOPS]
        watched += [(code, [], guards[body]) for code in (body, *(field(loop, "body") or loop for loop in loops))]
    spans: list[dict[str, object]] = []
    for code, ids, guarded in watched:
        (start, end), *holes = [(units[first], units[last]) for first, last in (code.byte_range, *_holes(code))]
        spans.append({"ids": ids, "guarded": guarded, "start": start, "end": end, "holes": holes})
    return spans


def _code_at(tree: Node, start: int) -> Node:
    """Return the statement or the body that starts at this byte."""
    code = tree.descendant_for_byte_range(start, start + 1) or tree
    for outer in ancestors(code):
        if outer.start_byte != start or outer.type == "program":
            break
        code = outer
    return code


def _holes(code: Node) -> Iterator[tuple[int, int]]:
    """Yield the bytes between which the code may not run when the statement does."""
    for node in walk(code, lambda inner: inner.type in _RUNS_LATER):
        if node.type in _RUNS_LATER:
            # A compiler may drop the brackets of `(a) => b`, and V8 then stops at `a` to make the function.
            first = [*parts(field(node, "parameters")), node][0]
            yield first.start_byte, node.end_byte
