"""Reads values from a host's JSON, in which any field may be absent or of the wrong type."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def time_of(row: Json) -> float | None:
    import datetime  # This form is many times quicker than `from`, and it runs for each row.

    try:
        return datetime.datetime.fromisoformat(row["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
