"""Hide what looks like a secret, in time linear in the text.

Every tool hook calls this, so a pattern is compiled, and `re` loaded, only when the text holds one of its hints.
"""

HIDDEN = "[redacted]"

_NAMES = (
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "api_key",
    "api-key",
    "apikey",
    "access_key",
    "private_key",
    "_pwd",
    "_pass",
    "accountkey",
)
_NAME = rf"(?i:{'|'.join(_NAMES)})(?i:[_-]?(?:access[_-]?)?key(?:_base)?)?"
_VALUE = r"""(?:"[^"\n]{1,4096}+"|'[^'\n]{1,4096}+'|[^\s"'&;,|<>()]++)"""
_START = r"(?<![A-Za-z0-9_-])"

# Hints in lower case, and a pattern whose first group is kept. Every repeat is bounded or starts once a word.
_SECRETS = (
    (
        ("private key",),
        r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z)",
    ),
    (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "hf_"),
        r"()(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|(?:npm|hf)_[A-Za-z0-9]{30,}"
        r"|pypi-AgE[\w-]{20,})",
    ),
    (
        ("sk-", "k_live_", "k_test_", "whsec_", "xox", "xapp-"),
        rf"(){_START}(?:sk-(?=[\w-]{{0,200}}[0-9A-Z])|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-)[\w-]{{16,}}",
    ),
    (("akia", "asia", "aiza", "ya29."), r"()(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w-]{20,})"),
    (("eyj",), rf"(){_START}eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*"),
    (("hooks.slack.com",), r"(hooks\.slack\.com/services/)[\w/]+"),
    (("@",), r"(://[^\s:/@]{0,256}+:)[^\s/]{1,256}(?=@)"),
    (
        ("authorization", "bearer ", "cookie:"),
        r"""(?i)(authorization["']?[:=] {0,4}["']?(?:[a-z]{1,12} )?|bearer (?=[\w.~+/=-]{16})|cookie: )[^\s"']+""",
    ),
    (("curl ",), r"""((?: -u| --user)[ =]?["']?[^\s:"']{1,256}+:)[^\s"']+"""),
    (("mysql", "mariadb", "sshpass"), rf"((?:mysql|mariadb)[^\n|;&]{{0,200}}? -p|sshpass -p ?){_VALUE}"),
    (_NAMES, rf"""({_NAME}(?:\\?["'])?[ \t]{{0,4}}(?:=(?!=)|:(?!:))[ \t]{{0,4}}+\\?+){_VALUE}"""),
    (_NAMES, rf"(--[a-z-]{{0,30}}{_NAME} (?!-)){_VALUE}"),
)


def redact(text: str) -> str:
    lowered = text.lower()
    for hints, pattern in _SECRETS:
        if any(hint in lowered for hint in hints):
            import re

            text = re.sub(pattern, rf"\1{HIDDEN}", text, flags=re.ASCII)
    return text
