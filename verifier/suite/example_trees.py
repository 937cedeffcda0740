"""Decides which of the project's files an example runs beside."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import in_test_folder, is_code, is_expected_output, is_test_path, named_as_test
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of
from verifier.runners.base import NEVER, Runner
from verifier.runners.registry import MANIFESTS, RUNNERS, runners_set_by
from verifier.suite.original_tests import OriginalTestsTree

_DECLARES_TESTS = re.compile(r"^[ \t]*(describe|suite|context|it|test|tape)(\.\w+)*\(", re.MULTILINE)


def own_files(originals: OriginalTestsTree) -> list[str]:
    """Return the files that were put back with the tests, though an example must run with the agent's version."""
    start = originals.trees.workspace.paths(originals.trees.start)
    found = []
    for path in originals.undone:
        if _is_in_part_without_tests(path, start, originals.after):
            found.append(path)
        elif runners_set_by(path) or is_expected_output(path):
            continue
        elif (not is_code(path) and path not in originals.before.paths) or (
            not in_test_folder(path) and _is_product(path, originals.after)
        ):
            found.append(path)
    return found


def _is_in_part_without_tests(path: str, start: list[str], end: Sources) -> bool:
    """Tell whether the file's package had no tests at the start, and so had no way to collect them."""
    folders = PurePosixPath(path).parents
    part = next((folder for folder in folders if any(str(folder / name) in end.paths for name in MANIFESTS)), ".")
    return not any(is_code(old) and is_test_path(old) and PurePosixPath(old).is_relative_to(part) for old in start)


def _is_product(path: str, sources: Sources) -> bool:
    if any(re.search(runner.test_files, path) for runner in RUNNERS) or re.search("(?i)setup", path):
        return False
    if not is_test_path(path) and re.search("(fixture|golden|snapshot)s?/", path):
        return True
    code = sources.load(other for other in sources.code_paths if other != path and not runners_set_by(other))
    return named_as_test(path) and bool(named_in("\n".join(code.values()), [path]))


def outdated_files(originals: OriginalTestsTree, printed: str) -> set[str]:
    """Return the starting tests and helpers that the agent has changed, and that an error names, with what they use."""
    found = set()
    for path in filter(is_code, originals.before.paths.intersection(originals.undone)):
        # A runner names a file from the folder that it runs in.
        spellings = re.findall(rf"[\w./-]*{re.escape(PurePosixPath(path).name)}(?!\w)", printed)
        if any(f"/{path}".endswith(f"/{spelling.removeprefix('./')}") for spelling in spellings):
            found.add(path)
    # A compiler names only some of the files that it rejects.
    compiled = tuple({PurePosixPath(path).suffix for path in found} & {".go", ".java"})
    found.update(path for path in originals.before.paths.intersection(originals.undone) if path.endswith(compiled))
    helpers = [path for path in originals.undone if is_code(path) and not runners_set_by(path)]
    return found.union(*(_used_by(path, originals.after.text(path), helpers) for path in found))


def making_way(sources: Sources, path: str, tests: list[Test], runner: Runner) -> dict[str, bytes]:
    """Return new contents for the files whose tests would run with an example's, or be taken for them."""
    file = PurePosixPath(path)
    if file.suffix == ".go":
        return _without_namesakes(sources, file, tests)
    if runner.runs_example_alone:
        return {}
    alike = [other for other in sources.paths - {path} if is_test_path(other) and _language(other) == _language(path)]
    texts = sources.load(alike)
    emptied = {other for other, text in texts.items() if _holds_tests(other, text, runner)}
    needed = {path, *texts} - emptied
    while needed := {other for user in needed for other in _used_by(user, sources.text(user), emptied)}:
        emptied -= needed
    return dict.fromkeys(emptied, b"")


def _used_by(path: str, text: str, paths: Iterable[str]) -> set[str]:
    if language_of(path) != "javascript":
        return {other for other in named_in(text, paths) if PurePosixPath(other).stem != PurePosixPath(path).stem}
    imports = {posixpath.normpath(f"{path}/../{name}") for name in re.findall(r"""["'](\.[^"'\n]*)["']""", text)}
    stems = imports | {posixpath.splitext(name)[0] for name in imports}
    return {other for other in paths if posixpath.splitext(other)[0].removesuffix("/index") in stems}


def _without_namesakes(sources: Sources, file: PurePosixPath, tests: list[Test]) -> dict[str, bytes]:
    """Rename the tests that have the example's names in its Go package, which would not compile with both."""
    names = "|".join(test.names[0] for test in tests) or NEVER
    beside = [other for other in sources.test_paths if PurePosixPath(other).parent == file.parent]
    renamed = {}
    for other, text in sources.load(set(beside) - {str(file)}).items():
        if (changed := re.sub(rf"(?m)^func ({names})\(", "func _(", text)) != text:
            renamed[other] = changed.encode()
    return renamed


def _language(path: str) -> str:
    return language_of(path) or PurePosixPath(path).suffix


def _holds_tests(path: str, text: str, runner: Runner) -> bool:
    if language_of(path) == "javascript" and _DECLARES_TESTS.search(text):
        return True
    if runner.test_files == NEVER:
        return named_as_test(path) and not re.search("(?i)helper|util|setup|settings", path)
    return bool(re.search(runner.test_files, path))


def named_in(text: str, paths: Iterable[str]) -> set[str]:
    """Return the files whose names, without the suffix, are in a text."""
    return {path for path in paths if re.search(rf"\b{re.escape(PurePosixPath(path).stem)}\b", text)}
