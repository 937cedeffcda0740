"""Finds the files that a task's `tests` and `red` make the agent write, which its `within` must therefore admit."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator

from verifier.analysis.syntax.audit import audit
from verifier.analysis.syntax.inline_tests import with_tests_of
from verifier.analysis.syntax.layout import is_test_path, named_as_test
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.parsed_tests import ParsedTests, may_hold_tests
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import canonical, language_of, parse, parts, unwrap
from verifier.checks.context import Context
from verifier.model.task import Task
from verifier.runners.model import CaseResult
from verifier.runners.names import as_case, cases_named, last_name, names_test_itself

_PARAMETERS = re.compile(r"\[.*\]$")
_IMPORT = re.compile(r"(import|from|use) |(const|let|var) [^=]*= require ")
_WORD = re.compile(r"\w+")


class NeededFiles:
    """`is_allowed` tells whether the task lets the agent change a path anyway."""

    def __init__(self, context: Context, task: Task, is_allowed: Callable[[str], bool]) -> None:
        self._before = Sources.of(context.workspace, context.tree_before_task or context.start["tree"])
        self._after = Sources.of(context.workspace, context.end["tree"])
        self._old, self._new = ParsedTests(self._before), ParsedTests(self._after)
        self._root = context.root
        self._red = list(map(self._plain, task.red))
        # A test that is written where the task allows needs no other file.
        self._changed = sorted(context.changed_for_task, key=lambda path: not is_allowed(path))
        self.holders: set[str] = set()
        """These files hold a test that the agent had to write."""
        for name in self._red:
            self.holders.update(self._holders_of(name))
        for name in map(self._plain, task.tests):
            if (found := set(self._holders_of(name))) and not self._existed(name):
                self.holders |= found

    def admits(self, path: str) -> bool:
        if path in self.holders:
            return self._only_gained(path)
        return self._is_marker(path)

    def _plain(self, name: str) -> str:
        """Return a name as the source has it, without the parameters that a runner adds."""
        return _PARAMETERS.sub("", name.removeprefix(f"{self._root}/"))

    def _holders_of(self, name: str) -> Iterator[str]:
        """Yield the changed files with a new or edited test of this name. A namesake in a second file is not needed."""
        seen: set[tuple[str, ...]] = set()
        for path in self._changed:
            old = {(test.names, test.code) for test in self._old.written_in([path])}
            written = {test.names for test in self._new.written_in([path]) if _means(name, test)}
            written -= {test.names for test in self._new.written_in([path]) if (test.names, test.code) in old}
            if _has_unparsed(self._after, path, name) or self._is_new_and_names(path, name):
                written.add((name,))
            if written - seen or (written and _names_file(name, path)):
                yield path
            seen |= written

    def _is_new_and_names(self, path: str, name: str) -> bool:
        """Tell whether a new test file has the name, in a spelling of tests that we do not read."""
        is_unread = named_as_test(path) and path not in self._before.paths and not self._new.written_in([path])
        return is_unread and last_name(name) in self._after.text(path)

    def _existed(self, name: str) -> bool:
        word = max(_WORD.findall(name), key=len, default="")
        paths = [path for path in self._before.paths if may_hold_tests(path) or named_as_test(path)]
        likely = {*self._before.containing(word, paths), *(path for path in paths if word in path)}
        if any(_has_unparsed(self._before, path, name) for path in likely):
            return True
        return any(_means(name, test) for test in self._old.written_in(likely))

    def _only_gained(self, path: str) -> bool:
        """Tell whether a file keeps all that it had, but for a test that must be made to fail."""
        old_text, new_text = self._before.text(path), self._after.text(path)
        if not language_of(path):
            new_lines = iter(new_text.splitlines())
            return all(line in new_lines for line in old_text.splitlines() if line.strip())
        if not is_test_path(path) and _without_tests(path, old_text) != _without_tests(path, new_text):
            return False
        if not self._keeps_helpers(path):
            return False
        new_tests = self._new.written_in([path])
        kept = {(test.names, test.code) for test in new_tests}
        with_subtests = {test.names[:-1] for test in new_tests}
        lost = _words(path, old_text) - _words(path, new_text)
        editable = set()
        for test in self._old.written_in([path]):
            if any(_means(name, test) and names_test_itself(name, as_case(test)) for name in self._red):
                editable.add((path, *test.names))
                lost -= Counter(_WORD.findall(test.code))
            elif (test.names, test.code) not in kept and test.names not in with_subtests:
                return False
        # An addition can weaken a test too, as a skip for the whole file does.
        problems = audit(self._before, self._after, [path], lambda _: True).problems
        return not lost and all(problem.subject in editable for problem in problems)

    def _keeps_helpers(self, path: str) -> bool:
        """Tell whether each top-level statement that is no import, and holds no test, is as it was."""
        now = set(map(canonical, parts(parse(path, self._after.text(path)))))
        tests = [test.names[-1] for test in self._old.written_in([path])]
        for statement in parts(parse(path, self._before.text(path))):
            code = canonical(statement)
            if code not in now and not _IMPORT.match(code) and not any(name in code for name in tests):
                return False
        return True

    def _is_marker(self, path: str) -> bool:
        """Tell whether this is a new Python file with no code, which only decides what tests below it can import."""
        folder, name = posixpath.split(path)
        is_for_tests = name == "__init__.py" or (language_of(name) == "python" and is_test_path(name))
        if not is_for_tests or named_as_test(name) or path in self._before.paths:
            return False
        is_above = any(holder.startswith(posixpath.join(folder, "")) for holder in self.holders)
        statements = parts(parse(path, self._after.text(path)))
        return is_above and all(unwrap(statement).type == "string" for statement in statements)


def _means(name: str, test: Test) -> bool:
    return bool(cases_named(name, [as_case(test)]))


def _names_file(name: str, path: str) -> bool:
    return bool(cases_named(name, [CaseResult(path, "skipped")]))


def _has_unparsed(sources: Sources, path: str, name: str) -> bool:
    """Tell whether a test file, in a language that we do not parse, is the named one or has the test's name in it."""
    if language_of(path) or not named_as_test(path) or path not in sources.paths:
        return False
    test = last_name(name).rpartition("#")[2]
    return _names_file(name, path) or bool(re.search(rf"(?<!\w){re.escape(test)}(?!\w)", sources.text(path)))


def _words(path: str, source: str) -> Counter[str]:
    return Counter(_WORD.findall(canonical(parse(path, source))))


def _without_tests(path: str, source: str) -> str:
    """Return the code of a file that may hold both code and its tests."""
    return canonical(parse(path, with_tests_of(path, source, "")))
