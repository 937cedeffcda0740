"""Tells a secret from the words, variables and paths that stand after a name such as `token` in prose and source."""

import re

_MIN_PASSWORD = 6
_MIN_TOKEN = 8
_MIN_PASSPHRASE = 12
_MIN_RANDOM = 16

_PASSWORD_NAME = re.compile(r"(?i)pass|_pwd")
_PLACEHOLDER = re.compile(
    r"\$[{(].*|\$(?:[A-Z_0-9]+|[a-z_]+|[a-z]+[A-Z][A-Za-z]*)(?:\W.*)?|[#%]?[{\[<].*|%(?:\(\w+\))?s|[*xX.…]+|\\"
    r"|(?i:password|passwd|pass|token)"
)
_SETTING = re.compile(r"(?i:true|false|none|null|nil|undefined)|[\d.]{1,5}")
_PATH_OR_DATE = re.compile(r"(?:~|\.{1,2})/.*|/[a-z]+/.*|\w+://.*|[\w./-]+\.[a-z]{1,4}(?::[\w:]+)?|\d{4}-\d\d-\d\d.*")
_EXPRESSION = re.compile(r"[!*]?[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::)[A-Za-z_$][\w$]*|\[.*)+\W*|\w+[?!]")
_NAMES_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key")
_TECHNICAL_NUMBER = re.compile(
    r"(?i)(?:sha|md|base|utf|oauth|aes|[hr]s|u?int|float|x|argon|pbkdf|ipv|ed)-?\d+|(?<![a-z\d])(?:[vs]\d|2fa)"
)
_MEASURE = re.compile(r"\d{1,4}-[a-z]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def is_secret_in_place(match: re.Match[str]) -> bool:
    """Judge a match that has the group `value`, and perhaps `name` and `operator`."""
    groups = match.groupdict()
    name, operator, value = groups.get("name"), groups.get("operator"), match["value"]
    is_quoted = value[0] in "\"'"
    value = value.strip("\"'`\\")
    if not is_quoted:
        value = value.rstrip(".:}")
    if not value or _PLACEHOLDER.fullmatch(value):
        return False
    if name is None:
        return True
    if not is_quoted and _is_code(value, match.string[match.end() : match.end() + 1]):
        return False
    is_shell_variable = operator == "=" and name.isupper() and name != "_KEY"
    if is_shell_variable:
        return not (_SETTING.fullmatch(value) or _PATH_OR_DATE.fullmatch(value))
    return is_secret(name, value, is_literal=is_quoted)


def is_secret(name: str, value: str, *, is_literal: bool = True) -> bool:
    """Tell whether the value, which stands under a secret's name, is that secret."""
    if _PLACEHOLDER.fullmatch(value) or _PATH_OR_DATE.fullmatch(value):
        return False
    if any(character.isspace() for character in value):
        return is_literal and name.lower() == "passphrase"
    has_digit = any(character.isdigit() for character in _TECHNICAL_NUMBER.sub("", value))
    if _PASSWORD_NAME.search(name):
        if has_digit or re.search(r"[!@#$%^&*+]\w", value):
            return len(value) >= _MIN_PASSWORD and not _MEASURE.fullmatch(value)
        is_several_words = len(_WORD.findall(value)) > 2 and (is_literal or "-" in value)
        if is_several_words and len(value) >= _MIN_PASSPHRASE and not _NAMES_A_SECRET.search(value):
            return True
    return (has_digit and len(value) >= _MIN_TOKEN and not _is_figure(value)) or is_random(value)


def is_random(value: str) -> bool:
    """Tell whether the value is long, and its letters break into pieces that are too short for words."""
    if len(value) < _MIN_RANDOM or not re.fullmatch(r"[\w+/=.-]+", value):
        return False
    words = _WORD.findall(value)
    return len(words) > 3 and sum(map(len, words)) < 3 * len(words)


def _is_code(value: str, following: str) -> bool:
    if following == "(":
        return True
    if is_random(value):
        return False
    has_few_digits = sum(character.isdigit() for character in value) <= 1
    is_variable = value.isidentifier() and has_few_digits and bool(_NAMES_A_SECRET.search(value))
    is_expression = bool(_EXPRESSION.fullmatch(value)) and (has_few_digits or "[" in value)
    return is_variable or is_expression


def _is_figure(value: str) -> bool:
    """Tell whether the value is a count, a ratio or a version, and not a long row of digits."""
    return bool(re.fullmatch(r"v?[\d.,_/%kM-]{1,12}", value) or _MEASURE.fullmatch(value))
