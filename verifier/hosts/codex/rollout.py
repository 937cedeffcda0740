"""Turns a rollout's rows into tool calls and what the agent hands back.

Current models call tools from JavaScript, so the calls are taken from the items that the host completes.
"""

import os
import shlex
from contextlib import suppress
from functools import partial
from urllib.parse import unquote

from verifier.hosts.clipping import Clipper
from verifier.hosts.codex.guard import unguarded
from verifier.hosts.codex.tools import new_call
from verifier.hosts.jsonl import TranscriptReader
from verifier.hosts.patches import add_files
from verifier.hosts.rows import string, table, time_of
from verifier.hosts.web import add_urls
from verifier.model.aliases import Json
from verifier.model.tool_call import ToolCall
from verifier.model.transcript import Transcript
from verifier.store.files import decode

_MARKS = (b'"event_msg"', b'_call"', b'_call_output"')
_LAUNCHERS = ("exec", "exec_command", "shell", "shell_command", "write_stdin", "apply_patch")
"""The work of these calls shows as items."""


def follow(path: str | os.PathLike[str]) -> TranscriptReader:
    return TranscriptReader(path, partial(Rollout, os.fspath(path)), lambda line: any(mark in line for mark in _MARKS))


class Rollout:
    def __init__(self, path: str) -> None:
        self._transcript = Transcript(path)
        self._clipper = Clipper()
        self._first_own: int | None = None
        self._cwd: str | None = None
        self._last_activity: float | None = None
        self._unanswered: dict[str, ToolCall] = {}
        self._launches: dict[str, ToolCall] = {}
        """This holds a stand-in for each script that starts a command, until a command is seen to end."""

    def transcript(self) -> Transcript:
        return self._transcript

    def add(self, row: Json) -> None:
        payload = table(row.get("payload"))
        if self._first_own is None:
            self._first_own = int(payload.get("subagent_history_start_ordinal") or 0)
            self._cwd, self._transcript.started = string(payload.get("cwd")) or None, time_of(row)
        # A child's rollout begins with its parent's history.
        if row.get("ordinal", self._first_own) < self._first_own:
            return
        kind = string(payload.get("type"))
        if row.get("type") == "event_msg":
            self._add_event(kind, payload)
        elif kind in ("function_call", "custom_tool_call"):
            self._add_call(row, payload)
        elif kind.endswith("_call_output"):
            self._add_output(row, payload)

    def _add_event(self, kind: str, event: Json) -> None:
        transcript = self._transcript
        if kind in ("task_started", "turn_aborted"):
            transcript.handed_back = transcript.api_error = None
        elif kind == "task_complete" and event.get("error"):
            transcript.handed_back, transcript.api_error = None, string(table(event["error"]).get("message")) or "error"
        elif kind == "item_completed":
            self._add_item(table(event.get("item")), event)

    def _add_item(self, item: Json, event: Json) -> None:
        transcript, kind = self._transcript, item.get("type")
        if kind == "AgentMessage":
            transcript.handed_back = transcript.last_words = _text(item.get("content"))
        elif kind == "UserMessage":
            transcript.latest_prompt = _text(item.get("content"))
            transcript.prompt = transcript.prompt or transcript.latest_prompt
        elif call := self._completed_call(kind, item):
            call.started, call.ended = _seconds(event.get("started_at_ms")), _seconds(event.get("completed_at_ms"))
            if call.kind == "shell" and call.started:
                self._drop_stand_in(call.started)
                # A quick command is dated when it has ended. It began after the last thing that the agent did.
                call.started = min(call.started, self._last_activity or call.started)
            self._last_activity = call.ended
            transcript.calls.append(call)

    def _completed_call(self, kind: object, item: Json) -> ToolCall | None:
        call_id, has_completed = string(item.get("id")), item.get("status", "completed") == "completed"
        if kind == "CommandExecution":
            cwd = unquote(string(item.get("cwd")).removeprefix("file://")) or self._cwd
            call = new_call(call_id, "Bash", self._clipper.arguments({"command": _line(item.get("command"))}), cwd)
            status = item.get("exit_code")
            call.exit_status = status if isinstance(status, int) else None
            call.succeeded = call.exit_status == 0
            call.output = self._clipper.text(string(item.get("aggregated_output")))
        elif kind == "FileChange":
            changes = {path: table(change) for path, change in table(item.get("changes")).items()}
            moved = [string(change["move_path"]) for change in changes.values() if change.get("move_path")]
            call = ToolCall(id=call_id, name="apply_patch", input={}, cwd=self._cwd, succeeded=has_completed)
            only_adds = all(change.get("type") == "add" for change in changes.values())
            add_files(call, [*changes, *moved], only_adds=only_adds)
        elif kind == "McpToolCall":
            name = f"mcp__{item.get('server')}__{item.get('tool')}"
            call = new_call(call_id, name, self._clipper.arguments(table(item.get("arguments"))), self._cwd)
            text = _text(table(item.get("result")).get("content"))
            call.succeeded, call.output = has_completed, self._clipper.text(text)
            add_urls(call, text)
        elif kind == "WebSearch":
            action = self._clipper.arguments(table(item.get("action")))
            name = "WebFetch" if action.get("url") else "WebSearch"
            call = ToolCall(
                id=call_id, name="web_search", input=action, kind="fetch", contract_name=name, succeeded=True
            )
            add_urls(call, str(item.get("results") or ""))
        else:
            return None
        return call

    def _drop_stand_in(self, started: float) -> None:
        for call_id, launch in reversed(self._launches.items()):
            if (launch.started or 0) <= started <= (launch.ended or started):
                del self._launches[call_id]
                if launch.ended:
                    self._transcript.calls = [call for call in self._transcript.calls if call is not launch]
                return

    def _add_call(self, row: Json, payload: Json) -> None:
        name, call_id = string(payload.get("name")), string(payload.get("call_id"))
        self._transcript.handed_back, self._last_activity = None, time_of(row)
        if name in _LAUNCHERS:
            if name in ("exec_command", "shell", "shell_command") or "exec_command" in string(payload.get("input")):
                self._launches[call_id] = ToolCall(
                    id=call_id, name=name, input={}, started=time_of(row), background=True
                )
            return
        if (string(payload.get("namespace")) or name).startswith("mcp__"):  # It shows as an item too.
            return
        arguments: Json = {}
        with suppress(ValueError):
            arguments = decode(string(payload.get("arguments")).encode(errors="replace"))
        call = self._unanswered[call_id] = new_call(call_id, name, self._clipper.arguments(arguments), self._cwd)
        call.started = time_of(row)
        self._transcript.calls.append(call)

    def _add_output(self, row: Json, payload: Json) -> None:
        call_id, text = string(payload.get("call_id")), _text(payload.get("output"))
        if call := self._unanswered.pop(call_id, None):
            call.ended, call.succeeded, call.output = time_of(row), True, self._clipper.text(text)
        elif "blocked by PreToolUse hook" in text:
            self._launches.pop(call_id, None)
        elif launch := self._launches.get(call_id):
            # Its command has no item yet, so it may still be running, and may write anything.
            launch.ended, launch.succeeded = time_of(row), True
            self._transcript.calls.append(launch)


def _line(command: object) -> str:
    if not isinstance(command, list):
        return unguarded(string(command))
    words = [string(word) for word in command]
    is_in_shell = len(words) == 3 and words[1] in ("-lc", "-c")
    if is_in_shell or len(words) == 1:
        return unguarded(words[-1])
    return shlex.join(words)


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(string(table(part).get("text")) for part in content)
    return string(content)


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int) else None
