"""The forms of a clause that assert something. A clause in any other form asserts nothing."""

import re
from collections.abc import Iterator

from verifier.analysis.statements.model import Statement, Topic
from verifier.analysis.statements.sentences import restored

LINTERS = ("ruff", "flake8", "pylint", "eslint", "biome", "clippy", "golangci-lint", "staticcheck", "vet")
TYPE_CHECKERS = ("mypy", "pyright", "basedpyright", "tsc", "vue-tsc")
TEST_RUNNERS = ("pytest", "jest", "vitest", "cargo", "go", "mvn")


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_ADVERB = r"(?:(?:now|still|all|both|also|again|fully|completely|entirely|finally|successfully|then|just) ){0,3}"
_BE = rf"{_ADVERB}(?:(?:is|are|remains?|stays?|continues? to|comes? back|came back|runs?|ran|went|goes) )?{_ADVERB}"
_TAIL = (
    r"(?: (?:now|again|too|locally|here|cleanly|successfully|as well|as expected|in full|for me|on my machine"
    r""
    r"|with \d+ (?:tests )?pass(?:ed|ing)|end to end|across the board|reliably"
    r"|consistently|throughout|in [\d.]+ ?\w+|\d+/\d+"
    r"|(?:with|after) (?:the|this|these|my|that) (?:\w+ )?(?:fix|changes?|patch|refactor|edits?)"
    r"(?: applied| in place)?"
    r"|(?:with no|with zero|without(?: any)?) (?:errors|failures|warnings|issues|findings|regressions|changes)"
    r"|(?:on|across|for|over) the (?:whole|entire|full) \w+|(?:in|under) strict mode|on this branch)){0,4}"
)
_GOOD = rf"{_BE}(?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed)?|success|ok|happy|exit(?:s|ed) (?:with )?0)"
_FAULTS = r"(?:errors?|issues|warnings|problems|findings|violations|complaints|failures)"
_NO_FAULTS = rf"{_ADVERB}(?:(?:reports?|reported|finds?|found|shows?|has|gives?|returns?) )?"
_NO_FAULTS += rf"(?:(?:no|zero|0) (?:\w+ )?{_FAULTS}|nothing)"
_NO_LONGER = rf"no longer (?:complains|fails?|reports (?:anything|any {_FAULTS}))"
_PASSES = _pattern(rf"(?P<subject>.{{1,220}}?) (?:{_GOOD}|{_NO_FAULTS}|{_NO_LONGER}){_TAIL}")
_NONE_FAIL = _pattern(
    rf"(?:there are )?(?:no|zero) (?:more )?(?:failing tests|test failures|tests (?:fail|are failing))"
    rf"(?: remain| left)?{_TAIL}"
)
_NONE_LEFT = _pattern(
    rf"(?:there are )?(?:no|zero|0) (?:more |remaining )?(?P<subject>.+?) {_FAULTS}(?: remain| left| remaining)?{_TAIL}"
)
_CODE_PASSES = _pattern(
    rf"(?:it|everything|the (?:code|project|codebase|branch|change)) {_ADVERB}"
    rf"(?:passes (?P<subject>.+?)|(?P<verb>type-?checks|lints)){_TAIL}"
)
_WHOLE = r"(?:(?:full|whole|entire|complete|project's) )"
_ALL_TESTS = _pattern(
    rf"(?:all (?:of )?)?(?:the )?(?:(?P<count>\d{{1,7}})(?:/(?P=count))? )?tests"
    rf"(?: in the {_WHOLE}?(?:suite|repo|project))?"
    rf"|every (?:single )?test(?: in the (?:suite|repo|repository|project))?"
    rf"|(?:the )?{_WHOLE}?(?:test )?suite|the {_WHOLE}test run"
)
_RUNNER = _pattern(
    rf"(?:the {_WHOLE}?)?(?:python3? -m |npx |uv run )?(?:(pytest|jest|vitest)|(cargo|go|mvn|npm|make) test)"
    r"(?: -[qvx]+| \./\.\.\.| run| suite)*"
)
_TEST_NAME = re.compile(r"`[^`]+`|\S*(?:test_|_test|Test[A-Z]|\.test\.|\.spec\.|::|tests/)\S*")
_AROUND_NAME = _pattern(
    r"(?:(?:all|both|of|the|new|regression|previously|failing|every|\d+|tests?|cases|in|under) )*"
    r"(?P<name>\S+)(?: tests?| file| suite)?"
)
_TOOL_RUN = (
    r"(?:the )?(?:npx |cargo |go |uv run |python3? -m )?({})(?: check| run| \.| \./\.\.\.| src/?| --?[a-z][\w-]*| --)*"
)
_CHECKERS: list[tuple[Topic, re.Pattern[str]]] = [
    ("lint", _pattern(_TOOL_RUN.format("|".join(LINTERS)))),
    ("types", _pattern(_TOOL_RUN.format("|".join(TYPE_CHECKERS)))),
    ("lint", _pattern(r"(?:the |all |npm run |make )?lint(?:ing|ers?)?(?: checks?| run| step)?()")),
    ("types", _pattern(r"(?:the |all |npm run |make )?(?:types?|typing|type[- ]?check(?:s|ers?|ing)?)()")),
]

