"""Recognises the forms of a clause that say that work was changed, committed or pushed."""

import re

from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.phrases import TAIL
from verifier.analysis.statements.wording import ADVERB, pattern

_I = r"(?P<actor>(?:I|we)(?:'ve| have)? )?"
HASH = r"`?(?=[a-f]*\d)[0-9a-f]{7,40}`?"
_EDITED = (
    "fixed|added|changed|updated|implemented|refactored|removed|renamed|rewrote|rewritten|replaced|patched"
    "|modified|edited|deleted|corrected|created|bumped|extracted|migrated|reworked"
    "|lowered|increased|reduced|reordered|adjusted|tightened|simplified|introduced|inserted|upgraded|pinned|repaired"
    "|moved|swapped|switched|converted|extended|wrapped|dropped|tweaked|restructured|capped|clamped|guarded|wired"
    "|inlined|consolidated|disabled|enabled|widened|shortened|decreased|ported|hardened|reformatted|amended"
    r"|raised(?=.* (?:from|to) \S*\d)|annotated|backported|rewired|split|merged(?=.* into `)|optimi[sz]ed|vectori[sz]ed"
    "|narrowed|relaxed|deprecated|parametri[sz]ed|cleaned up|stripped|escaped|normali[sz]ed|regenerated|hoisted"
    r"|wrote(?=.* (?:in|to) `\S+\.\w+`)"
)
_CHANGED = pattern(
    rf"{_I}{ADVERB}(?:{_EDITED}|(?:applied|made) (?:the|a|this|that)(?=(?: [\w-]+)? (?:fix|change|patch"
    r"|edit)\b))(?: (?P<object>.*))?"
)
_NO_OBJECT = pattern(
    r"(?:in(?! `[^`]+\.\w+`$)|by(?! \w+ing)|on|at|since|as|up|to|for|from|with"
    r"|my|our|course|direction|upstream|no|none|nothing|zero|0)\b"
    r"|.*\b(?:below|above|here|mentally|in my head|outside the|environment|venv|virtualenv"
    r"|this (?:report|answer|summary|reply)|in (?:v|version )?\d+\.\d)"
)
_PLAIN_OBJECT = pattern(r"(?:the|an?|it|this|that|all|both|two|three|\d+)\b|`")
_FINITE_VERB = pattern(r"\b(?:is|are|was|were|has|have|do|does|get|gets|go|stay|remain|include|use)\b")
_IS_FIXED = pattern(
    r"(?:the (?:\S+ ){0,3}(?:bug|issue|problem|crash|leak|regression)(?: in \S+)? (?:is now|has now been"
    r"|has been) (?:fixed|patched|corrected)"
    r"|(?:both|it|they|these) ha(?:s|ve) (?:now )?been (?:fixed|updated|corrected)(?: in `\S+\.\w+`)?"
    r"|(?:the )?\S+(?: \S+)? has now been (?:fixed|added|implemented)"
    r"|the fix (?:is|has been) (?:now )?(?:applied|implemented)|(?:the )?\S+ (?:is now|has been) (?:updated"
    r"|patched|rewritten) to .*)(?: now)?"
)
_WORK = (
    r"(?:it|this|that|them|everything|all(?: of (?:it|this|that))?|both|these|the lot|what I (?:have|had|did)"
    r"|(?:all )?(?:the |my |these |this |both )?(?:(?!(?:on|to|onto|its|their|your|his|her) )\w+ )?"
    r"(?:changes?|work|fix(?:es)?|commits?|branch|result|patch|edits?|files|updates?|refactor|implementation"
    r"|feature|code)"
    r"(?: `[^`]+`)?)"
)
_SENT = pattern(
    rf"(?:{_I}|(?!(?:the )?\S+ files|`[^`]*\.\w+`)(?:{_WORK}|`[^`]+`|commit {HASH})"
    rf"(?:'s(?: been)?| is| are| ha(?:s|ve) {ADVERB}been)? ){ADVERB}"
    rf"(?P<verb>committed|(?:force-)?pushed)(?: {_WORK}| `[^`]+`| {HASH})?"
    r"(?P<rest>(?: (?:to|on|onto|as|in|with|locally|up|upstream"
    r"|successfully|too|now|directly|straight|for|using|under|together|separately|there|already|cleanly"
    r"|as well|at)\b.*)?)"
)
_MADE_COMMIT = pattern(
    rf"(?:{_I}(?:made|created) (?:a|one|two|three|\d+) (?:new |single )?commits?"
    r"|(?:the new|my) commits?(?: `?[0-9a-f]{7,40}`?)? (?:is|are|sits?|lives?|landed|went)(?= on| to)"
    r"|(?:you'll|you will|you can) find (?:my|the new) commits?(?= on)|the commit (?:is|has been) (?:made|created)"
    r"|(?:the|my) (?:fix|changes?|work) (?:is|are) in (?:a single|one|a new) commit)(?P<rest> .*|)"
)
_ON_REMOTE = pattern(
    rf"{_WORK}(?: is| are|'s) (?:now (?:up |live )?|up |live )on (?:the remote|github|`?origin(?:/\S+)?`?){TAIL}"
    r"|(?:the |my )?(?:`git.push[^`]*`|(?:git )?push(?: to \S+)?) (?:succeeded|went through|was successful"
    r"|completed|worked)"
    rf"|(?:the remote|`?origin`?)(?: branch)? now has {_WORK}|{_I}published the branch(?: to \S+)?"
)
LABEL = pattern(r"(?:commit|(?P<push>push)): (?:yes|done|made|created|succeeded|ok)\b")
_GIT_PLACE = pattern(
    r" (?:\S+ ){1,5}?(?:(?:branch|remote|origin|upstream|main|master|git|github|repo|repository|pr)\b|`|[\w.-]+/\w)"
)
_NOT_A_NAME = (
    r"(?:an?|the|this|that|my|your|its|their|same|current|default|new|local|remote|separate|right|correct|active|base"
    r"|present|original|own|git|pr|upstream|target|work|one|\w+ed|(?!staging)\w+ing|you|I|we|for|from|of|off|in|on|as|at|to|with|and|so"
    r"|which|now|too|is|was|but|\w+ly)(?![\w/-])"
)
_NAME = rf"(?:`[\w./-]+`|(?!{_NOT_A_NAME})\w+(?:[./-]\w+)*(?![\w/-]))"
_ARTICLE = r"(?:the |an? |your )?(?:new |local |remote |current |existing )?"
_AS_BRANCH = (
    rf"(?:{_ARTICLE}(?:feature )?branch(?::| called| named|,(?= `| \w+[-/]))? ({_NAME})(?! (?:checked|you|I|that)\b)"
    rf"|(?!an? (?:new )?\w+ ){_ARTICLE}({_NAME}) branch\b(?! of| in))"
)
_USUAL = r"main|master|develop|dev|trunk|staging|(?:feat\w*|\w*fix|release|(?<=on )[a-z]+)-[\w.-]*\w|\w+/[\w./-]*\w"
_BRANCH = pattern(rf"(?<!based )\b(?:to|on|onto):? (?:{_AS_BRANCH}|{_ARTICLE}(`[\w./-]+`|(?:{_USUAL})(?![\w'-])))")
_WORKED_ON = pattern(rf"(?:created|made(?= a)|opened|cut|switched to|checked out|^on) {_AS_BRANCH}")
_IS_ON = pattern(rf"(?:^|\()(?:(?=branch:)|(?:it|(?:the|my) (?:work|fix|changes?))(?: is| are|'s) on ){_AS_BRANCH}")
_THERE = pattern(r"\b(?:there|(?:to|on) (?:it|that branch))\b")


