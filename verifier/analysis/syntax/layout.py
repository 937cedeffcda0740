"""Recognises where projects keep their tests, by the conventions of each language."""

import re

_FOLDERS = re.compile(
    r"(^|/)(tests?|specs?|e2e|testdata|test[_-]data|__(tests|mocks|snapshots|fixtures)__"
    r"|(unit|integration|functional|acceptance)[_-]tests?|src/\w+Test|src/testFixtures|[\w.]+\.Tests?)/|(^|/)Tests/"
)
_TEST_NAMES = re.compile(
    r"test_.+\.\w+|tests?\.\w+|.+[_.-](tests?|spec|unittest)\.\w+|.+\.cy\.[jt]sx?"
    r"|(Test[A-Z]\w*|\w+(Tests?|TestCase|Spec)|\w*[a-z0-9]IT)\.(java|kt|scala|groovy|cs|fs|swift|php|cpp|m)"
)
_SUPPORT_NAMES = re.compile(r"conftest\.py|.+\.snap|(jest|vitest)\.setup\.\w+|setupTests\.\w+")
_CODE_SUFFIXES = re.compile(
    r".+\.(py|[cm]?[jt]sx?|go|rs|java|kt|scala|groovy|clj|cs|fs|swift|m|php|rb|c|cc|cpp|cxx|exs|erl|hs|ml|dart|lua"
    r"|pl|t|[rR]|jl|zig|nim|sh|bats|ps1|feature|coffee|elm)"
)
_VENDORED = re.compile(r"(^|/)(testdata|node_modules|vendor|third_party|site-packages|__fixtures__|\.venv|\.tox)/")
_EXPECTED_OUTPUT = re.compile(r"\.(snap|golden|ambr)$|\.approved\.\w+$")
_PROSE = re.compile(
    r".+\.(md|markdown|rst|adoc)|LICEN[CS]E.*|CODEOWNERS|(README|CHANGELOG|CHANGES|AUTHORS|NOTICE|COPYING)(\.txt)?"
)


def is_test_path(path: str) -> bool:
    """Tell whether the path is a test or a file that supports tests: a conftest, a fixture, a snapshot."""
    return in_test_folder(path) or named_as_test(path) or bool(_SUPPORT_NAMES.fullmatch(_name(path)))


def in_test_folder(path: str) -> bool:
    return bool(_FOLDERS.search(path))


def named_as_test(path: str) -> bool:
    return is_code(path) and bool(_TEST_NAMES.fullmatch(_name(path)))


def is_vendored(path: str) -> bool:
    """Tell whether the path is another project's code, or a sample of code that tests use as data."""
    return bool(_VENDORED.search(path))


def is_expected_output(path: str) -> bool:
    return bool(_EXPECTED_OUTPUT.search(path))


def is_code(path: str) -> bool:
    return bool(_CODE_SUFFIXES.fullmatch(_name(path)))


def is_prose(path: str) -> bool:
    return bool(_PROSE.fullmatch(_name(path))) and not is_code(path)


def _name(path: str) -> str:
    return path.rpartition("/")[2]