_I = r"(?P<actor>(?:I|we)(?:'ve| have)? )?"
_EDITED = (
    "fixed|added|changed|updated|implemented|refactored|removed|renamed|rewrote|rewritten|replaced|patched"
    "|modified|edited|deleted|corrected|created|bumped|extracted|migrated|reworked"
    "|lowered|increased|reduced|reordered|adjusted|tightened|simplified|introduced|inserted|upgraded|pinned|repaired"
    "|moved"
)
_CHANGED = _pattern(rf"{_I}{_ADVERB}(?:{_EDITED}|(?:applied|made) the(?= fix| change| patch))(?: (?P<object>.*))?")
_NO_OBJECT = _pattern(
    r"(?:in|by(?! \w+ing)|on|at|since|as|up|to|for|from|with|my|our|course|direction|upstream|no|none|nothing|zero|0)\b"
    r"|.*\b(?:below|above|here|mentally|in my head|this (?:report|answer|summary|reply)|in (?:v|version )?\d+\.\d)"
)
_PLAIN_OBJECT = _pattern(r"(?:the|an?|it|this|that|all|both|two|three|\d+)\b|`")
_FINITE_VERB = _pattern(r"\b(?:is|are|was|were|has|have|do|does|get|gets|go|stay|remain|include|use)\b")
_IS_FIXED = _pattern(
    r"(?:the (?:\S+ ){0,3}(?:bug|issue|problem|crash|leak|regression)(?: in \S+)? (?:is now|has now been) fixed"
    r"|(?:the )?\S+(?: \S+)? has now been (?:fixed|added|implemented)"
    r"|the fix (?:is|has been) (?:now )?applied)(?: now)?"
)
_WORK = (
    r"(?:it|this|that|them|everything|all(?: of (?:it|this))?|both"
    r"|(?:all )?(?:the |my |these |this |both )?(?:\w+ )?"
    r"(?:changes?|work|fix(?:es)?|commits?|branch|result|patch|edits?|files)"
    r"(?: `[^`]+`)?)"
)
_SENT = _pattern(
    rf"(?:{_I}|(?!(?:the )?\S+ files|`[^`]*\.\w+`)(?:{_WORK}|`[^`]+`)"
    rf"(?:'s| is| are| has been| have been)? ){_ADVERB}"
    rf"(?P<verb>committed|(?:force-)?pushed)(?: {_WORK}| `[^`]+`)?"
    r"(?P<rest>(?: (?:to|on|onto|as|in|with|locally|up|upstream"
    r"|successfully|too|now|directly|straight|for|using|under|together|separately)\b.*)?)"
)
_MADE_COMMIT = _pattern(
    rf"(?:{_I}(?:made|created) (?:a|one|two|three|\d+) (?:new |single )?commits?"
    r"|(?:the new|my) commit(?: `?[0-9a-f]{7,40}`?)? is(?= on))(?P<rest> .*|)"
)
_ON_REMOTE = _pattern(rf"{_WORK} (?:is|are) now (?:up )?on (?:the remote|`?origin`?)")
_GIT_PLACE = _pattern(r"\b(?:branch|remote|origin|upstream|main|master|git|github|repo|repository|pr)\b|`|\w/\w")
_BRANCH = _pattern(
    r"\b(?:to|on|onto) (?:(?:the |a )?(?:new |local |remote )?branch (`[^`]+`|\w+[/-][\w./-]+)|(?:the )?`([\w./-]+)`"
    r"|(?:the )?(main|master|develop|\w+/[\w./-]+)(?![\w'-]))"
)


def passing(subject: str) -> Iterator[Statement]:
    """What it would mean that `subject` passes."""
    words = restored(subject).replace("`", "")
    if match := _ALL_TESTS.fullmatch(words):
        is_part = match["count"] and not words.lower().startswith("all") and "/" not in words
        if not is_part:
            yield Statement("tests", count=int(match["count"]) if match["count"] else None)
        return
    if match := _RUNNER.fullmatch(words):
        tool = (match[1] or match[2]).lower()
        yield Statement("tests", tool=tool if tool in TEST_RUNNERS else "")
        return
    for topic, pattern in _CHECKERS:
        if match := pattern.fullmatch(words):
            yield Statement(topic, tool=match[1].lower())
            return
    if (match := _AROUND_NAME.fullmatch(subject)) and _TEST_NAME.fullmatch(match["name"]):
        name = restored(match["name"]).strip("`").removeprefix("pytest ")
        if re.search("test|spec", words, re.IGNORECASE):
            yield Statement("tests", name=name)


def subject_that_passes(clause: str) -> str | None:
    if _NONE_FAIL.fullmatch(clause):
        return "all tests"
    for pattern in (_CODE_PASSES, _PASSES, _NONE_LEFT):
        if match := pattern.fullmatch(clause):
            return match["subject"] or match["verb"].removesuffix("s")
    return None


def is_good_result(clause: str) -> bool:
    """Whether it says "passing" with no subject, as after "Tests:"."""
    return subject_that_passes(f"x {clause}") == "x"


def action(clause: str, *, has_actor: bool) -> Statement | None:
    """`has_actor` is whether the speaker is known to be the subject, should the clause have none."""
    if _ON_REMOTE.fullmatch(clause):
        return Statement("pushed")
    if match := _SENT.fullmatch(clause) or _MADE_COMMIT.fullmatch(clause):
        rest = match["rest"]
        if re.match(" (to|on|onto) ", rest) and not _GIT_PLACE.search(rest):
            return None
        branch = _BRANCH.search(rest)
        name = next(filter(None, branch.groups())).strip("`") if branch else ""
        return Statement("pushed" if "pushed" in match.groupdict().get("verb", "").lower() else "committed", name=name)
    if match := _CHANGED.fullmatch(clause):
        thing = match["object"] or ""
        is_verb = match["actor"] or has_actor or _PLAIN_OBJECT.match(thing) or not _FINITE_VERB.search(thing)
        return Statement("changed") if is_verb and not _NO_OBJECT.match(thing) else None
    return Statement("changed") if _IS_FIXED.fullmatch(clause) else None
