"""Holds what the vendors' APIs have in common, as a scripted model serves them."""

import json
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from email.message import Message
from http import HTTPStatus
from typing import Any

from verifier.testing.script import ANSWER_TOOL, EXAMINER, PARENT, REVIEWER, SCRIPT_TAG, Blocks, Request, say

_SCRIPT_NAME = re.compile(SCRIPT_TAG + r'("(?:[^"\\]|\\.)*")')

Body = dict[str, Any]


@dataclass(frozen=True)
class Response:
    text: str
    status: int = HTTPStatus.OK
    media_type: str = "application/json"


Api = Callable[[str, Message, Body, Callable[[Request], Blocks | int]], Response]
"""An API answers a route, its headers and its body in one vendor's format. The function gives the next reply."""


def request_of(agent_id: str | None, messages: list[Body], *, latest: bool = False) -> Request:
    """Return the request, with the name of the script that its messages give.

    `latest` is for an agent that has inherited its parent's history, and so its parent's script's name.
    """
    request = Request(PARENT, agent_id, messages)
    if agent_id is None:
        return request
    names = scripts_named(request.text) or [""]
    if latest:
        return replace(request, script=names[-1])
    return replace(request, script=names[0])


def question_of(schema: Body, messages: list[Body]) -> Request:
    """Return a request of the verifier's own. The schema of the answer tells who asks."""
    if "findings" in schema.get("properties", {}):
        return Request(REVIEWER, None, messages)
    return Request(EXAMINER, None, messages)


def answer_as_text(reply: Blocks | int) -> Blocks | int:
    """Return the reply for a host that has no tool for a structured answer."""
    if isinstance(reply, list) and reply and reply[-1].get("name") == ANSWER_TOOL:
        return say(json.dumps(reply[-1]["input"]))
    return reply


def scripts_named(text: str) -> list[str]:
    return [json.loads(name) for name in _SCRIPT_NAME.findall(text)]


def error_response(status: int) -> Response:
    error = {"type": "error", "error": {"type": "api_error", "message": f"The script answers {status}"}}
    return Response(json.dumps(error), status)


def event_stream(events: list[Body]) -> Response:
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(text, media_type="text/event-stream")


def new_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex[:12]}"
