"""Holds the `well_formed` check."""

import codecs
import re
from dataclasses import replace
from typing import ClassVar, Literal

from verifier.analysis.selectors import Values
from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.layout import named_as_test
from verifier.analysis.syntax.sources import MAX_SOURCE_BYTES
from verifier.checks.base import Check, Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.support.path_scope import PathScope
from verifier.checks.support.source_change import SourceChange
from verifier.checks.well_formed import parsers
from verifier.checks.well_formed.asking import MAX_SECONDS, SecondOpinion
from verifier.checks.well_formed.exemptions import is_sample, is_template
from verifier.checks.well_formed.languages import kind_of
from verifier.checks.well_formed.markers import new_marker
from verifier.checks.well_formed.parsers import Complaint

_UNREAD = Complaint(1, "no parser here can read it", "doubtful")


class WellFormed(Check):
    """Each file that you change must parse, and hold no conflict marker."""

    needs_start: ClassVar[bool] = True

    type: Literal["well_formed"]
    paths: Values = "*"
    """The files to look at: globs, or selectors for paths in the report."""

    @property
    def budget(self) -> float:
        return MAX_SECONDS * 1.5

    def evaluate(self, context: Context) -> Finding:
        scope, changes = PathScope(context, self.paths), context.changes.own + context.changes.unclear
        old_paths = {change.path: change.paths[-1] for change in changes if scope.covers(change.path)}
        after = _texts(context, context.end["tree"], list(old_paths))
        before = _texts(context, context.start["tree"], list(old_paths.values()))
        tests = [text for path, text in after.items() if named_as_test(path)]
        opinion = SecondOpinion(context)
        found: dict[str, list[SourceFinding]] = {"certain": [], "likely": [], "doubtful": []}
        for path, text in after.items():
            old_path = old_paths[path]
            if is_sample(path, tests, is_new=old_path not in before):
                continue
            if complaint := _new_fault(context, opinion, (old_path, before.get(old_path, "")), (path, text)):
                found[complaint.weight].append(SourceFinding(path, complaint.line, complaint.message))
        clean = "no changed file has a syntax error or a conflict marker"
        if unsure := [doubt.path for doubt in found["doubtful"]]:
            clean = f"no syntax error or conflict marker was found, but nothing here can parse {listed(unsure, ', ')}"
        finding = SourceChange(context, scope).finding(found["certain"], clean)
        if finding.status == "passed" and (likely := found["likely"]):
            locations = tuple(Location(doubt.path, doubt.line, doubt.message) for doubt in likely)
            return Finding("warned", listed(list(map(str, likely))), locations=locations)
        return finding


def _new_fault(
    context: Context, opinion: SecondOpinion, old: tuple[str, str], new: tuple[str, str]
) -> Complaint | None:
    """Return what is wrong with a file, given as its path and text, and was not wrong at the start."""
    path, text = new
    if line := new_marker(path, old[1], text):
        return Complaint(line, "has a conflict marker")
    complaint, kind = _complaint(opinion, path, text, None), kind_of(path, text)
    if complaint is None:
        return None
    earlier = _complaint(opinion, *old, context.start["tree"])
    if earlier and earlier.weight in ("certain", complaint.weight):
        return None
    was_plain_json = kind and kind.parser == parsers.any_json and not parsers.strict_json(*old)
    if complaint.weight == "certain" or was_plain_json:
        return Complaint(complaint.line, f"does not parse: {complaint.message}")
    return replace(complaint, message=f"may not parse: {complaint.message}")


def _complaint(opinion: SecondOpinion, path: str, text: str, tree: str | None) -> Complaint | None:
    kind = kind_of(path, text)
    if kind is None or not text.strip():
        return None
    try:
        complaint = kind.parser(path, text) if kind.parser else _UNREAD
        if complaint is None or is_template(kind, path, text, complaint):
            return None
    except (RecursionError, MemoryError):
        return _UNREAD
    settled = opinion.settle(kind, path, text, complaint, tree)
    if settled and kind.parser is None and is_template(kind, path, text, settled):
        return None
    return settled


def _texts(context: Context, tree: str, paths: list[str]) -> dict[str, str]:
    """Return the text of each file, but for links and for files that are binary, huge, or kept by Git LFS."""
    entries = context.workspace.entries(tree)
    files = [path for path in paths if path in entries and entries[path][0].startswith("100")]
    contents = context.workspace.read_many(tree, files)
    texts = {path: _decoded(content) for path, content in contents.items() if len(content) <= MAX_SOURCE_BYTES}
    return {path: text for path, text in texts.items() if "\0" not in text and not text.startswith("version https:")}


def _decoded(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", "replace")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = _in_declared_encoding(content)
    return text.replace("\r\n", "\n")


def _in_declared_encoding(content: bytes) -> str:
    declared = re.search(rb"""coding[:=] *["']?([\w.-]+)""", content[:200])
    try:
        return content.decode(declared[1].decode() if declared else "latin-1")
    except (LookupError, ValueError):
        return content.decode("latin-1")
