"""Describes how a contract differs from today's starter, in lines for a person."""

import json
from collections.abc import Iterator

from verifier.model.aliases import Json


def lacking(contract: Json, starter: Json) -> Iterator[str]:
    """Yield what only the starter has, as JSON to paste. A changed value is the user's choice, and is not shown."""
    if agents := [name for name in starter["agents"] if name not in contract["agents"]]:
        yield f'in "agents": {_members(agents)}'
    if keys := _absent(contract, starter, ignored=("checks",)):
        yield f"at the top: {_members(keys)}"
    if (report := contract.get("report")) and "report" in starter:
        for name, field in _absent(report.get("properties", {}), starter["report"]["properties"]).items():
            required = ', and in its "required"' if name in starter["report"]["required"] else ""
            yield f'in the report\'s "properties"{required}: {_members({name: field})}'
    for own, check in _pairs(contract, starter):
        if own is None:
            yield f'in "checks": {_members([check])}'
        elif keys := _absent(own, check, ignored=("name", "severity", "when")):
            yield f"in the check {_label(own)}: {_members(keys)}"


def changes(old: Json, new: Json) -> Iterator[str]:
    """Yield lines about the agents, checks and commands that a refresh adds, drops or replaces."""
    pairs = _pairs(old, new)
    kept = [own for own, _ in pairs]
    lists = {
        "new agents": [name for name in new["agents"] if name not in old["agents"]],
        "dropped agents": [name for name in old["agents"] if name not in new["agents"]],
        "new checks": [_label(check) for own, check in pairs if own is None],
        "dropped checks": [_label(check) for check in old["checks"] if check not in kept],
    }
    for title, names in lists.items():
        if names:
            yield f"{title}: {', '.join(names)}"
    for own, check in pairs:
        if own and own.get("run") != check.get("run"):
            yield f"{_label(check)} now runs `{' '.join(check['run'])}`, and not `{' '.join(own['run'])}`"


def _pairs(contract: Json, starter: Json) -> list[tuple[Json | None, Json]]:
    """Return (own, check) for each check of the starter, where `own` does its job in the contract or is None."""
    pairs = []
    for check in starter["checks"]:
        same = (own for own in contract.get("checks", []) if _is_same_check(own, check))
        pairs.append((next(same, None), check))
    return pairs


def _is_same_check(own: Json, check: Json) -> bool:
    if own["type"] != check["type"]:
        return False
    if "run" not in check or _label(own) == _label(check):
        return True
    return (own.get("run"), own.get("cwd", ".")) == (check["run"], check.get("cwd", "."))


def _absent(own: Json, wanted: Json, *, ignored: tuple[str, ...] = ()) -> Json:
    return {key: value for key, value in wanted.items() if key not in own and key not in ignored}


def _label(check: Json) -> str:
    return str(check.get("name") or check["type"])


def _members(value: object) -> str:
    """Return the JSON of a list or an object, without its outer brackets."""
    return json.dumps(value, ensure_ascii=False)[1:-1]
