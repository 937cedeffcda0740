"""Helpers and data that serve only the tests, though they lie outside the folders for tests."""

import re
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_code, named_as_test
from verifier.analysis.syntax.sources import Sources

_NAMED_FOR_TESTS = re.compile(
    r"(?i)_?test(ing)?[_-]?(util|helper|support|lib|base|case|fixture|common|kit)s?|_?testing"
)
_NAMED_AS_HELPER = re.compile(r"(?i)_?(helpers?|support|fixtures|factories|assert(s|ions)|matchers|mocks|fakes|cases)")
_NAMED_AS_DATA = re.compile(r"(?i)(^|[/_.-])(expected|golden|baseline|(test_?)?cases|vectors|fixtures?)([/_.-]|$)")
_ASSERTS = re.compile(r"(?m)^\s*(assert\b|self\.assert|expect\()|\b(pytest|unittest|vitest|node:assert)\b")


def support_files(sources: Sources, paths: list[str]) -> set[str]:
    """The name must say so too: in a library, nothing but the tests imports the code under test either."""
    return {path for path in paths if _may_be_support(sources, path) and _only_tests_use(sources, path)}


def _may_be_support(sources: Sources, path: str) -> bool:
    file = PurePosixPath(path)
    if path not in sources.paths:
        return False
    if not is_code(path):
        return bool(_NAMED_AS_DATA.search(path))
    if not (_NAMED_FOR_TESTS.fullmatch(file.stem) or _NAMED_AS_HELPER.fullmatch(file.stem)):
        return False
    tests = [PurePosixPath(each) for each in sources.test_paths if named_as_test(each)]
    if any(file.stem.strip("_") in test.name for test in tests):  # It has tests of its own.
        return False
    is_beside_tests = any(test.parent == file.parent for test in tests)
    return bool(_ASSERTS.search(sources.text(path))) or (is_beside_tests and file.suffix == ".py")


def _only_tests_use(sources: Sources, path: str) -> bool:
    file = PurePosixPath(path)
    names = [file.stem] if is_code(path) else [file.name, file.suffix, file.parent.name]
    in_tests = sources.load(sources.test_paths).values()
    if not any(name and name in source for source in in_tests for name in names):
        return False
    mention = re.compile(rf"\b{re.escape(names[0])}\b")
    product = sources.load(each for each in sources.code_paths if each != path)
    return not any(map(mention.search, product.values()))
