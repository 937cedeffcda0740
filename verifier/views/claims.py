"""Quotes what a report says at a selector."""

import json
from typing import Any

from verifier.analysis.selectors import BadClaim, select

MAX_CLAIM = 300


def claim(selector: str, report: dict[str, Any] | None) -> str:
    try:
        values = select(selector, report or {})[0]
    except (BadClaim, ValueError):
        return f"{selector} is absent"
    if len(values) == 1 and "*" not in selector:
        shown = json.dumps(values[0], ensure_ascii=False)
    else:
        shown = json.dumps(values, ensure_ascii=False)
    if len(shown) > MAX_CLAIM:
        shown = f"{shown[:MAX_CLAIM]}…"
    return f"{selector} = {shown}"
