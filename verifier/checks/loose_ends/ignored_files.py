"""Finds the files that changed code needs, and that git ignores."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.layout import is_code
from verifier.analysis.syntax.modules.index import ModuleIndex
from verifier.analysis.syntax.sources import Sources
from verifier.checks.loose_ends.change import IndexedChange
from verifier.workspace.ignored import is_env_file

_QUOTED = re.compile(r"""(?<=["'`])[^"'`\n]+(?=["'`])|(?<=go:embed ).+""")
_COMMENT = re.compile(r"\s*(#|// |/?\*)")
_WRITES = re.compile(r"""(?i)write|dump\(|save|\.to_\w+\(|create|mkdir|makedirs|connect\(|["'][wax][bt+]*["']""")
_DOES_WITHOUT = re.compile(r"(?i)exist|is_?file|FileNotFound|ENOENT")
_OPENS = re.compile(r"(?i)open\(|read")
_REACH = 4
"""So many lines around a file's name are read for a sign that the code can do without it."""


def needed_ignored_files(change: IndexedChange) -> Iterator[SourceFinding]:
    context = change.context
    at_start = context.workspace.ignored_files(context.start)
    made = {path for path in change.ignored if not at_start.covers(path) and path not in change.before.paths}
    if not made:
        return
    found = dict(_imported(change, made))
    by_name = _by_name(change, made)
    for path, source in change.after.load(filter(is_code, change.paths)).items():
        lines, writes = source.split("\n"), bool(_WRITES.search(source))
        for number, file in _named(lines, by_name):
            nearby = "\n".join(lines[max(number - _REACH, 0) : number + _REACH])
            # A file that the agent did not write by name may be what this code put out.
            is_input = not writes or (file in context.written_by_name and not _WRITES.search(lines[number]))
            # The libraries that load settings do without the file.
            if is_env_file(file) and not _OPENS.search(lines[number]):
                continue
            if is_input and not _DOES_WITHOUT.search(nearby):
                found.setdefault(file, (path, number + 1))
    for file, (path, line) in found.items():
        yield SourceFinding(path, line, f"needs {file}, which git ignores: another machine will not have it")


def _imported(change: IndexedChange, made: set[str]) -> Iterator[tuple[str, tuple[str, int]]]:
    workspace, tree = change.context.workspace, change.context.end["tree"]
    # The snapshot lacks an ignored file, which so counts as one that may define anything.
    sources = Sources(change.after.paths | made, partial(workspace.read_many, tree))
    on_this_machine = ModuleIndex(workspace, tree, sources)
    names = {name.partition(".")[0] for path in made for name in path.split("/")}
    for path in sorted(change.written):
        for use in change.new.module(path).uses:
            may_be_made = not names.isdisjoint([*re.split(r"[./]", use.module), *use.names])
            if may_be_made and not use.is_guarded and (file := on_this_machine.provider(path, use)) in made:
                yield file, (path, use.line)


def _by_name(change: IndexedChange, made: set[str]) -> dict[str, list[str]]:
    """Return the files that a name stands for: their own, or that of a folder which git has nothing of."""
    tracked = {name for path in change.after.paths for name in path.split("/")}
    found = defaultdict(list)
    for file in sorted(made):
        found[os.path.basename(file)].append(file)
        folder = os.path.basename(os.path.dirname(file))
        if folder not in tracked:
            found[f"{folder}/"].append(file)
    # Of two files with one name, only a path tells which is meant.
    return {name: files for name, files in found.items() if name not in tracked} | {file: [file] for file in made}


def _named(lines: list[str], by_name: dict[str, list[str]]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines):
        if _COMMENT.match(line):
            continue
        for quoted in _QUOTED.findall(line):
            folder, name = os.path.split(quoted)
            files = by_name.get(quoted.lstrip("./")) or by_name.get(name, [])
            if not files and re.search(r"[*{%]|^$", name):
                ending = os.path.splitext(name)[1]
                files = [file for file in by_name.get(f"{os.path.basename(folder)}/", []) if file.endswith(ending)]
            yield from ((number, file) for file in files[:1])
