"""Turns a transcript's rows into tool calls and what the agent hands back."""

import json
import re
from sys import intern
from typing import Any

from verifier.hosts.claude_code.tools import add_shell_response, new_call
from verifier.hosts.clipping import Clipper
from verifier.hosts.rows import string, time_of
from verifier.hosts.web import add_urls
from verifier.model.tool_call import ToolCall
from verifier.model.transcript import Transcript

# A subagent's rows often lack `toolUseResult`, which leaves only the host's words to go by.
_BACKGROUNDED = re.compile(r"^Command .{0,120}background(?:ed by user)? (?:with |\()ID: ", re.MULTILINE)
_EXIT_STATUS = re.compile(r"Exit code (\d{1,3})\b")
_FORGIVEN = re.compile(r"(?:\b(?:[ef]?grep|rg|find|diff|test|git\s(?:.{0,200}\s)?(?:diff|grep))\b|\[)")
_NOT_CODE = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|(?<!\S)#[^\n]*|\$\([^()]*\)|`[^`]*`""", re.DOTALL)
_SEPARATOR = re.compile(r"[;|\n]|&&")
_COMMAND_PREFIX = re.compile(r"^[\s({!]*(?:\w+=\S*\s+)*(?:\S*/)?")
_NOTICE_LENGTH = 2_000
_INTERRUPTED = ("<error>Command was aborted before completion</error>", "[Request interrupted by user for tool use]")

Row = dict[str, Any]


class Conversation:
    """A conversation takes rows in file order. Any field may be absent or of the wrong type."""

    def __init__(self, path: str) -> None:
        self._transcript = Transcript(path)
        self._clipper = Clipper()
        self._unanswered: dict[str, ToolCall] = {}
        self._message_id: object = None
        self._message_calls_tools = False
        self._message_texts: list[str] = []
        self._last_texts: list[str] = []
        self._hand_back: tuple[ToolCall, str] | None = None

    def add(self, row: Row) -> None:
        if self._transcript.started is None:
            self._transcript.started = time_of(row)
        kind, message = row.get("type"), row.get("message")
        if not isinstance(message, dict):
            return
        if kind == "assistant":
            self._add_reply(row, message)
        elif kind == "user":
            self._add_input(row, _blocks(message.get("content")))

    def transcript(self) -> Transcript:
        transcript = self._transcript
        transcript.last_words = "\n".join(self._last_texts)
        if self._hand_back:
            transcript.handed_back = self._hand_back[1]
        elif self._message_texts and not self._message_calls_tools:
            transcript.handed_back = transcript.last_words
        else:
            transcript.handed_back = None
        return transcript

    def _begin_message(self, message_id: object = None) -> None:
        self._message_id, self._message_calls_tools, self._message_texts = message_id, False, []
        self._transcript.api_error = None

    def _add_reply(self, row: Row, message: Row) -> None:
        if row.get("isApiErrorMessage"):
            self._begin_message()
            self._hand_back = None
            self._transcript.api_error = _text(message.get("content")) or "API error"
            return
        message_id = message.get("id")
        if message_id is None or message_id != self._message_id:
            self._begin_message(message_id)
        for block in _blocks(message.get("content")):
            kind = block.get("type")
            if kind == "tool_use":
                self._add_call(row, block)
            elif kind == "text" and (text := string(block.get("text"))).strip():
                self._message_texts.append(text)
                self._last_texts = self._message_texts

    def _add_call(self, row: Row, block: Row) -> None:
        arguments, cwd = block.get("input"), row.get("cwd")
        if not isinstance(arguments, dict):
            arguments = {}
        cwd = intern(cwd) if isinstance(cwd, str) else None
        call = new_call(
            string(block.get("id")), intern(string(block.get("name"))), self._clipper.arguments(arguments), cwd
        )
        call.started = time_of(row)
        self._transcript.calls.append(call)
        self._unanswered[call.id] = call
        if call.kind == "hand-back":
            if call.message is None:
                text = json.dumps(arguments, ensure_ascii=False)
            else:
                text = string(arguments.get("message"))
            self._hand_back, self._last_texts = (call, text), [text]
        elif not self._message_calls_tools:
            self._hand_back = None  # a later message went on working
        self._message_calls_tools = True

    def _add_input(self, row: Row, blocks: list[Row]) -> None:
        is_prompt = True
        for block in blocks:
            if block.get("type") == "tool_result":
                is_prompt = False
                if call := self._unanswered.pop(string(block.get("tool_use_id")), None):
                    self._add_result(call, row, block)
        if is_prompt:  # the task, a hook's feedback or a resumption: a new attempt begins
            if not (self._transcript.prompt or self._transcript.calls or self._last_texts or row.get("isMeta")):
                self._transcript.prompt = _text(blocks)
            if not row.get("isMeta"):
                self._transcript.latest_prompt = _text(blocks)
            self._begin_message()
            self._hand_back = None

    def _add_result(self, call: ToolCall, row: Row, block: Row) -> None:
        text, details = _text(block.get("content")), row.get("toolUseResult")
        if not isinstance(details, dict):
            details = {}
        call.ended = time_of(row)
        call.output = self._clipper.text(text)
        call.succeeded = not (block.get("is_error") or details.get("interrupted"))
        if call.kind == "shell":
            _add_shell_result(call, text, details)
        elif call.kind in ("fetch", "other"):
            add_urls(call, text)
        elif not call.succeeded and self._hand_back and self._hand_back[0] is call:
            self._hand_back = None


def _add_shell_result(call: ToolCall, text: str, details: Row) -> None:
    if text.endswith(_INTERRUPTED):
        call.succeeded = False
    if _says_backgrounded(text[-_NOTICE_LENGTH:]):
        call.background = True
    add_shell_response(call, details)
    if call.background or call.exit_status is not None:
        return
    if call.succeeded:
        call.exit_status = None if _may_be_forgiven(call.command) else 0
    elif status := _EXIT_STATUS.match(text):
        call.exit_status = int(status[1])


def _may_be_forgiven(line: str) -> bool:
    """Tell whether the line's last command may be one for which the host calls status 1 a success."""
    if not _FORGIVEN.search(line):
        return False
    unquoted = _NOT_CODE.sub(_stand_in, line)
    commands = [command for command in _SEPARATOR.split(unquoted) if command.strip(" \t)}")]
    return not commands or bool(_FORGIVEN.match(_COMMAND_PREFIX.sub("", commands[-1])))


def _stand_in(not_code: re.Match[str]) -> str:
    """Return nothing for a comment or a line continuation, and a placeholder for any other match."""
    if not_code[0].startswith(("#", "\\\n")):
        return ""
    return "_"


def _says_backgrounded(ending: str) -> bool:
    return "ID: " in ending and bool(_BACKGROUNDED.search(ending))


def _blocks(content: object) -> list[Row]:
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}]


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(string(block.get("text")) for block in _blocks(content) if block.get("type") == "text")
