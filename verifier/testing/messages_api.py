"""Serves the Messages API, which Claude Code speaks."""

import json
from collections.abc import Callable, Iterator
from email.message import Message
from http import HTTPStatus

from verifier.hosts.asking import PREFACE
from verifier.testing.api import Body, Response, error_response, event_stream, new_id, question_of, request_of
from verifier.testing.script import ANSWER_TOOL, Blocks, Request, say


def messages_api(route: str, headers: Message, body: Body, reply: Callable[[Request], Blocks | int]) -> Response:
    if route == "/v1/messages/count_tokens":
        return Response(json.dumps({"input_tokens": 1}))
    if route != "/v1/messages":
        return error_response(HTTPStatus.NOT_FOUND)
    blocks = answer_messages(headers["X-Claude-Code-Agent-Id"], body, reply)
    if isinstance(blocks, int):
        return error_response(blocks)
    message = _message(body["model"], blocks)
    if not body.get("stream"):
        return Response(json.dumps(message))
    return event_stream([{"type": name, **data} for name, data in _stream(message)])


def answer_messages(agent_id: str | None, body: Body, reply: Callable[[Request], Blocks | int]) -> Blocks | int:
    if not body.get("tools"):
        # The host asks for titles and summaries on the side, with no tools.
        return say("Untitled")
    request = request_of(agent_id, body["messages"])
    if agent_id is None and PREFACE in request.text:
        [schema] = (tool["input_schema"] for tool in body["tools"] if tool["name"] == ANSWER_TOOL)
        request = question_of(schema, [{"role": "system", "content": body.get("system", "")}, *body["messages"]])
    return reply(request)


def _message(model: str, blocks: Blocks) -> Body:
    content = []
    stop_reason = "end_turn"
    for block in blocks:
        if "input" in block:
            content.append({"id": new_id("toolu"), **block})
            stop_reason = "tool_use"
        else:
            content.append(block)
    return {
        "type": "message",
        "id": new_id("msg"),
        "model": model,
        "role": "assistant",
        "content": content,
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _stream(message: Body) -> Iterator[tuple[str, Body]]:
    yield "message_start", {"message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if "input" in block:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        yield "content_block_start", {"index": index, "content_block": empty}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield "message_stop", {}
