"""Renders a verdict as SARIF 2.1.0, for code scanning."""

import json
from urllib.parse import quote

from verifier import __version__
from verifier.model.aliases import Json
from verifier.model.verdict import StoredVerdict
from verifier.views.ci.annotations import Annotation
from verifier.views.wording.headline import headline
from verifier.views.wording.plain import printable

# Brackets would make a link, and braces a placeholder.
_LITERAL = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(verdict: StoredVerdict, annotations: list[Annotation]) -> str:
    notes = [headline(verdict), verdict["message"]]
    for check in verdict["checks"]:
        if check["status"] == "skipped":
            notes.append(f"skipped {check['name']}: {check['message']}")
    rules = dict.fromkeys(annotation.check["type"] for annotation in annotations)
    run = {
        "tool": {"driver": {"name": "verifier", "version": __version__, "rules": [{"id": rule} for rule in rules]}},
        "invocations": [
            {
                "executionSuccessful": verdict["reason"] != "error",
                "toolExecutionNotifications": [{"level": "note", "message": _message(note)} for note in notes if note],
            }
        ],
        "results": [_result(annotation) for annotation in annotations],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(annotation: Annotation) -> Json:
    # Code scanning refuses a result with no location, so one about no file is put at the top of the repository.
    uri = quote(annotation.path or ".", errors="surrogateescape")
    location = {"artifactLocation": {"uri": uri}, "region": {"startLine": annotation.line}}
    return {
        "ruleId": annotation.check["type"],
        "level": annotation.level,
        "message": _message(f"{annotation.check['name']}: {annotation.message}"),
        "locations": [{"physicalLocation": location}],
    }


def _message(text: str) -> Json:
    return {"text": printable(text).translate(_LITERAL)}
