"""Whether a name that a person or an agent wrote means a test in a runner's results."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from verifier.analysis.results.model import CaseResult

_SEPARATORS = re.compile(r"::|[/.#$]| > | › ")  # noqa: RUF001 - jest prints that mark
_SOURCE_SUFFIX = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt)(?=::|$|\))")
_JAVA_ROOT = re.compile(r"^(.*/)?src/\w+/(java|kotlin)/")


def cases_named(name: str, cases: Iterable[CaseResult]) -> list[CaseResult]:
    """`name` is a test, a class, a file or a folder, in any runner's spelling. `*` stands for any text."""
    name = name.strip().removeprefix("./").removesuffix("()")
    if "*" in name:
        glob = re.sub(r"[\[?]", r"[\g<0>]", ".".join(_parts(name.replace("**/", ""))))
        return [case for case in cases if fnmatchcase(f".{'.'.join(_parts(case.id))}.", f"*.{glob}[.[]*")]
    wanted = _parts(_JAVA_ROOT.sub("", name))
    return [case for case in cases if wanted and _means(name, wanted, case)]


def _means(name: str, wanted: list[str], case: CaseResult) -> bool:
    if name == case.title:
        return True
    place, _, test = case.id.partition("::")
    if not wanted[-1].endswith("]"):
        test = re.sub(r"\[.*\]$|\(.*\)(\[\d+\])?$", "", test)
    if _is_in_order(wanted, [*_place_parts(place), *_parts(test)]):
        return True
    # jest joins the titles of groups and test with spaces.
    file, _, titles = name.rpartition("::")
    phrase = " ".join(re.split(" > | › ", titles))  # noqa: RUF001
    groups = test.removesuffix(case.title)
    is_test = f" {test}".endswith(f" {phrase}") and phrase.endswith(case.title)
    is_group = f" {phrase} " in f" {groups}"
    return bool(case.title) and (is_test or is_group) and _is_in_order(_parts(file), _place_parts(place))


def _place_parts(place: str) -> list[str]:
    """cargo's are like `calc (tests/api.rs)`."""
    return _parts(place.replace(" (", "/").removesuffix(")"))


def _parts(text: str) -> list[str]:
    name, bracket, parameters = text.partition("[")
    if not parameters.endswith("]"):  # a folder such as `[id]`, and no parameters
        name, bracket, parameters = text, "", ""
    parts = [part for part in _SEPARATORS.split(_SOURCE_SUFFIX.sub("", name)) if part]
    if parts and bracket:
        parts[-1] += bracket + parameters
    return parts


def _is_in_order(wanted: list[str], parts: list[str]) -> bool:
    remaining = iter(parts)
    return all(part in remaining for part in wanted)
