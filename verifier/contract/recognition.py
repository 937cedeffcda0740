"""Tells our contracts from a project's own JSON in the same folder, such as a Solidity ABI or a Pact file."""

import json
import re

_TELLING_KEYS = {"agents", "report", "checks", "policy", "tripwires", "team", "max_attempts", "starter", "extends"}
_COMMON_KEYS = {
    "$schema",
    "name",
    "description",
    "version",
    "mode",
    "task",
    "show_answer",
    "setup",
    "pass_env",
    "run_programs",
    "without",
}
_TELLING_WORD = re.compile(rf"""\b({"|".join(_TELLING_KEYS)})[^\w\s]?\s*[:=]""")


def is_contract(data: bytes) -> bool:
    """Return whether the file is meant as a contract. A broken one counts, so that a typo turns nothing off."""
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        text = data.decode(errors="replace").replace("\0", "")
        has_no_key = ":" not in text
        return has_no_key or bool(_TELLING_WORD.search(text))
    if isinstance(content, list):
        return any(isinstance(item, dict) and "agents" in item for item in content)
    if not isinstance(content, dict):
        return False
    if content.get("extends") == "starter":
        return True
    known = content.keys() & (_TELLING_KEYS | _COMMON_KEYS)
    if "agents" in content and (len(known) == len(content) or _has_our_shape("agents", content["agents"])):
        return True
    is_telling = any(_has_our_shape(key, content[key]) for key in known & _TELLING_KEYS)
    return is_telling and len(known) * 2 >= len(content)


def _has_our_shape(key: str, value: object) -> bool:
    """Tell whether a key holds what it would in a contract. Other formats have `agents`, `checks` or `policy` too."""
    match key, value:
        case "agents", list(names):
            return all(isinstance(name, str) for name in names)
        case "agents", _:
            return isinstance(value, str)
        case "extends", _:
            # Other tools' settings extend a file or a package.
            return not (isinstance(value, str) and re.search(r"[./:]", value))
        case "checks", [_, *_] as checks:
            from verifier.checks.registry import type_names

            return any(isinstance(check, dict) and check.get("type") in type_names() for check in checks)
        case "policy", dict(members):
            from verifier.contract.policy import Policy

            return not members or not members.keys().isdisjoint(Policy.model_fields)
    return True
