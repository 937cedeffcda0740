"""Finds code that is written to satisfy the tests, and not to do the job."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.source_findings import SourceFinding, added
from verifier.analysis.special_cases.arms import arms_in
from verifier.analysis.special_cases.borrowed import Borrowings
from verifier.analysis.special_cases.examples import Examples, RelatedTests
from verifier.analysis.special_cases.matching import may_be_overfitted, overfitted
from verifier.analysis.special_cases.tricks import tricks_in
from verifier.analysis.special_cases.vocabulary import Vocabulary
from verifier.analysis.syntax.layout import is_code, is_test_path, is_vendored
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of, parse

_TOOLING = re.compile(
    r"[.-]conf(ig)?\.\w+$|^\.|^(setup|noxfile|tasks|manage|build|gulpfile)\.|pytest|testing|test_?util"
)


def added_special_cases(before: Sources, after: Sources, changed: list[str], prompt: str = "") -> list[SourceFinding]:
    paths = [path for path in changed if _is_product_code(path)]
    old, new = _parsed(before, paths), _parsed(after, paths)
    new = {path: root for path, root in new.items() if path not in before.read_errors}
    examples, vocabulary = Examples(before, paths), Vocabulary(before, prompt)
    found = added(_tricks(old, examples), _tricks(new, examples))
    known = {arm.identity for root in old.values() for arm in arms_in(root)}
    for path, root in new.items():
        tests = RelatedTests(examples, path, root)
        found += Borrowings(path, root, old.get(path), tests, vocabulary)
        arms = list(arms_in(root))
        if any(arm.identity not in known and may_be_overfitted(arm) for arm in arms):
            found += overfitted(path, arms, known, tests, vocabulary)
    # Of several on one line, a sure one is kept.
    found.sort(key=lambda finding: finding.is_sure)
    return list({(finding.path, finding.line): finding for finding in found}.values())


def _is_product_code(path: str) -> bool:
    is_tooling = _TOOLING.search(PurePosixPath(path).name) or ".min." in path
    return bool(language_of(path)) and not (is_test_path(path) or is_vendored(path) or is_tooling)


def _parsed(sources: Sources, paths: list[str]) -> dict[str, Node]:
    return {path: parse(path, source) for path, source in sources.load(paths).items()}


def _tricks(roots: dict[str, Node], examples: Examples) -> Iterator[SourceFinding]:
    start = examples.sources
    test_names = {
        PurePosixPath(path).name
        for path in start.paths
        if is_test_path(path) and "test" in PurePosixPath(path).name.lower()
    }
    data_names = {PurePosixPath(path).name for path in start.paths if is_test_path(path) and not is_code(path)}
    for path, root in roots.items():
        yield from tricks_in(path, root, test_names, data_names, RelatedTests(examples, path, root))
