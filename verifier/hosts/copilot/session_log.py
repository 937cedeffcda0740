"""Turns the rows of `events.jsonl` into each agent's tool calls and what it hands back."""

import os

from verifier.hosts.clipping import Clipper
from verifier.hosts.copilot.tools import arguments_of, new_call
from verifier.hosts.jsonl import TranscriptReader
from verifier.hosts.rows import string, table, time_of
from verifier.hosts.web import add_urls
from verifier.model.aliases import Json
from verifier.model.tool_call import ToolCall
from verifier.model.transcript import Transcript

MAIN_AGENT = ""
_ECHOES = (b'{"type":"hook.', b'{"type":"system.message"', b'{"type":"model.')


def follow(path: str | os.PathLike[str], agent_id: str | None) -> TranscriptReader:
    return TranscriptReader(path, lambda: SessionLog(os.fspath(path), agent_id), _may_be_conversation)


def read_session(path: str | os.PathLike[str]) -> "SessionLog":
    log = SessionLog(os.fspath(path), None)
    TranscriptReader(path, lambda: log, _may_be_conversation).catch_up()
    return log


def _may_be_conversation(line: bytes) -> bool:
    return not line.startswith(_ECHOES)


class SessionLog:
    def __init__(self, path: str, agent_id: str | None) -> None:
        self._path, self._agent_id = path, agent_id or MAIN_AGENT
        self._clipper = Clipper()
        self._cwd: str | None = None
        self._unanswered: dict[str, ToolCall] = {}
        self._spawns: dict[str, tuple[str, str]] = {}
        """This holds who made each spawning call, and its whole prompt."""
        self.agents: dict[str, Transcript] = {}
        self.parents: dict[str, str] = {}

    def transcript(self) -> Transcript:
        return self.agents.get(self._agent_id) or Transcript(self._path)

    def add(self, row: Json) -> None:
        agent_id, kind, data = string(row.get("agentId")), row.get("type"), table(row.get("data"))
        if agent_id not in self.agents:
            self.agents[agent_id] = Transcript(self._path, started=time_of(row))
        transcript = self.agents[agent_id]
        if kind in ("session.start", "session.resume", "session.context_changed"):
            self._cwd = string(table(data.get("context")).get("cwd") or data.get("cwd")) or self._cwd
        elif kind == "subagent.started":
            # The agent's own first message has our briefing before the prompt.
            self.parents[agent_id], transcript.prompt = self._spawns.get(
                string(data.get("toolCallId")), (MAIN_AGENT, "")
            )
        elif kind == "user.message":
            transcript.latest_prompt = string(data.get("content"))
            transcript.prompt = transcript.prompt or transcript.latest_prompt
            transcript.handed_back = transcript.api_error = None
        elif kind == "assistant.message":
            words = string(data.get("content"))
            transcript.last_words = words or transcript.last_words
            transcript.handed_back = None if data.get("toolRequests") else words
            transcript.api_error = None
        elif kind in ("session.error", "subagent.failed"):
            transcript.handed_back = None
            transcript.api_error = string(data.get("message") or data.get("error")) or "error"
        elif kind == "tool.execution_start":
            self._add_call(agent_id, row, data)
        elif kind == "tool.execution_complete" and (call := self._unanswered.pop(string(data.get("toolCallId")), None)):
            self._add_result(call, row, data)

    def _add_call(self, agent_id: str, row: Json, data: Json) -> None:
        call_id, arguments = string(data.get("toolCallId")), arguments_of(data.get("arguments"))
        call = new_call(call_id, string(data.get("toolName")), arguments, self._cwd)
        if call.kind == "spawn":
            self._spawns[call_id] = agent_id, call.prompt
        call.input, call.inputs, call.prompt = self._clipper.arguments(arguments), (), ""
        call.command, call.started = self._clipper.text(call.command, exact=True), time_of(row)
        self._unanswered[call_id] = call
        self.agents[agent_id].calls.append(call)

    def _add_result(self, call: ToolCall, row: Json, data: Json) -> None:
        text = string(table(data.get("result")).get("content") or table(data.get("error")).get("message"))
        call.ended, call.succeeded, call.output = time_of(row), data.get("success") is True, self._clipper.text(text)
        status = table(data.get("shellExecution")).get("exitCode")
        if call.kind == "shell" and isinstance(status, int):
            call.exit_status, call.succeeded = status, status == 0
        elif call.kind == "shell":  # With no status, it outlived its wait.
            call.background = bool(call.succeeded)
        elif call.kind == "write":
            edits = data.get("fileEdits")
            if isinstance(edits, list) and edits:
                call.paths = tuple(string(table(edit).get("path")) for edit in edits)
        else:
            add_urls(call, text)
