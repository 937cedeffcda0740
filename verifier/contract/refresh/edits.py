"""Tells whether a starter is still as `init` wrote it."""

import json

from verifier.contract.refresh.first_release import is_first_starter
from verifier.contract.salvage import digest
from verifier.model.aliases import Json

KEPT_KEYS = ("$schema", "mode")
"""Changing these is no edit, and a refresh keeps them."""


def with_digest(contract: Json) -> Json:
    return contract | {"starter": _digest(contract)}


def is_unedited(contract: Json) -> bool:
    if "starter" in contract:
        return bool(contract["starter"] == _digest(contract))
    return is_first_starter(_content(contract))


def _digest(contract: Json) -> str:
    return digest(json.dumps(_content(contract), sort_keys=True).encode())


def _content(contract: Json) -> Json:
    return {key: value for key, value in contract.items() if key not in (*KEPT_KEYS, "starter")}