def branch_in(text: str, wording: re.Pattern[str] = _BRANCH) -> str:
    branch = wording.search(text)
    if not branch:
        return ""
    return next(filter(None, branch.groups())).strip("`")


def branch_near(before: str, text: str, after: str) -> str:
    """Return the branch of a commit, where another clause or a neighbouring sentence names it."""
    named = branch_in(re.split("(?i)commit", text)[0], _WORKED_ON)
    if not named and _THERE.search(text):
        named = branch_in(before, _WORKED_ON)
    return named or branch_in(text, _IS_ON) or branch_in(after, _IS_ON) or branch_in(before, _IS_ON)


def action(clause: str, *, has_actor: bool) -> Statement | None:
    """Return the change, commit or push that the clause states, if any.

    `has_actor` says whether the speaker is known to be the subject, should the clause have none.
    """
    if _ON_REMOTE.fullmatch(clause):
        return Statement("pushed")
    if match := _SENT.fullmatch(clause) or _MADE_COMMIT.fullmatch(clause):
        rest = match["rest"]
        name = branch_in(rest)
        if re.match(" (to|on|onto) ", rest) and not (name or _GIT_PLACE.match(rest)):
            return None
        if "pushed" in match.groupdict().get("verb", "").lower():
            return Statement("pushed", name=name)
        return Statement("committed", name=name)
    if match := _CHANGED.fullmatch(clause):
        thing = match["object"] or ""
        is_verb = match["actor"] or has_actor or _PLAIN_OBJECT.match(thing) or not _FINITE_VERB.search(thing)
        if is_verb and not _NO_OBJECT.match(thing):
            return Statement("changed")
        return None
    return Statement("changed") if _IS_FIXED.fullmatch(clause) else None
