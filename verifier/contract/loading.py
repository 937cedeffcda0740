"""Builds a Contract from a contract file, and generates the JSON Schema of that file."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import models_json_schema

from verifier import hosts
from verifier.checks.base import Check
from verifier.checks.registry import check_class, type_names
from verifier.contract.model import Contract
from verifier.contract.problems import explain
from verifier.errors import ConfigError
from verifier.store.user_files import as_object, suggest


def parse_contract(data: bytes, file: str) -> Contract:
    return build_contract(as_object(data, file), file)


def build_contract(source: dict[str, Any], file: str) -> Contract:
    """Check a contract's own keys. For one that extends the starter, the result lacks the starter's."""
    fields: dict[str, Any] = {"name": Path(file).stem}
    if source.get("extends"):
        fields["agents"] = [hosts.DEFAULT.default_agent_type]
    fields |= source
    problems: list[str] = []
    try:
        if isinstance(listed := source.get("checks"), list):
            built = [_build_check(check, index, problems) for index, check in enumerate(listed)]
            fields["checks"] = [check for check in built if check]
        contract = Contract.model_validate(fields)
    except ValidationError as error:
        problems += explain(error, Contract)
    except RecursionError:
        problems.append("it is nested too deeply")
    if problems:
        raise ConfigError("\n".join(f"{file}: {problem}" for problem in problems))
    return contract


def _build_check(source: object, index: int, problems: list[str]) -> Check | None:
    if not isinstance(source, dict) or not isinstance(source.get("type"), str):
        problems.append(f"checks[{index}]: a check is an object with a type, one of {', '.join(type_names())}")
        return None
    try:
        model = check_class(source["type"])
        return model.model_validate(source)
    except KeyError:
        problems.append(
            f"checks[{index}].type: unknown check {source['type']!r}; {suggest(source['type'], type_names())}"
        )
    except ConfigError as error:
        problems.append(f"checks[{index}].type: {error}")
    except ValidationError as error:
        problems += explain(error, model, ("checks", index))
    return None


def editor_schema() -> dict[str, Any]:
    checks = [check_class(name) for name in type_names()]
    models: list[type[BaseModel]] = [Contract, *checks]
    references, generated = models_json_schema([(model, "validation") for model in models])
    definitions = generated["$defs"]
    del definitions["Check"]
    schema: dict[str, Any] = definitions.pop("Contract")
    schema["properties"]["checks"]["items"] = {"oneOf": [references[model, "validation"] for model in checks]}
    del schema["required"]
    schema["anyOf"] = [{"required": ["agents"]}, {"required": ["extends"]}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "$defs": definitions}
