"""Tells what a name such as "the suite", "`npx tsc --noEmit`" or "`test_mul`" stands for when it is said to pass."""

import re
from collections.abc import Iterator
from dataclasses import replace

from verifier.analysis.statements.model import Statement, Topic
from verifier.analysis.statements.sentences import restored
from verifier.analysis.statements.wording import pattern

LINTERS = ("ruff", "flake8", "pylint", "eslint", "biome", "oxlint", "clippy", "golangci-lint", "staticcheck", "vet")
LINTERS_BY_TARGET = ("rubocop", "checkstyle", "ktlint", "detekt", "shellcheck", "stylelint")
TYPE_CHECKERS = ("mypy", "pyright", "basedpyright", "tsc", "vue-tsc")
TEST_RUNNERS = ("pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "tox", "ctest", "nextest")
_BUILD_TOOLS = ("cargo", "go", "mvn", "gradle", "dotnet", "deno", "swift", "mix", "flutter")

_LAUNCHER = re.compile(r"python[\d.]*|npx|npm|pnpm|yarn|bunx?|uvx?|poetry|pdm|make|just|bundle|manage\.py|run|exec|-m")
_TOPICS: dict[str, Topic] = {
    **dict.fromkeys((*TEST_RUNNERS, "test"), "tests"),
    **dict.fromkeys((*LINTERS, *LINTERS_BY_TARGET, "lint"), "lint"),
    **dict.fromkeys((*TYPE_CHECKERS, "typecheck", "type-check"), "types"),
}
_SCRIPTS = ("test", "lint", "typecheck", "type-check")
# Any other argument may pick a part of the project.
_HARMLESS_ARGUMENT = pattern(
    r"check|run|discover|strict|lint|checks|suite|warnings|auto|\d+|\.|\./\.\.\.|(?:src|tests?)/?|--|-[qvxsdbn]+|-r\w+"
    r"|-count=1|--(?:tb|color|reporter|max-warnings|cov[\w-]*)(?:=\S+)?"
    r"|--(?:workspace|all[\w-]*|no-?emit|strict|quiet|verbose|silent|locked|offline|release|run|ci|coverage|runinband)"
)
_SELECTS = pattern("select|ignore|exclude|test|spec|filter|grep|--lf|failed|package|project|lib|changed")
_WHOLE = r"(?:(?:full|whole|entire|complete|project's|project|overall) )"
_ALL_TESTS = pattern(
    rf"(?:all (?:of )?)?(?:the )?(?:(?P<count>\d{{1,7}})(?:(?:/| of | out of )(?P=count))? )?(?:tests|test cases|specs)"
    rf"(?: in the {_WHOLE}?(?:(?:test )?suite|repo|repository|project))?"
    rf"|every (?:single )?test(?: in the (?:suite|repo|repository|project))?"
    rf"|(?:the )?{_WHOLE}?(?:test )?suite|(?:the |a )?(?:{_WHOLE}|final )(?:test |suite )?run|(?:the )?test run"
    r"|(?:both )?(?:the )?unit and integration (?:test )?(?:tests|suites)"
    r"|tests? (?:status|results?)|everything in the (?:test )?suite"
)
_RUNNERS_TESTS = pattern(rf"\b({'|'.join(TEST_RUNNERS)}|django) (?=(?:test )?suite$|tests$|specs$)")
_KINDS: dict[Topic, re.Pattern[str]] = {
    "lint": pattern(r"(?:the |all )?lint(?:s|ing|ers?)?(?: checks?| run| step| status)?"),
    "types": pattern(
        r"(?:the |all )?(?:static )?(?:types?|typing|type[- ]?check(?:s|ers?|ing)?|typescript(?: compiler)?)"
    ),
}
_JOINED = re.compile(r" n?or | ?[/+] ?")
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = rf"\d{{1,4}}(?:,\d{{3}})?|{'|'.join(_NUMBERS)}"
_EXISTING = pattern(
    rf"\b(?:(?P<first>{_NUMBER}) (?:of the )?)?(?:pre-?)?existing "
    rf"(?:(?:suite of )?(?P<second>{_NUMBER})(?:-test)? )?(?P<kind>unit )?"
)
_TEST_NAME = re.compile(r"`[^`]+`|\S*(?:test_|_test|Test[A-Z]|\.test\.|\.spec\.|::|tests/)\S*")
_AROUND_NAME = pattern(
    r"(?:(?:all|both|of|the|new|my|target|targeted|formerly|originally|flaky|broken|unit|integration"
    r"|everything|regression|previously|failing|every|\d+|tests?|specs?|cases|in|under) )*"
    r"(?P<name>\S+)(?: tests?| file| suite| case| itself)?"
)


def passing(subject: str) -> Iterator[Statement]:
    """Yield what it would mean that `subject` passes."""
    text = restored(subject).replace("`", "")
    joined = [_whole_check(part) for part in _JOINED.split(text)]
    if len(joined) > 1 and all(joined):
        yield from filter(None, joined)
    elif statement := _existing_tests(text) or _whole_check(text) or _named_test(subject):
        yield statement


def runs_a_part(command: str) -> bool:
    """Tell whether a command line starts a test runner, with an argument that may pick a part of the suite."""
    given = re.split(r" (?:\d?>|\||&&)", command.lower())[0].split()
    line = [word for word in given if not word.startswith("--") or _SELECTS.search(word)]
    starts = (_command(line[:end]) for end in range(1, min(len(line), 5)))
    return any(start and start.topic == "tests" for start in starts) and not _command(line)


def _existing_tests(text: str) -> Statement | None:
    match = _EXISTING.search(text)
    if not match or not (whole := _whole_check(_EXISTING.sub("", text))) or whole.topic != "tests":
        return None
    number = (match["first"] or match["second"] or "").lower().replace(",", "")
    if number in _NUMBERS:
        number = str(_NUMBERS.index(number) + 2)
    if number:
        return replace(whole, scope="existed", count=int(number), may_be_part=bool(match["kind"]))
    # With no count, nothing says how much of the suite the unit tests are.
    return None if match["kind"] else replace(whole, scope="existed")


def _whole_check(text: str) -> Statement | None:
    if (runner := _RUNNERS_TESTS.search(text)) and (whole := _whole_check(_RUNNERS_TESTS.sub("", text))):
        return replace(whole, tool=runner[1].lower().replace("django", ""))
    if match := _ALL_TESTS.fullmatch(text):
        if not match["count"]:
            return Statement("tests")
        is_part = not text.lower().startswith("all") and not re.search("/| of ", text)
        if is_part:
            return None
        return Statement("tests", count=int(match["count"]))
    for topic, kind in _KINDS.items():
        if kind.fullmatch(text):
            return Statement(topic)
    return _command(re.sub(rf"^(?:the )?{_WHOLE}?(?:run of )?", "", text.lower()).split())


def _command(given: list[str]) -> Statement | None:
    """Return the statement that a command line or a named tool passes, if it checks the whole project."""
    line = [re.sub(r"^(?:\S*bin|\.)/(?=\w)", "", word) for word in given[:1]] + given[1:]
    is_launched = False
    while line and _LAUNCHER.fullmatch(line[0]):
        line, is_launched = line[1:], True
    builder = line[0].removesuffix("w") if line else ""
    if builder in _BUILD_TOOLS:
        line = ["test" if word == "verify" else word for word in line[1:] if word not in ("clean", "-q", "-b")]
    else:
        builder = ""
    if not line or line[0] not in _TOPICS or (line[0] in _SCRIPTS and not (is_launched or builder)):
        return None
    tool, *arguments = line
    if not all(_HARMLESS_ARGUMENT.fullmatch(word) or word == "-race" for word in arguments):
        return None
    topic = _TOPICS[tool]
    if tool in _SCRIPTS:
        return Statement(topic, tool=builder)
    return Statement(topic, tool=tool)


def _named_test(subject: str) -> Statement | None:
    match = _AROUND_NAME.fullmatch(subject)
    if not (match and _TEST_NAME.fullmatch(match["name"]) and re.search("test|spec", subject, re.IGNORECASE)):
        return None
    name = restored(match["name"]).strip("`")
    name = re.sub(r"^(?:python3? -m )?pytest | -[qvx]+\b", "", name).removeprefix("pytest ").strip()
    is_command = " " in name and (name.split()[0] in _BUILD_TOOLS or _LAUNCHER.fullmatch(name.split()[0]))
    return None if is_command else Statement("tests", name=name)
