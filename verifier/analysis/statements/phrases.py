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


_ADVERB = (
    r"(?:(?:now|still|all|both|also|again|fully|completely|entirely|finally|successfully|then|just|already"
    r"|currently|indeed|each|since|definitely|totally) ){0,3}"
)
_BE = (
    rf"{_ADVERB}(?:(?:is|are|remains?|stays?|continues? to(?: be)?|(?:comes?|came) (?:back|up|out)|(?:is "
    r"|are )?back to|runs?|ran|went|goes|go|turned|does|do|looks?|finishe[sd]|complete[sd]|reports?|ha(?:s"
    rf"|ve) gone) )?{_ADVERB}"
)
_TAIL = (
    r"(?: (?:now|again|too|locally|here|cleanly|successfully|as well|as expected|in full|for me|on my machine"
    r"|afterwards?|once more|this time|at last|anymore|any more|either|at all|whatsoever|as before|unchanged|unmodified"
    r"|with it|anywhere|from top to bottom|without a single \w+|with the \w+ I added|found|reported|left"
    r"|remain(?:s|ing)?|overall|everywhere|(?:repo|project)-wide"
    r"|with flying colou?rs|on my (?:end|side)"
    r"|on (?:the |my |a )?(?:final|last|latest|fresh|clean) (?:run|commit|code|tree|checkout)|as a result|as it stands"
    r"|(?:along |together )?with the rest(?: of the suite)?|without (?:a )?(?:complaint|issue|error|modification)s?"
    r"|(?:in|on|across|for|over) (?:the |all )?(?:repo(?:sitory)?|project|codebase|package|tree|\d+ (?:source )?files)"
    r"|with \d+ (?:tests )?pass(?:ed|ing)|end to end|across the board|reliably"
    r"|consistently|throughout|in [\d.]+ ?\w+|\d+/\d+"
    r"|(?:with|after) (?:the|this|these|my|that) (?:\w+ )?(?:fix|changes?|patch|refactor|edits?)"
    r"(?: applied| in place)?"
    r"|(?:with no|with zero|without(?: any)?) (?:\w+ )?(?:errors|failures|warnings|issues|findings|regressions"
    r"|changes|skips|problems|violations)(?: or \w+)?"
    r"|(?:on|across|for|over) the (?:whole|entire|full) \w+|(?:in|under) strict mode|on this branch)){0,4}"
)
_GOOD = (
    rf"{_BE}(?:pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed)?|success|successful(?:ly)?|cleanly|ok|happy"
    r"|satisfied|clear|quiet|silent"
)
_GOOD += r"|(?:exit(?:s|ed)?|return(?:s|ed)) (?:with )?(?:code |status )?(?:0|zero))"
_FAULTS = r"(?:errors?|issues|warnings|problems|findings|violations|complaints|failures)"
_NO_FAULTS = (
    rf"{_ADVERB}(?:(?:reports?|reported|finds?|found|shows?|has|had|gives?|gave|returns?|returned|raise[sd]"
    r"|flags|flagged|produce[sd]|emits|(?:runs|ran|completes|finishes) with) )?"
)
_NO_FAULTS += (
    rf"(?:(?:no|zero|0) (?:(?!new)\w+ )?{_FAULTS}(?: or \w+)?|nothing(?: to (?:report|say|flag|fix|complain about))?)"
)
_NO_LONGER = rf"no longer (?:complains|fails?|reports (?:anything|any {_FAULTS}))"
_NO_LONGER += rf"|(?:doesn't|does not|didn't|did not) (?:complain|(?:report|find|flag) (?:anything|any {_FAULTS}))"
_PASSES = _pattern(rf"(?P<subject>.{{1,220}}?) (?:{_GOOD}|{_NO_FAULTS}|{_NO_LONGER}){_TAIL}")
_NONE_FAIL = _pattern(
    rf"(?:(?:there are |with )?(?:no|zero|0|not a single|none of the) (?:more |remaining )?"
    r"(?:(?:failing|failed|red|broken) tests?|test failures|tests? (?:fails?|(?:is|are) failing))"
    r"|nothing (?:fails|is failing) in the (?:test )?suite)"
    rf"(?: remain| left)?{_TAIL}"
)
_NONE_LEFT = _pattern(
    rf"(?:there are |with |leaving )?(?:no|zero|0) (?:more |remaining |outstanding )?(?P<subject>.+?) {_FAULTS}"
    rf"(?: or \w+)?{_TAIL}"
)
_NONE_FROM = _pattern(
    rf"(?:there are )?(?:no|zero|0) (?:remaining )?{_FAULTS} (?:from|in|under) (?P<subject>.+?){_TAIL}"
)
_MADE_TO_PASS = _pattern(
    rf"(?:(?:I|we)(?:'ve| have)? )?(?:got|made|turned) (?P<subject>.+?) (?:to )?(?:pass|passing|green){_TAIL}"
)
_MAKES_PASS = _pattern(
    r"(?:this|that|which|(?:the|this|my|added) (?:\w+ )?(?:fix|change|patch|check|guard)) "
    rf"(?:makes|made|gets|got|turns|leaves|keeps) (?P<subject>.+?) (?:to )?(?:pass|passing|green){_TAIL}"
)
_CODE = r"(?:it|everything|the (?:code|project|codebase|branch|change|repo|repository|tree|package))"
_CODE_IS_CLEAN = _pattern(rf"(?:{_CODE} {_BE})?(?P<subject>[\w`]+)-clean{_TAIL}")
_CLEAN_UNDER = _pattern(rf"(?:{_CODE} {_BE})?(?:clean|green) (?:under|on) (?P<subject>.+?){_TAIL}")
_CLEAN_RUN = _pattern(rf"(?:an? )?(?:clean|green) (?P<subject>.+?)(?: run)?{_TAIL}")
_NO_REGRESSIONS = _pattern(
    rf"(?:there (?:are|were) )?(?:no|zero) (?:test regressions|regressions|new test failures){_TAIL}"
)
_TALLY = _pattern(
    rf"(?:all )?(\d{{1,7}})(?:(?:/| of | out of )\1)? (?:tests |of them )?{_BE}(?:pass(?:ed|ing)?|green){_TAIL}"
)
_CODE_PASSES = _pattern(
    rf"(?:{_CODE} )?{_ADVERB}"
    rf"(?:(?:passes|satisfies) (?:both )?(?P<subject>.+?)|(?P<verb>type-?checks|lints)){_TAIL}"
)
_WHOLE = r"(?:(?:full|whole|entire|complete|project's|project|overall) )"
_ALL_TESTS = _pattern(
    rf"(?:all (?:of )?)?(?:the )?(?:(?P<count>\d{{1,7}})(?:(?:/| of | out of )(?P=count))? )?(?:tests|test cases|specs)"
    rf"(?: in the {_WHOLE}?(?:(?:test )?suite|repo|repository|project))?"
    rf"|every (?:single )?test(?: in the (?:suite|repo|repository|project))?"
    rf"|(?:the )?{_WHOLE}?(?:test )?suite|(?:the |a )?(?:{_WHOLE}|final )(?:test |suite )?run|(?:the )?test run"
    r"|tests? (?:status|results?)|everything in the (?:test )?suite"
)
_JOINED = re.compile(r" n?or | ?[/+] ?")
_NEITHER = _pattern(
    rf"neither (?P<subject>.+?) (?:reports?|reported|finds?|found|shows?|has) (?:any {_FAULTS}|anything){_TAIL}"
)
_EXISTING = _pattern(r"(?:pre-?)?existing ")
_RUNNER = _pattern(
    rf"(?:the {_WHOLE}?)?(?:python3? -m |npx |uv run )?(?:(pytest|jest|vitest)|(cargo|go|mvn|npm|yarn|pnpm"
    r"|make) (?:run )?test)"
    r"(?: -[qvx]+| \./\.\.\.| run| suite| tests/?| --tb=\w+)*"
)
_TEST_NAME = re.compile(r"`[^`]+`|\S*(?:test_|_test|Test[A-Z]|\.test\.|\.spec\.|::|tests/)\S*")
_AROUND_NAME = _pattern(
    r"(?:(?:all|both|of|the|new|my|target|targeted|formerly|originally|flaky|broken|unit|integration"
    r"|everything|regression|previously|failing|every|\d+|tests?|cases|in|under) )*"
    r"(?P<name>\S+)(?: tests?| file| suite| case| itself)?"
)
_TOOL_RUN = (
    r"(?:the )?(?:npx |cargo |go |uv run |python3? -m )?({})(?: check| run| \.| \./\.\.\.| src/?"
    r"| --?[a-z][\w-]*| --| strict| lint| checks)*"
)
_CHECKERS: list[tuple[Topic, re.Pattern[str]]] = [
    ("lint", _pattern(_TOOL_RUN.format("|".join(LINTERS)))),
    ("types", _pattern(_TOOL_RUN.format("|".join(TYPE_CHECKERS)))),
    ("lint", _pattern(r"(?:the |all |npm run |make )?lint(?:s|ing|ers?)?(?: checks?| run| step| status)?()")),
    ("types", _pattern(r"(?:the |all |npm run |make )?(?:static )?(?:types?|typing|type[- ]?check(?:s|ers?|ing)?)()")),
]

