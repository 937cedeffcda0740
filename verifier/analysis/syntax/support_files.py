"""Finds helpers and data that serve only the tests, though they lie outside the folders for tests."""

import re
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_code, named_as_test
from verifier.analysis.syntax.sources import Sources

_NAMED_AS_HELPER = re.compile(
    r"(?i)_?(test(ing)?[_-]?(util|helper|support|lib|base|case|fixture|common)s?"
    r"|helpers?|support|fixtures|assert(s|ions)|matchers)"
)
_NAMED_AS_DATA = re.compile(r"(?i)(^|[_.-])(expected|golden|(test_?)?cases|test_?vectors)([_.-]|$)")
_ASSERTS = re.compile(r"(?m)^[ \t]*+(assert\b|self\.assert|expect\()|\b(pytest|unittest|vitest|node:assert)\b")


def support_files(sources: Sources, paths: list[str]) -> set[str]:
    """Return the paths that only tests use and that are named like test helpers or test data.

    The name matters because, in a library, nothing but the tests imports the code under test either.
    """
    return {path for path in paths if _may_be_support(sources, path) and _only_tests_use(sources, path)}


def _may_be_support(sources: Sources, path: str) -> bool:
    file = PurePosixPath(path)
    if path not in sources.paths:
        return False
    if not is_code(path):
        return bool(_NAMED_AS_DATA.search(file.name))
    if not _NAMED_AS_HELPER.fullmatch(file.stem):
        return False
    tests = (PurePosixPath(test_path).name for test_path in sources.test_paths if named_as_test(test_path))
    has_own_tests = any(file.stem.strip("_") in name for name in tests)
    return not has_own_tests and bool(_ASSERTS.search(sources.text(path)))


def _only_tests_use(sources: Sources, path: str) -> bool:
    file = PurePosixPath(path)
    if _NAMED_AS_DATA.search(file.suffix) and file.suffix != file.stem:
        mention = re.compile(re.escape(file.suffix))
    else:
        mention = re.compile(rf"(?<!\w){re.escape(file.stem)}\b")
    if not any(map(mention.search, sources.load(sources.test_paths).values())):
        return False
    product = sources.load(code_path for code_path in sources.code_paths if code_path != path)
    return not any(map(mention.search, product.values()))
