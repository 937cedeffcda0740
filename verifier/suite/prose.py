"""Finds what may read the prose that changed: a file of the project, a test command or a linter."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from verifier.analysis.globs import path_matcher
from verifier.analysis.syntax.layout import is_code, is_prose, is_test_path
from verifier.analysis.syntax.markers import passages
from verifier.analysis.syntax.prose_mentions import COLLECTS_PROSE, DOCS_TOOLS, LINTS_PROSE, LISTERS, ProseMentions
from verifier.execution.model import Program
from verifier.runners.linters import reads_only_code
from verifier.runners.registry import MANIFESTS, SETTINGS, SHARED_SETTINGS, UNKNOWN, runner_for
from verifier.runners.steps.definitions import reached_definitions
from verifier.suite.overlay import texts_at, with_settings_of
from verifier.workspace import Workspace
from verifier.workspace.capture import SYMLINK

_MOST_FILES = 50
# These pack, publish, lint or build the pages. A suite runs one only if its command says so.
_is_for_other_tools = path_matcher(
    [
        *MANIFESTS,
        *(".*ignore", ".*rc", ".*rc.*", ".git*", ".pre-commit*", ".readthedocs*", ".editorconfig", "*.lock"),
        *("MANIFEST.in", "*.gemspec", "jsr.json", "*-lock.*", "mkdocs.y*ml", "codecov.yml", "eslint.config.*"),
        *("Makefile", "[jJ]ustfile", "Dockerfile*", "noxfile.py", "tox.ini", "make.bat", "tsconfig*.json"),
        "**/doc*/**/conf.py",
    ]
)
_DOCS_TOOL = re.compile(rf"\b({'|'.join(DOCS_TOOLS)})\b(?!-ignore)|--doc\b")
_DOCUMENTS = re.compile(r"(^|/)(docs?|documentation)/|(^|/)(README|CHANGE|HISTORY|LICEN|CONTRIBUTING)[^/]*$")

_Lines = list[tuple[int, str]]


class ChangedProse:
    def __init__(self, workspace: Workspace, tree: str, changed: Collection[str], parts: Collection[str]) -> None:
        self._workspace, self._tree, self._parts = workspace, tree, parts
        self.paths = list(filter(is_prose, changed))

    @cached_property
    def entries(self) -> dict[str, tuple[str, str]]:
        return self._workspace.entries(self._tree)

    @cached_property
    def readers(self) -> set[str]:
        """Return a file of each part that may read it. Prose that is data stands for its own reader."""
        if not self.paths or len(self.paths) > _MOST_FILES:
            return set(self.paths)
        found = {owner_of(path, self._parts): path for path in self._with_links if self._is_data(path)}
        for path, lines in self._lines.items():
            part = owner_of(path, self._parts)
            if part not in found and self._reads(path, lines):
                found[part] = path
        return set(found.values())

    def is_read_by(self, program: Program) -> bool:
        """Tell whether a command may read it by itself, whatever the project's code does."""
        if program.lints and not program.runs_tests:
            has_plugin = any(_holds(lines, LINTS_PROSE) for lines in self._lines.values())
            return not reads_only_code(program.argv) or has_plugin
        if not program.runs_tests or (runner_for(program) is UNKNOWN and not program.defined_in):
            return True
        lines = [line for text in self._definitions(program) for line in text.splitlines()]
        return any(_DOCS_TOOL.search(line) or self._is_named(line) for line in lines)

    def _definitions(self, program: Program) -> Iterator[str]:
        for step in (*program.before, program):
            yield " ".join([*step.argv, *step.env.values()])
        for place in program.defined_in:
            path, _, name = place.partition("#")
            for source in texts_at(self._workspace, self._tree, [path]).values():
                yield reached_definitions(path, source, name)

    def _is_data(self, path: str) -> bool:
        """Tell whether it lies among tests or code, which can find it without naming it or its folder."""
        if is_test_path(path):
            return True
        above = set(map(str, PurePosixPath(path).parents)).difference(self._parts, ["."])
        return not _DOCUMENTS.search(path) and not above.isdisjoint(self._folders_of_code)

    def _reads(self, path: str, lines: _Lines) -> bool:
        if _holds(lines, COLLECTS_PROSE):
            return True
        is_test = is_test_path(path) and is_code(path)
        is_hidden_setting = path.startswith(".") and "/" in path and not is_code(path)
        if (is_hidden_setting or _is_for_other_tools(path)) and not is_test and not SETTINGS.search(path):
            return self._settings_need_it(path, lines)
        by_folder = is_code(path) or bool(SETTINGS.search(path))

        def may_read(line: str, above: str = "") -> bool:
            if is_test and (_DOCS_TOOL.search(line) or self._mentions[0].by_listing(line)):
                return True
            return self._is_named(line, above, by_folder=by_folder)

        suspects = [number for number, line in lines if may_read(line)]
        if not suspects:
            return False
        code = _without_comments(path, self._text(path)).split("\n")
        if len(code) < suspects[-1]:
            return True
        return any(may_read(code[number - 1], "\n".join(code[: number - 1])) for number in suspects)

    def _settings_need_it(self, path: str, lines: _Lines) -> bool:
        """Tell whether a runner's setting names it, or a manifest names prose that is gone, which breaks a build."""
        if posixpath.basename(path) in MANIFESTS:
            gone = [ProseMentions(prose) for prose in self.paths if prose not in self.entries]
            if any(prose.by_name(line) for prose in gone for _, line in lines):
                return True
        if not SHARED_SETTINGS.search(path):
            return False
        empty = "{}" if path.endswith(".json") else ""
        return any(map(self._is_named, with_settings_of(path, empty, self._text(path)).splitlines()))

    def _is_named(self, line: str, above: str = "", *, by_folder: bool = True) -> bool:
        return any(prose.by_name(line, above) or (by_folder and prose.by_folder(line)) for prose in self._mentions)

    def _text(self, path: str) -> str:
        return texts_at(self._workspace, self._tree, [path]).get(path, "")

    @cached_property
    def _with_links(self) -> list[str]:
        """Return its paths, and those by which links lead to it."""
        found = list(self.paths)
        links = [path for path, (mode, _) in self.entries.items() if mode == SYMLINK]
        for link, target in texts_at(self._workspace, self._tree, links).items():
            place = posixpath.normpath(posixpath.join(posixpath.dirname(link), target))
            found += [link + path.removeprefix(place) for path in self.paths if f"{path}/".startswith(f"{place}/")]
        return found

    @cached_property
    def _mentions(self) -> list[ProseMentions]:
        packages = {str(folder) for part in map(PurePosixPath, self._parts) for folder in (part, *part.parents)}
        return [ProseMentions(path, packages) for path in self._with_links]

    @cached_property
    def _folders_of_code(self) -> set[str]:
        return {posixpath.dirname(path) for path in self.entries if is_code(path)}

    @cached_property
    def _lines(self) -> dict[str, _Lines]:
        """Return the numbered lines that are worth a look, by file. One search of the tree finds them."""
        words = {*COLLECTS_PROSE, *LINTS_PROSE, *DOCS_TOOLS, *LISTERS}.union(*(prose.words for prose in self._mentions))
        listing = self._workspace.search("-n", self._tree, sorted(words))
        found: dict[str, _Lines] = {}
        for path, number, line in re.findall(r"[^:]*:([^\0]*)\0(\d+)\0(.*)\n", os.fsdecode(listing)):
            if not is_prose(path):
                found.setdefault(path, []).append((int(number), line))
        return found


def owner_of(path: str, parts: Collection[str]) -> str | None:
    return next((folder for folder in map(str, PurePosixPath(path).parents) if folder in parts), None)


def _holds(lines: _Lines, words: Collection[str]) -> bool:
    return any(word in line for _, line in lines for word in words)


def _without_comments(path: str, source: str) -> str:
    if not is_code(path):
        return source
    for _, passage, _ in passages(path, source):
        # These comments are run, or read by the compiler.
        if not re.search(r"go:embed|>>>|include_str", passage):
            source = source.replace(passage, "\n" * passage.count("\n"), 1)
    return source