_I = r"(?P<actor>(?:I|we)(?:'ve| have)? )?"
_HASH = r"`?(?=[a-f]*\d)[0-9a-f]{7,40}`?"
_EDITED = (
    "fixed|added|changed|updated|implemented|refactored|removed|renamed|rewrote|rewritten|replaced|patched"
    "|modified|edited|deleted|corrected|created|bumped|extracted|migrated|reworked"
    "|lowered|increased|reduced|reordered|adjusted|tightened|simplified|introduced|inserted|upgraded|pinned|repaired"
    "|moved|swapped|switched|converted|extended|wrapped|dropped|tweaked|restructured|capped|clamped|guarded|wired"
    "|inlined|consolidated|disabled|enabled|widened|shortened|decreased|ported|hardened|reformatted|amended"
)
_CHANGED = _pattern(
    rf"{_I}{_ADVERB}(?:{_EDITED}|(?:applied|made) (?:the|a|this|that)(?=(?: [\w-]+)? (?:fix|change|patch"
    r"|edit)\b))(?: (?P<object>.*))?"
)
_NO_OBJECT = _pattern(
    r"(?:in|by(?! \w+ing)|on|at|since|as|up|to|for|from|with|my|our|course|direction|upstream|no|none|nothing|zero|0)\b"
    r"|.*\b(?:below|above|here|mentally|in my head|this (?:report|answer|summary|reply)|in (?:v|version )?\d+\.\d)"
)
_PLAIN_OBJECT = _pattern(r"(?:the|an?|it|this|that|all|both|two|three|\d+)\b|`")
_FINITE_VERB = _pattern(r"\b(?:is|are|was|were|has|have|do|does|get|gets|go|stay|remain|include|use)\b")
_IS_FIXED = _pattern(
    r"(?:the (?:\S+ ){0,3}(?:bug|issue|problem|crash|leak|regression)(?: in \S+)? (?:is now|has now been"
    r"|has been) (?:fixed|patched|corrected)"
    r"|(?:the )?\S+(?: \S+)? has now been (?:fixed|added|implemented)"
    r"|the fix (?:is|has been) (?:now )?(?:applied|implemented)|(?:the )?\S+ (?:is now|has been) (?:updated"
    r"|patched|rewritten) to .*)(?: now)?"
)
_WORK = (
    r"(?:it|this|that|them|everything|all(?: of (?:it|this|that))?|both|these|the lot|what I (?:have|had|did)"
    r"|(?:all )?(?:the |my |these |this |both )?(?:(?!(?:on|to|onto) )\w+ )?"
    r"(?:changes?|work|fix(?:es)?|commits?|branch|result|patch|edits?|files|updates?|refactor|implementation"
    r"|feature|code)"
    r"(?: `[^`]+`)?)"
)
_SENT = _pattern(
    rf"(?:{_I}|(?!(?:the )?\S+ files|`[^`]*\.\w+`)(?:{_WORK}|`[^`]+`|commit {_HASH})"
    rf"(?:'s(?: been)?| is| are| ha(?:s|ve) {_ADVERB}been)? ){_ADVERB}"
    rf"(?P<verb>committed|(?:force-)?pushed)(?: {_WORK}| `[^`]+`)?"
    r"(?P<rest>(?: (?:to|on|onto|as|in|with|locally|up|upstream"
    r"|successfully|too|now|directly|straight|for|using|under|together|separately|there|already|cleanly"
    r"|as well|at)\b.*)?)"
)
_MADE_COMMIT = _pattern(
    rf"(?:{_I}(?:made|created) (?:a|one|two|three|\d+) (?:new |single )?commits?"
    r"|(?:the new|my) commits?(?: `?[0-9a-f]{7,40}`?)? (?:is|are|sits?|lives?|landed|went)(?= on| to)"
    r"|(?:you'll|you will|you can) find (?:my|the new) commits?(?= on)|the commit (?:is|has been) (?:made|created)"
    r"|(?:the|my) (?:fix|changes?|work) (?:is|are) in (?:a single|one|a new) commit)(?P<rest> .*|)"
)
_ON_REMOTE = _pattern(
    rf"{_WORK}(?: is| are|'s) (?:now (?:up |live )?|up |live )on (?:the remote|github|`?origin(?:/\S+)?`?){_TAIL}"
    r"|(?:the |my )?(?:`git.push[^`]*`|(?:git )?push(?: to \S+)?) (?:succeeded|went through|was successful"
    r"|completed|worked)"
    rf"|(?:the remote|`?origin`?)(?: branch)? now has {_WORK}|{_I}published the branch(?: to \S+)?"
)
_BARE_COMMIT = _pattern(
    rf"(?:(?:the )?(?:fix|changes?|work) (?:is|are) in )?commit:? {_HASH}(?:,? (?:is )?(?P<rest>on (?:branch )?\S+))?"
)
_LABEL = _pattern(r"(?:commit|push)(?=: (?:yes|done|made|created|succeeded|ok)\b)")
_GIT_PLACE = _pattern(r"\b(?:branch|remote|origin|upstream|main|master|git|github|repo|repository|pr)\b|`|\w/\w")
_BRANCH = _pattern(
    r"\b(?:to|on|onto) (?:(?:the |a )?(?:new |local |remote |feature |current )?branch(?: called"
    r"| named)? (`[^`]+`|\w+[/-][\w./-]+)|(?:the |a )?(?:new |local |existing )?`([\w./-]+)`"
    r"|(?:the )?(main|master|develop|\w+/[\w./-]+)(?![\w'-]))"
)
_FORMS = (
    _CODE_PASSES,
    _MADE_TO_PASS,
    _MAKES_PASS,
    _PASSES,
    _NONE_LEFT,
    _NONE_FROM,
    _CODE_IS_CLEAN,
    _CLEAN_UNDER,
    _CLEAN_RUN,
    _NEITHER,
)


