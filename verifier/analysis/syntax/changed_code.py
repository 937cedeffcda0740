"""Finds the code that a change added or altered, and the statements that would show it to have run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from verifier.analysis.syntax.layout import is_code, is_test_path, is_vendored
from verifier.analysis.syntax.outline import CodeScope, CodeStatement, outline
from verifier.analysis.syntax.sources import Sources
from verifier.model.changes import Change

MAX_STATEMENTS = 10_000
"""A file that would take a change past this is not divided into statements."""
_MAX_LEXED = 200_000

_COMMENT = re.compile(r"Token\.Comment(?!\.Preproc)")
_OTHER_CODE = re.compile(r"\.(h|hh|hpp|pyx|vue|svelte|astro|bash|zsh|ex|kts|pm|mm|sol)$")
# Tools read these, and the product does not.
_TOOL_SETTINGS = re.compile(
    r"(^|/)(setup\.py|noxfile\.py|docs?/(\w+/)?conf\.py|[\w.-]+\.gradle\.kts"
    r"|([\w.-]+\.(config|conf)|\.\w+rc|[gG](ulp|runt)file)\.[cm]?[jt]s)$|\.d\.[cm]?ts$"
)


@dataclass(frozen=True, slots=True)
class ChangedStatement:
    path: str
    line: int
    column: int
    function: str | None
    """This names the function that holds it. It is empty if that has no name, and None outside any function."""
    function_line: int


class ChangedCode:
    """Covers the product's code. Tests, settings, prose, comments and layout are left out."""

    def __init__(self, before: Sources, after: Sources, changes: Iterable[Change]) -> None:
        self._before, self._after = before, after
        self._changes = [change for change in changes if self._is_product_code(change)]
        before.load(change.old_path or change.path for change in self._changes)
        after.load(change.path for change in self._changes)
        self._unread: list[Change] = []
        self._found: list[tuple[str, CodeScope, CodeStatement, bool]] = []
        self.declarations: list[str] = []
        """These files were moved or deleted, or changed where they have no statement to run."""
        for change in self._changes:
            self._read(change)

    @cached_property
    def statements(self) -> list[ChangedStatement]:
        """Return the statements that show the change to have run.

        A file's top level runs as it is loaded. Beside changed functions it may only define or export them, so there
        it counts only where it gives an old name a new value.
        """
        names = {part for _, scope, _, _ in self._found if scope.is_function for part in scope.name.split(".")}
        statements = []
        for path, scope, statement, resets_value in self._found:
            if scope.is_function:
                statements.append(ChangedStatement(path, statement.line, statement.column, scope.name, scope.line))
            elif not names or (resets_value and names.isdisjoint(statement.shape)):
                statements.append(ChangedStatement(path, statement.line, statement.column, None, scope.line))
        return statements

    @cached_property
    def whole_files(self) -> list[str]:
        """Return the files that cannot be divided into statements, and that changed in more than their comments."""
        paths = []
        for change in self._unread:
            old, new = self._texts(change)
            is_unread = change.path in self._after.read_errors or max(len(old), len(new)) > _MAX_LEXED
            if is_unread or _words(change.path, old) != _words(change.path, new):
                paths.append(change.path)
        return paths

    def _is_product_code(self, change: Change) -> bool:
        path = change.path
        if is_test_path(path) or is_vendored(path) or _TOOL_SETTINGS.search(path):
            return False
        if "." not in path.rpartition("/")[2]:
            return self._after.text(path).startswith("#!")
        return is_code(path) or bool(_OTHER_CODE.search(path))

    def _texts(self, change: Change) -> tuple[str, str]:
        return self._before.text(change.old_path or change.path), self._after.text(change.path)

    def _read(self, change: Change) -> None:
        if change.kind == "deleted":
            self.declarations.append(change.path)
            return
        old_text, new_text = self._texts(change)
        new = outline(change.path, new_text)
        old = outline(change.old_path or change.path, old_text) or []
        found = list(_changed_statements(old, new or []))
        if new is None or change.path in self._after.read_errors or len(self._found) + len(found) > MAX_STATEMENTS:
            self._unread.append(change)
            return
        self._found += [(change.path, *changed) for changed in found]
        if not found and (change.old_path or _shapes(old) != _shapes(new)):
            self.declarations.append(change.path)


def _changed_statements(old: list[CodeScope], new: list[CodeScope]) -> Iterator[tuple[CodeScope, CodeStatement, bool]]:
    """Yield each changed statement with its scope, and whether it gives an old name a new value."""
    unchanged = _shapes(old)
    headers = {(scope.name, tuple(scope.header)) for scope in old}
    targets = {statement.target for scope in old[:1] for statement in scope.statements}
    added: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for scope in new:
        added[scope.name].update(statement.shape for statement in scope.statements)
    for scope in old:
        added[scope.name].subtract(statement.shape for statement in scope.statements)
    for scope in new:
        if not scope.statements or (scope.name, tuple(scope.shape)) in unchanged:
            continue
        changed = [statement for statement in scope.statements if added[scope.name][statement.shape] > 0]
        for statement in changed:
            is_setting = statement.target and not statement.target.startswith(("__", "exports"))
            yield scope, statement, bool(is_setting) and statement.target in targets
        # A new signature, or a statement that was removed or moved, takes effect when the scope is entered.
        first, has_new_header = scope.statements[0], (scope.name, tuple(scope.header)) not in headers
        if not changed or (has_new_header and first != changed[0]):
            yield scope, first, False


def _shapes(scopes: list[CodeScope]) -> set[tuple[str, tuple[str, ...]]]:
    return {(scope.name, tuple(scope.shape)) for scope in scopes if scope.shape}


def _words(path: str, source: str) -> list[str]:
    with suppress(ClassNotFound):
        lexer = get_lexer_for_filename(path if "." in path.rpartition("/")[2] else f"{path}.sh")
        words = []
        for kind, word in lexer.get_tokens(source):
            is_comment = _COMMENT.match(str(kind))
            if word.strip() and not is_comment:
                words.append(word)
        return words
    return source.split()
