"""Turns pydantic's errors into lines that name the place and the fix."""

from collections.abc import Iterator
from typing import get_args

from pydantic import BaseModel, ValidationError

from verifier.store.user_files import suggest

Place = tuple[int | str, ...]


def explain(error: ValidationError, model: type[BaseModel], within: Place = ()) -> list[str]:
    """Return one line for each place that is wrong."""
    lines: dict[str, str] = {}
    for problem in error.errors():
        place, owner = _follow(model, problem["loc"])
        if problem["type"] == "extra_forbidden":
            keys = (field.alias or name for name, field in owner.model_fields.items())
            message = f"unknown key; {suggest(problem['loc'][-1], keys)}"
            place = (*place, problem["loc"][-1])
        elif problem["type"] == "missing":
            message = "this key is required; add it"
        else:
            message = problem["msg"].removeprefix("Value error, ")
        # A union reports once for each of its members. Our own message is the one that helps.
        if spell(within + place) not in lines or problem["type"] == "value_error":
            lines[spell(within + place)] = message
    return [_line(place, message) for place, message in lines.items()]


def spell(place: Place) -> str:
    spelled = ""
    for step in place:
        if isinstance(step, int):
            spelled += f"[{step}]"
        else:
            spelled += f".{step}"
    return spelled.removeprefix(".")


def _line(place: str, message: str) -> str:
    return f"{place}: {message}" if place else message


def _follow(model: type[BaseModel], location: Place) -> tuple[Place, type[BaseModel]]:
    """Return the steps of a location that the user wrote, without pydantic's union labels, and the model there."""
    place: list[int | str] = []
    for step in location:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if isinstance(step, int) or step in fields:
            place.append(step)
        if step in fields:
            model = next(_models_in(fields[str(step)].annotation), model)
    return tuple(place), model


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