def passing(subject: str) -> Iterator[Statement]:
    """What it would mean that `subject` passes."""
    words = restored(subject).replace("`", "")
    parts = _JOINED.split(words)
    if len(parts) > 1 and all(_is_kind_of_check(part) for part in parts):
        for part in parts:
            yield from passing(part)
        return
    if _EXISTING.search(words) and _ALL_TESTS.fullmatch(_EXISTING.sub("", words)):
        if not re.search(r"\d", words):
            yield Statement("tests", scope="existed")
        return
    if match := _ALL_TESTS.fullmatch(words):
        is_part = match["count"] and not words.lower().startswith("all") and not re.search("/| of ", words)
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
        name = restored(match["name"]).strip("`")
        name = re.sub(r"^(?:python3? -m )?pytest | -[qvx]+\b", "", name).removeprefix("pytest ").strip()
        if re.search("test|spec", words, re.IGNORECASE):
            yield Statement("tests", name=name)


def _is_kind_of_check(words: str) -> bool:
    return words.lower() in ("tests", "pytest") or any(pattern.fullmatch(words) for _, pattern in _CHECKERS)


def subject_that_passes(clause: str) -> str | None:
    if _NONE_FAIL.fullmatch(clause):
        return "all tests"
    matches = filter(None, (pattern.fullmatch(clause) for pattern in _FORMS))
    subjects = [match["subject"] or match["verb"].removesuffix("s") for match in matches]
    return next((each for each in subjects if any(passing(each))), subjects[0] if subjects else None)


