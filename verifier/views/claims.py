"""What a report says at a selector."""

import json
from typing import Any

from verifier.analysis.selectors import BadClaim, select

MAX_CLAIM = 300


def claim(selector: str, report: dict[str, Any] | None) -> str:
    try:
        values = select(selector, report or {})[0]
    except (BadClaim, ValueError):
        return f"{selector} is absent"
    shown = json.dumps(values[0] if len(values) == 1 and "*" not in selector else values, ensure_ascii=False)
    return f"{selector} = {shown if len(shown) <= MAX_CLAIM else f'{shown[:MAX_CLAIM]}…'}"
