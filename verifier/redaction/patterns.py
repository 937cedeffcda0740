"""Hides what looks like a secret, in time linear in the text.

Every tool hook calls this, so a pattern is compiled, and `re` loaded, only when the text holds one of its hints.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match

HIDDEN = "[redacted]"

_NAME_HINTS = ("pass", "secret", "token", "key", "_pwd", "credential")
_KINDS_OF_KEY = "api|access|private|account|signing|encryption|licen[cs]e|master|auth"
_KINDS_OF_PASS = "db|sql|redis|smtp|mail|ftp|admin|root|user"
SECRET_NAME = (
    r"(?:_PASS|(?i:password|passwd|passphrase|secret|token|credentials?|_pwd"
    rf"|(?:{_KINDS_OF_KEY})[ _-]?key|(?:{_KINDS_OF_PASS})_pass))"
    r"(?i:[_-]?(?:access[_-]?)?key(?:_base)?)?"
)
_VALUE = r"""(?P<value>"[^"\n]{1,4096}+"|'[^'\n]{1,4096}+'|`[^`\s]{1,4096}+`|[^\s"'`&;,|<>()]++)"""
_START = r"(?<![A-Za-z0-9_-])"
# A key's text follows its first line, up to its last line or for as long as there is base64.
_KEY_TEXT = (
    r"(?=\s{1,80}+[+-]?\s{0,80}+[A-Za-z0-9+/]|\\[nr]|[A-Za-z0-9+/]{16})"
    r"(?:(?s:(?!-----BEGIN).){1,16384}?-----END [A-Z ]{1,50}-----"
    r"|(?:(?:\\[nr]|[^A-Za-z0-9]){0,80}?[A-Za-z0-9+/=]{16,}+|\s{1,80}+[+-]?(?:Proc-Type|DEK-Info|Version|Comment):.*)+)"
)

# Each entry has hints in lower case, and a pattern. Every repeat is bounded or starts once a word.
# These are secrets wherever they stand.
_KNOWN_FORMATS = (
    (("private key",), rf"-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY[A-Z ]{{0,10}}-----{_KEY_TEXT}"),
    (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "hf_"),
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,}",
    ),
    (
        ("sk-", "k_live_", "k_test_", "whsec_", "xox", "xapp-"),
        rf"(?:{_START}|(?<=^-)|(?<=\\n))"
        r"(?:sk-(?=[\w-]{0,200}[0-9A-Z])|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-)[\w-]{16,}",
    ),
    (("akia", "asia", "aiza", "ya29."), r"A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w-]{20,}"),
    (("eyj",), rf"(?:{_START}|(?<=^-))eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*"),
    (("hooks.slack.com",), r"(?<=hooks\.slack\.com/services/)[\w/]+"),
)
# These are places for a secret, where source code and prose have variables and words too.
# A pattern with no `name` is a place that takes nothing but a password.
_PLACES = (
    (("@",), r"://[^\s:/@]{0,256}+:(?P<value>[^\s/]{1,256})(?=@)"),
    (("curl ",), r"""curl (?:[^\n]{0,500}? )?(?:-u|--user)[ =]?["']?[^\s:"']{1,256}+:(?P<value>[^\s"']+)"""),
    (("mysql", "mariadb", "sshpass"), rf"(?:(?:mysql|mariadb)[^\n|;&]{{0,200}}? -p|sshpass -p ?){_VALUE}"),
    (
        ("authorization", "bearer ", "cookie:"),
        r"""(?i)(?P<name>authorization["']?[:=] {0,4}["']?(?:[a-z]{1,12} )?|bearer (?=[\w.~+/=-]{16})|cookie: )"""
        r"""(?P<value>[^\s"']+)""",
    ),
    (
        _NAME_HINTS,
        rf"""(?P<name>{SECRET_NAME}|_KEY)(?:\\?["']|`|\*\*)?(?:: ?(?:str|string|String)(?= =))?"""
        rf"(?P<operator>[ \t]{{0,4}}(?::?=(?![=>])|=>|:(?!:))(?:\*\*)?[ \t]{{0,4}}+)\\?+{_VALUE}",
    ),
    # A subscript, the next argument, or a default: `env["TOKEN"] = "…"`, `get("TOKEN", "…")`, `env.TOKEN || "…"`.
    (
        _NAME_HINTS,
        rf"""(?P<name>{SECRET_NAME}|_KEY)(?:["']\] ?= ?|["'], ?|["')\]]{{0,2}} (?:\|\||\?\?|or) )(?=["']){_VALUE}""",
    ),
    (_NAME_HINTS, rf"(?P<name>{SECRET_NAME}|_KEY):[-=](?P<value>[^\s}}:]{{1,4096}}+)(?=}})"),
    (_NAME_HINTS, rf"(?P<name>{SECRET_NAME})>(?P<value>[^\s<>]{{1,4096}}+)(?=</)"),
    (_NAME_HINTS, rf"--[a-z-]{{0,30}}(?P<name>{SECRET_NAME}) (?!-){_VALUE}"),
    (_NAME_HINTS, rf"(?P<name>{SECRET_NAME}) (?P<verb>is|was) (?:now )?{_VALUE}"),
)
_ALL: tuple[tuple[tuple[str, ...], str], ...] = (*_KNOWN_FORMATS, *_PLACES)


def redact(text: str, *, eager: bool = False, found: list[str] | None = None) -> str:
    """Hide the secrets in the text, and add each to `found`.

    With `eager`, whatever stands in a place for a secret is hidden, even a word or a variable.
    """
    lowered = text.lower()
    patterns = [pattern for hints, pattern in _ALL if any(hint in lowered for hint in hints)]
    if not patterns:
        return text
    import re

    def hide(match: Match[str]) -> str:
        group: str | int = 0
        if "value" in match.re.groupindex:
            group = "value"
            needs_a_look = not eager or "verb" in match.re.groupindex
            if needs_a_look and not _is_secret(match):
                return match[0]
        if found is not None:
            found.append(match[group].strip("\"'`"))
        return match.string[match.start() : match.start(group)] + HIDDEN

    for pattern in patterns:
        text = re.sub(pattern, hide, text, flags=re.ASCII | re.MULTILINE)
    return text


def _is_secret(match: Match[str]) -> bool:
    from verifier.redaction.likeness import is_secret_in_place

    return is_secret_in_place(match)
