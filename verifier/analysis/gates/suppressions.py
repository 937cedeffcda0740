"""Finds comments and attributes that silence a linter, a type checker or coverage."""

import re
from collections.abc import Iterator

from verifier.analysis.source_findings import SourceFinding, added, line_at
from verifier.analysis.syntax.layout import is_code
from verifier.analysis.syntax.markers import is_generated, passages
from verifier.analysis.syntax.model import shorten
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import find, language_of, parse, text

# A directive opens a comment. Prose that mentions one does not.
_DIRECTIVE = re.compile(
    r"(?:#|//|/\*+|<!--)\s*((?:(?:ruff|flake8): ?)?(?i:noqa)|(?:type|pyright|ty|pyrefly): ?(?:ignore|basic|report\w+=)"
    r"|mypy: ?(?:ignore-errors|disable-error-code|allow-|no-)|pylint: ?(?:disable|skip-file)|pyre-(?:ignore|fixme)"
    r"|nosec|nosemgrep|NOSONAR|NOLINT|NOPMD|CHECKSTYLE:OFF|pragma:? no (?:cover|branch)"
    r"|@ts-(?:ignore|nocheck|expect-error)"
    r"|(?:eslint|tslint|oxlint|stylelint)[-:]disable|eslint [\w@/-]+: ?\W?(?:off|0)|biome-ignore|deno-lint-ignore"
    r"|(?:istanbul|c8|v8) ignore|nolint|lint:(?:file-)?ignore|revive:disable|rubocop:disable|shellcheck disable)"
)
_ATTRIBUTE = re.compile(
    r"#!?\[(?:cfg_attr\(.*)?\b(allow|expect|coverage)\(|@(?:[\w.]+\.)?(Suppress(?:FB)?Warnings|no_type_check)\b",
    re.DOTALL,
)
_SKIPPED_DOCTEST = re.compile(r"^[ \t]*+>>> .*doctest: ?\+SKIP", re.MULTILINE)
_ATTRIBUTES = ("attribute_item", "inner_attribute_item", "annotation", "decorator")
_HINT = re.compile(
    r"(?i)noqa|ignore|disable|lint|nosec|nos[eo]|nopmd|checkstyle|pragma|@ts-|mypy:|pyr|allow|expect\(|coverage\(|suppress|no_type"
    r"|doctest:"
)


def added_suppressions(before: Sources, after: Sources, changed: list[str]) -> list[SourceFinding]:
    paths = [path for path in changed if is_code(path) and ".min." not in path]
    new = list(_suppressions(after, paths))
    if not new:
        return []
    return added(_suppressions(before, paths), new)


def _suppressions(sources: Sources, paths: list[str]) -> Iterator[SourceFinding]:
    for path, source in sources.load(paths).items():
        if is_generated(source) or not _HINT.search(source):
            continue
        lines = source.split("\n")
        for line, kind in _places(path, source):
            # In a test, this asserts that a misuse does not compile.
            if kind != "@ts-expect-error" or not re.search(r"test|spec", path):
                yield SourceFinding(path, line, f"adds a suppression ({kind}): `{shorten(lines[line - 1])}`", kind)


def _places(path: str, source: str) -> Iterator[tuple[int, str]]:
    for line, comment, is_prose in passages(path, source):
        is_documentation = (
            is_prose or comment.startswith(("///", "//!")) or (comment.startswith("/**") and "\n" in comment)
        )
        if not is_documentation and (found := _DIRECTIVE.search(re.sub(r"`.*?`", "", comment))):
            yield line, found[1].lower().replace(": ", ":").replace(":", ": ")
    for skip in _SKIPPED_DOCTEST.finditer(source):
        yield line_at(source, skip.start()), "doctest: +SKIP"
    if not language_of(path):
        return
    for node in find(parse(path, source), *_ATTRIBUTES):
        if found := _ATTRIBUTE.match(text(node)):
            yield node.start_point[0] + 1, found[1] or found[2]
