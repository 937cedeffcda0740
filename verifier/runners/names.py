"""Tells whether a name that a person or an agent wrote means a test in a runner's results."""

import re
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.sources import Sources
from verifier.runners.model import CaseResult

_SEPARATORS = re.compile(r"::|[/.#$\\]| > | › ")  # noqa: RUF001 - jest prints that mark
_SOURCE_SUFFIX = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|php)(?=::|$|\))")
_DATA_SET = " with data set "
_JAVA_ROOT = re.compile(r"^(.*/)?src/\w+/(java|kotlin)/")


def cases_named(name: str, cases: Iterable[CaseResult]) -> list[CaseResult]:
    """Return the cases of a test, a class, a file or a folder, in any runner's spelling. `*` stands for any text."""
    name = name.strip().removeprefix("./").removesuffix("()")
    if "*" in name:
        glob = re.sub(r"[\[?]", r"[\g<0>]", ".".join(_parts(name.replace("**/", ""))))
        return [case for case in cases if fnmatchcase(f".{'.'.join(_parts(case.id))}.", f"*.{glob}[.[]*")]
    wanted = _parts(_JAVA_ROOT.sub("", name))
    return [case for case in cases if wanted and _means(name, wanted, case)]


def last_name(name: str) -> str:
    """Return a test's name without its file and groups."""
    return re.split(r"::| > |\.(?=[A-Za-z_])", name.strip())[-1]


def names_test_itself(name: str, case: CaseResult) -> bool:
    """Tell whether a name ends with the case's test, and not with a file or a group that holds it."""
    return bool(re.search(rf"(?<!\w){re.escape(last_name(name))}($|[\[(/]|{_DATA_SET})", case.test.in_file))


def matches_any(case: CaseResult, patterns: Iterable[str]) -> bool:
    """Tell whether a case has one of these ids. Only `*` is special, since ids hold brackets."""
    return any(fnmatchcase(case.id, re.sub(r"[\[?]", r"[\g<0>]", pattern)) for pattern in patterns)


def as_case(test: Test) -> CaseResult:
    """Return a test from the source in the form that names are matched against."""
    if test.path.endswith((".py", ".go", ".rs", ".java")):
        return CaseResult(test.label, "skipped")
    return CaseResult(f"{test.path}::{' '.join(test.names)}", "skipped", title=test.names[-1])


def as_whole_file(path: str) -> CaseResult:
    """Return a case that stands for each test of a file, for selecting among the tests that a runner collects."""
    return CaseResult(PurePosixPath(path).stem, "skipped")


def case_to_select(path: str, cwd: str, names: tuple[str, ...]) -> CaseResult:
    """Return a test from the source in a form that its runner, started in `cwd`, can select."""
    file = PurePosixPath(path).relative_to(cwd)
    if file.suffix == ".py":
        return CaseResult(f"{'.'.join([file.stem, *names[:-1]])}::{names[-1]}", "skipped")
    if file.suffix == ".go":
        return CaseResult(f"./{file.parent}::{names[-1]}", "skipped")
    return CaseResult(f"{file}::{' '.join(names)}", "skipped", title=names[-1])


def cases_of_test(test: Test, cases: list[CaseResult]) -> list[CaseResult]:
    """Return the results of a test from the source. Go and cargo do not say which file a test is in."""
    in_its_file = cases_named(f"{test.path.rpartition('/')[2]}::{test.names[-1]}", cases)
    return in_its_file or cases_named(test.names[-1], cases)


def is_result_of(test: Test, case: CaseResult) -> bool:
    """Tell whether a result is surely that of a test from the source, and not of a namesake elsewhere."""
    if test.path.endswith(".go"):
        folder = PurePosixPath(test.path).parent.name
        return test.names == (case.test.name,) and f"/{case.test.file}".endswith(folder and f"/{folder}")
    own = as_case(test)
    if own.title:
        spellings = (own.test.in_file, " > ".join(test.names))
        return case.test.in_file in spellings and bool(cases_in_file(test.path, [case]))
    return case.test.name == test.names[-1] and bool(cases_named(test.label.rpartition("/")[2], [case]))


