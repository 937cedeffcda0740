"""What every part of a contract has in common."""

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """A part of a contract: no unknown key, no coercion, and its field docstrings go into the editor schema."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, use_attribute_docstrings=True)


def as_list(value: str | list[str] | None) -> list[str]:
    """For a key that takes one value or several."""
    return [value] if isinstance(value, str) else value or []
