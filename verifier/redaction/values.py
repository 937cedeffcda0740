"""Hides the values of secret variables, which a failing test may print with nothing to show what they are."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from operator import eq
from pathlib import Path

from verifier.redaction.likeness import is_random
from verifier.redaction.patterns import HIDDEN

_SECRET_NAME = re.compile(
    r"(?:SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY)S?(?:_|\d|$)"
    r"|(?:^|_)(?:KEYS?|PASS|PW|PAT|AUTH|DSN|SALT|COOKIE|WEBHOOK)(?:_|\d|$)|_PWD$"
)
_HARMLESS_NAME = re.compile(
    r"_(?:FILE|PATH|DIR|SOCK|NAME|USER|HOST|TYPE|MODEL?|HEADER|PREFIX|PROVIDER|METHOD|ALGORITHM|BACKEND|DOMAIN)$"
    r"|^GIT_CONFIG_KEY_|(?:SORT|PRIMARY|FOREIGN|PARTITION|CACHE|ROUTING|PROJECT)_KEY$|(?:AUTH|TOKEN)_(?:URL|ENDPOINT)$"
)
_IDENTIFIER_NAME = re.compile(r"(?:^|_)(?:ID|SHA|HASH|COMMIT|REVISION|VERSION)$")
# Hiding a flag, a small number or a word such as `postgres` would garble ordinary output.
_ORDINARY_VALUE = re.compile(r".{0,5}|[\d.]{1,7}|[A-Za-z][a-z]{0,10}|\w+://(?:localhost|127\.0\.0\.1)[:\d/]*")
_URL_PASSWORD = re.compile(r"://[^\s:/@]*:([^\s/]+)@")
_ENV_FILE = re.compile(r"\.envrc|.*\.env|\.env\.(?!.*(?:example|sample|template|dist)$).+")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]#.*)?$)""", re.MULTILINE
)
# How pytest, jest, vitest and unittest mark what they leave out of a value.
_GAP = re.compile(r"(\.\.\.|…|\[\d+ chars\])")
_UNLIKE_WORDS = re.compile(r"\d|[a-z][A-Z]|[A-Z]{2}[a-z]")
# These hold dependencies, history or other checkouts.
_NOT_SEARCHED = (".git", "node_modules", "worktrees")
_MIN_BESIDE_GAP = 4
_MIN_FRAGMENT = 10
_MIN_DISTINCT = 6
_MAX_VALUE = 8192
_MAX_FILE_CHARACTERS = 1 << 20


class SecretValues:
    """This holds the secrets in `environment`, and in the `.env` files under each of `roots`."""

    def __init__(self, environment: Mapping[str, str], *roots: Path) -> None:
        in_files: list[tuple[str, str]] = []
        for root in roots:
            in_files.extend(_file_variables(root))
        found = set()
        for name, value in [*environment.items(), *in_files]:
            found.update(_URL_PASSWORD.findall(value))
            if _SECRET_NAME.search(name.upper()) and not _HARMLESS_NAME.search(name.upper()):
                found.add(value.strip()[:_MAX_VALUE])
        for name, value in in_files:
            if is_random(value) and not _IDENTIFIER_NAME.search(name.upper()):
                found.add(value[:_MAX_VALUE])
        self._values: list[str] = []
        self.add(found)

    def add(self, secrets: Iterable[str]) -> None:
        values = {value for value in secrets if not _ORDINARY_VALUE.fullmatch(value) and not _is_path(value)}
        self._values = sorted({*self._values, *values}, key=lambda value: (-len(value), value))
        self._fragments = [(value, start) for value in self._values for start in _fragment_starts(value)]

    def hide(self, text: str) -> str:
        if not text or not self._values:
            return text
        for value in self._values:
            text = text.replace(value, HIDDEN)
        parts = _GAP.split(text)
        for gap in range(1, len(parts), 2):
            for value in self._values:
                parts[gap - 1] = _hide_head(parts[gap - 1], value)
                parts[gap + 1] = _hide_tail(parts[gap + 1], value)
        # A value that was shortened twice leaves a piece between two gaps.
        for between in range(2, len(parts) - 1, 2):
            if len(parts[between]) >= _MIN_BESIDE_GAP and any(parts[between] in value for value in self._values):
                parts[between] = HIDDEN
        text = "".join(parts)
        for value, start in self._fragments:
            if value[start : start + _MIN_FRAGMENT] in text:
                text = _hide_fragment(text, value, start)
        return text


def _hide_head(text: str, value: str) -> str:
    """Hide the start of `value` where it ends `text`."""
    at = text.find(value[:_MIN_BESIDE_GAP], -len(value))
    while at != -1:
        if value.startswith(text[at:]) and _is_cut_value(text[at:], text[at - 1 : at]):
            return text[:at] + HIDDEN
        at = text.find(value[:_MIN_BESIDE_GAP], at + 1)
    return text


def _hide_tail(text: str, value: str) -> str:
    """Hide the end of `value` where it starts `text`."""
    if len(text) < _MIN_BESIDE_GAP:
        return text
    at = value.find(text[:_MIN_BESIDE_GAP])
    while at != -1:
        tail = value[at:]
        if text.startswith(tail) and _is_cut_value(tail, text[len(tail) : len(tail) + 1]):
            return HIDDEN + text[len(tail) :]
        at = value.find(text[:_MIN_BESIDE_GAP], at + 1)
    return text


def _is_cut_value(part: str, neighbour: str) -> bool:
    """Tell whether the part is a piece of a value. A plain word beside an ellipsis is prose, unless it is quoted."""
    return neighbour in ("'", '"') or not part.isalpha() or len(part) >= _MIN_FRAGMENT


def _fragment_starts(value: str) -> Iterator[int]:
    """Yield the start of each stretch of the value that ordinary output would not have by chance."""
    # In a URL, the host is no secret.
    first = value.rfind("/") if "://" in value else 0
    for start in range(first, len(value) - _MIN_FRAGMENT + 1):
        fragment = value[start : start + _MIN_FRAGMENT]
        if _UNLIKE_WORDS.search(fragment) and len(set(fragment)) >= _MIN_DISTINCT:
            yield start


def _hide_fragment(text: str, value: str, start: int) -> str:
    """Hide each occurrence of the fragment, with as much of the value as stands around it."""
    end = start + _MIN_FRAGMENT
    parts = text.split(value[start:end])
    for index in range(1, len(parts)):
        before, after = parts[index - 1], parts[index]
        parts[index - 1] = before[: len(before) - _shared(reversed(before), reversed(value[:start]))]
        parts[index] = after[_shared(after, value[end:]) :]
    return HIDDEN.join(parts)


def _shared(one: Iterable[str], other: Iterable[str]) -> int:
    """Return the length of the common start of the two."""
    return sum(takewhile(bool, map(eq, one, other)))


def _is_path(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)


def _file_variables(root: Path) -> Iterator[tuple[str, str]]:
    files = []
    for inner, subfolders, names in os.walk(root):
        if "pyvenv.cfg" in names and inner != str(root):
            subfolders.clear()
        subfolders[:] = [name for name in subfolders if name not in _NOT_SEARCHED]
        files += [Path(inner, name) for name in names if ".env" in name and _ENV_FILE.fullmatch(name)]
    # Loaders search upwards, so a worktree or a subfolder gets the files of the checkout around it.
    for folder in root.parents:
        if os.path.exists(folder / ".git"):
            files += folder.glob(".env*")
    for file in filter(os.path.isfile, files):
        with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace") as stream:
            for name, *forms in _ASSIGNMENT.findall(stream.read(_MAX_FILE_CHARACTERS)):
                yield name, "".join(forms)
