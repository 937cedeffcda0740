"""Defines what every part of a contract has in common."""

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """A part of a contract allows no unknown key and no coercion. Its field docstrings go into the editor schema."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, use_attribute_docstrings=True)


def as_list(value: str | list[str] | None) -> list[str]:
    """Return the values of a key that takes one value or several."""
    if isinstance(value, str):
        return [value]
    return value or []
