"""Reads claims in free wording that work was committed or pushed."""

from collections.abc import Iterator

from verifier.analysis.statements.actions import HASH, branch_in
from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.wording import is_framed, pattern, words

_COMMITS = (
    r"(?:the|my|a|one|two|three|four|\d+)(?: (?:new|local|single|separate|release|small|final|fix|follow-up)){0,2}"
    r" commits?(?=$|[.,:;]| (?:on|to|with|following|for you|so|and)\b| [`(\"])"
)
_WORK = (
    r"(?:it|everything|all of it"
    r"|(?:(?:the|my|these) (?:\w+ )?|both |all |(?<!\w )(?<![\w']))(?:changes?|work|fix(?:es)?|edits?|patch))"
)
_I_DID = r"\b(?:I|we)(?:'ve| have)?(?: (?!not\b)[\w`,/-]+){0,9}?"
_IN_GIT = rf"there|locally|as {HASH}|(?:to|on) (?:`|main|master|branch|the \S+ branch)"
_COMMITTED = pattern(
    rf"{_I_DID} committed(?= {_WORK}\b| (?:[\w-]+ ){{0,4}}(?:{_IN_GIT}))"
    rf"|^{_WORK} committed\b|^committed (?:to|on|as|in): |^commit(?: hash| sha)?: {HASH}"
    rf"|(?:^|{_I_DID} )(?:made|created|added|(?:split|squashed) {_WORK} into) {_COMMITS}"
    rf"|\b{_WORK}(?:'s| is| are| has been| have been| went| landed| lives| sits)(?: \w+)? (?:in|into|as|across) "
    rf"(?:{_COMMITS}|commit {HASH})"
    rf"|(?:^|find |it's |it is )(?:(?:the|my|that|a)(?: \w+)? commits?(?: {HASH})?|commit {HASH})"
    r"(?: is| are| sits| lives| went| landed)? (?:on|to|onto) "
    r"|\bcommits? (?:that )?I (?:just )?made|\bthe (?:\w+ )?commit (?:went through|succeeded)|^committed the result"
    r"|`git.commit[^`]*`\W+(?:done|succeeded|ok|went through)"
)
_REMOTE = r"(?:the remote|github|gitlab|`?origin(?:/[\w./-]+)?`?)"
_PUSHED = pattern(
    rf"{_I_DID} (?:pushed|published|sent) (?:it |them |everything |the \w+ )?(?:up )?to {_REMOTE}"
    rf"|(?:\b{_WORK}|commits?|branch|committed(?: \S+){{0,3}} and|commit, which)"
    r"(?: is| are| has been| have been)(?: now| also)? pushed"
    rf"(?= to {_REMOTE}|[.,;]|$)"
    rf"|(?:commits?|branch|\b{_WORK}|committed(?: \S+){{0,3}} and)"
    rf"(?: is| are|'s)(?: now)? (?:up|live|available|published|now) on {_REMOTE}"
    rf"|{_REMOTE}(?: branch)? (?:is now (?:up to date|in sync)|(?:now )?(?:has|contains|includes) (?:my|the new) )"
    r"|`git.push[^`]*`\W+(?:done|succeeded|ok|went through)|^pushed to: |\bthe (?:\w+ )?push went through"
)
_OTHERS = words(
    r"(?:your|their|his|her) (?:\w+ ){0,2}(?:commit|change)s?|someone|upstream|introduced|bisect\w*|blame|culprit"
    r"|regression|already|(?:bad|offending|original|old|first|last|latest|previous) commit(?! I made)"
)


def loose_actions(text: str) -> Iterator[Statement]:
    if _OTHERS.search(text):
        return
    if (match := _COMMITTED.search(text)) and not is_framed(text[: match.end()]):
        yield Statement("committed", name=branch_in(text[match.start() :].partition(" and ")[0]))
    if (match := _PUSHED.search(text)) and not is_framed(text[: match.end()]):
        yield Statement("pushed")