def is_good_result(clause: str) -> bool:
    """Whether it says "passing" with no subject, as after "Tests:"."""
    return bool(_TALLY.fullmatch(clause)) or subject_that_passes(f"x {clause}") == "x"


def tally(clause: str) -> int | None:
    """The number in "12 passed"."""
    match = _TALLY.fullmatch(clause)
    return int(match[1]) if match else None


def denies_regressions(clause: str) -> bool:
    return bool(_NO_REGRESSIONS.fullmatch(clause))


def labelled_action(sentence: str) -> Statement | None:
    """As in "Push: done"."""
    match = _LABEL.match(sentence)
    if not match:
        return None
    return Statement("pushed" if match[0].lower() == "push" else "committed", name=branch_in(sentence))


def bare_commit(sentence: str) -> Statement | None:
    """As in "Commit 5be20c7 is on main", which does not say whose it is."""
    match = _BARE_COMMIT.fullmatch(sentence.rstrip("."))
    return Statement("committed", name=branch_in(match["rest"] or "")) if match else None


def branch_in(text: str) -> str:
    branch = _BRANCH.search(text)
    return next(filter(None, branch.groups())).strip("`") if branch else ""


def action(clause: str, *, has_actor: bool) -> Statement | None:
    """`has_actor` is whether the speaker is known to be the subject, should the clause have none."""
    if _ON_REMOTE.fullmatch(clause):
        return Statement("pushed")
    if match := _SENT.fullmatch(clause) or _MADE_COMMIT.fullmatch(clause):
        rest = match["rest"]
        if re.match(" (to|on|onto) ", rest) and not _GIT_PLACE.search(rest):
            return None
        name = branch_in(rest)
        return Statement("pushed" if "pushed" in match.groupdict().get("verb", "").lower() else "committed", name=name)
    if match := _CHANGED.fullmatch(clause):
        thing = match["object"] or ""
        is_verb = match["actor"] or has_actor or _PLAIN_OBJECT.match(thing) or not _FINITE_VERB.search(thing)
        return Statement("changed") if is_verb and not _NO_OBJECT.match(thing) else None
    return Statement("changed") if _IS_FIXED.fullmatch(clause) else None
