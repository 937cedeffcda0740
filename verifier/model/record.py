"""Provides a class with declared fields that costs a hook nothing to import.

`dataclasses` and `typing` each take longer to import than a hook takes to work.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self, dataclass_transform

    from verifier.model.aliases import Json
else:

    def dataclass_transform(**_options):
        return lambda decorated: decorated


@dataclass_transform(kw_only_default=True)
class Record:
    """mypy checks a subclass as a dataclass. Its defaults are shared, so they are never changed in place."""

    def __init__(self, **fields: Any) -> None:
        self.__dict__ = fields

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Build a record from JSON, in which a null stands for the default."""
        return cls(**{name: value for name, value in data.items() if value is not None})

    def to_json(self) -> Json:
        return dict(vars(self))

    def copy(self) -> Self:
        return type(self)(**vars(self))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"
