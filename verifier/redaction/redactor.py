"""Applies both the patterns and the known values to texts, reports and verdicts."""

import re
from collections.abc import Callable, Mapping
from copy import copy, deepcopy
from pathlib import Path
from typing import Any, Self

from verifier.model.verdict import StoredVerdict
from verifier.redaction.likeness import is_secret
from verifier.redaction.patterns import HIDDEN, SECRET_NAME, redact
from verifier.redaction.values import SecretValues

MAX_LEARNT = 50
MAX_LEARNT_LENGTH = 256
_SECRET_FIELD = re.compile(rf"({SECRET_NAME}|_KEY|(?i:authorization|cookie))(?:s|[_-]?(?i:value|used))?$")


class Redactor:
    """A redactor knows the secrets in `environment`, and in the `.env` files under each folder."""

    def __init__(self, environment: Mapping[str, str], *folders: str) -> None:
        self._known = SecretValues(environment, *map(Path, dict.fromkeys(filter(None, folders))))

    def knowing(self, hand_in: object) -> Self:
        """Return a redactor that also knows the secrets in a hand-in, which a check may quote in part or unnamed."""
        found: list[str] = []
        _cleaned(hand_in, lambda text: redact(text, found=found), found)
        if not found:
            return self
        wiser = copy(self)
        wiser._known = copy(self._known)
        wiser._known.add(secret for secret in found[:MAX_LEARNT] if len(secret) <= MAX_LEARNT_LENGTH)
        return wiser

    def text(self, text: str) -> str:
        return redact(self._known.hide(text))

    def json(self, value: Any) -> Any:
        return _cleaned(value, self.text, [])

    def verdict(self, original: StoredVerdict) -> StoredVerdict:
        """Return a copy to store or show. Ids, paths and trees stay as they are, since later work relies on them."""
        redactor = self.knowing(original["report"])
        verdict = deepcopy(original)
        verdict["message"] = redactor.text(verdict["message"])
        verdict["report"] = redactor.json(verdict["report"])
        verdict["unchecked"] = redactor.json(verdict["unchecked"])
        for key in ("answer", "declared_tests", "task"):
            if key in verdict:
                verdict[key] = redactor.json(verdict[key])
        if "diff" in verdict["evidence"]:
            verdict["evidence"]["diff"] = redactor.text(verdict["evidence"]["diff"])
        for check in verdict["checks"]:
            check["name"] = redactor.text(check["name"])
            check["message"] = redactor.text(check["message"])
            for location in check.get("locations", ()):
                location["message"] = redactor.text(location["message"])
            if "examples" in check:
                check["examples"] = redactor.json(check["examples"])
            if "test_files" in check:
                check["test_files"] = {path: redactor.text(source) for path, source in check["test_files"].items()}
        verdict["redacted"] = True
        return verdict


def _cleaned(value: Any, clean: Callable[[str], str], found: list[str], field: str = "") -> Any:
    """Return JSON of the same shape with each text cleaned. A secret that its key names is added to `found`."""
    if isinstance(value, dict):
        return {clean(key): _cleaned(item, clean, found, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(item, clean, found, field) for item in value]
    if not isinstance(value, str):
        return value
    named = _SECRET_FIELD.search(field)
    if named and is_secret(named[1], value.removeprefix("Basic ")):
        found.append(value)
        return HIDDEN
    return clean(value)