def cases_behind(load_failure: CaseResult, cases: Iterable[CaseResult]) -> list[CaseResult]:
    """Return the cases, from another run, of the file or package that did not load."""
    test = load_failure.test
    return cases_named(test.file or test.in_file, cases)


def cases_in_file(path: str, cases: Iterable[CaseResult]) -> list[CaseResult]:
    """Return the cases of a file by its name alone, since a runner names its folder from where it ran."""
    return cases_named(path.rpartition("/")[2], cases)


def cases_from(path: str, cases: Iterable[CaseResult], paths: Collection[str]) -> list[CaseResult]:
    """Return the cases that are of this file, and of no other of `paths`."""
    own, name = _parts(path), _parts(PurePosixPath(path).name)
    namesakes = [_parts(other) for other in paths if other.endswith(f"/{PurePosixPath(path).name}") or "/" not in other]

    def is_own(case: CaseResult) -> bool:
        place = case.test.file or case.test.in_file
        if place in paths:
            return place == path
        parts = _place_parts(place)
        # A module or a class is named from some folder above it, and a compiled file from another folder.
        starts = [parts[:end] for end in range(1, len(parts) + 1) if parts[:end][-len(name) :] == name]
        if any(own[-len(start) :] == start for start in starts):
            return True
        return bool(starts) and not any(other[-len(start) :] == start for other in namesakes for start in starts)

    return list(filter(is_own, cases))


def cases_written_in(path: str, tests: list[Test], cases: list[CaseResult], sources: Sources) -> list[CaseResult]:
    """Return a file's cases by their names, from a run in which no other file had a test of such a name."""
    if path.endswith(".go"):
        functions = {test.names[0] for test in tests}
        return [case for case in cases if case.test.name in functions]
    written = [test.names[-1] for test in tests]
    named = [case for case in cases if case.test.name in sources.text(path) or case.test.name.endswith(tuple(written))]
    # A generated name is in no file.
    elsewhere = "\n".join(sources.load(set(sources.test_paths) - {path}).values())
    generated = [case for case in cases if case.test.name not in elsewhere and (case.title or case.status == "failed")]
    return [case for case in cases if case in named or case in generated]


def without_result(tests: list[Test], cases: list[CaseResult], source: str) -> Iterator[CaseResult]:
    """Yield a case for each of a file's tests that should have a result among its cases, and has none."""
    written = {test.names for test in tests}
    names = {test.names[-1] for test in tests}
    for test in tests:
        name, literal = test.names[-1], [part for part in test.names if _is_literal(part, test, source)]
        is_subtest = any(test.names[:depth] in written for depth in range(len(test.names)))
        is_optional = any(skip.cause.startswith(("`if ", "`__test__")) for skip in test.body.skips)
        if is_subtest or is_optional or name not in literal or "@DisplayName" in source:
            continue
        # A generated case adds to the name of its test.
        own = [case for case in cases if case.test.name not in names - {name} or name in case.test.parameters]
        if not any(all(part in case.id for part in literal) for case in own):
            yield as_case(test)


def _is_literal(name: str, test: Test, source: str) -> bool:
    if test.path.endswith((".py", ".go", ".rs", ".java")):
        return True
    return not re.search(r"[%$\\]", name) and any(f"{quote}{name}{quote}" in source for quote in "'\"`")


def _means(name: str, wanted: list[str], case: CaseResult) -> bool:
    if name == case.title:
        return True
    place, _, test = case.id.partition("::")
    if not wanted[-1].endswith("]"):
        test = re.sub(r"\[.*\]$|\(.*\)(\[\d+\])?$", "", test)
    if _DATA_SET not in name:
        test = test.partition(_DATA_SET)[0]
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
    """Split a test's file into words. cargo's are like `calc (tests/api.rs)`."""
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
