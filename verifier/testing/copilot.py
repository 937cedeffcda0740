"""Runs the real Copilot CLI, and serves the Chat Completions API that it speaks."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from email.message import Message
from functools import partial
from pathlib import Path

from verifier.hosts.copilot.asking import SCHEMA_TAG
from verifier.testing.api import (
    Body,
    Response,
    answer_as_text,
    error_response,
    new_id,
    question_of,
    request_of,
    scripts_named,
)
from verifier.testing.model import ScriptedModel
from verifier.testing.process import PROMPT, clean_environment, find_binary, run_to_the_end
from verifier.testing.script import Blocks, Request, Run, Scripts, say


@dataclass(frozen=True)
class CopilotHost:
    """A script's Bash, Write and Agent calls are made with Copilot's tools. Other names are its own.

    Its requests do not name their agent, so the script's name stands for the agent's id: give each its own script.
    """

    project: Path
    home: Path
    env: Mapping[str, str] = field(default_factory=dict)
    """Share an XDG_CACHE_HOME between runs, so that the host unpacks itself only once."""
    binary: Path | None = None
    """The default is COPILOT_BIN, or `copilot` on PATH."""
    trusts_hooks: bool = True
    """This stands in for the user's trust in the folder."""
    timeout: float = 120

    def __post_init__(self) -> None:
        (self.home / ".copilot").mkdir(parents=True, exist_ok=True)

    @property
    def environment(self) -> dict[str, str]:
        return {**clean_environment(self.home, "node"), "COPILOT_HOME": str(self.home / ".copilot"), **self.env}

    def headless(self, scripts: Scripts, *, args: Sequence[str] = (), prompt: str = PROMPT) -> Run:
        """Run `copilot --prompt` to its end."""
        flags = ["--allow-all-tools"]
        if self.trusts_hooks:
            flags.append("--trust-folder")
        command = [find_binary(self.binary, "copilot"), "--prompt", prompt, *flags, *args]
        with self.model(scripts) as model:
            run_to_the_end(command, self.project, self.environment_for(model), model.run, self.timeout)
        return model.run

    def model(self, scripts: Scripts) -> ScriptedModel:
        """Return a model that speaks this host's API."""
        return ScriptedModel(scripts, partial(_completions_api, self.project))

    def environment_for(self, model: ScriptedModel) -> dict[str, str]:
        """Return the environment in which the host reaches only that model."""
        return self.environment | {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "scripted",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "scripted-model",
            "HTTPS_PROXY": model.url,  # which is no proxy, so whatever else the host tries goes nowhere
            "NO_PROXY": "127.0.0.1",
        }


def _completions_api(
    project: Path, route: str, headers: Message, body: Body, reply: Callable[[Request], Blocks | int]
) -> Response:
    messages = [{"role": sent["role"], "content": sent.get("content") or ""} for sent in body["messages"]]
    first = next(message for message in messages if message["role"] == "user")
    agent_id = next(iter(scripts_named(request_of(None, [first]).text)), None)
    request = request_of(agent_id, messages)
    if SCHEMA_TAG in (prompt := request_of(None, [first]).text):
        schema = prompt.rpartition(SCHEMA_TAG)[2].partition("\n")[0]
        request = question_of(json.loads(schema), messages)
    blocks: Blocks | int = say("Untitled")
    if body.get("tools"):
        blocks = answer_as_text(reply(request))
    if isinstance(blocks, int):
        return error_response(blocks)
    calls = [_call(project, block["name"], block["input"]) for block in blocks if "input" in block]
    message: Body = {"role": "assistant", "content": "".join(block.get("text", "") for block in blocks)}
    choice: Body = {"index": 0, "finish_reason": "stop"}
    if calls:
        message["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
        choice["finish_reason"] = "tool_calls"
    message_key = "delta" if body.get("stream") else "message"
    choice[message_key] = message
    answer = json.dumps({"id": new_id("chat"), "created": 0, "model": body["model"], "choices": [choice]})
    if body.get("stream"):
        return Response(f"data: {answer}\n\ndata: [DONE]\n\n", media_type="text/event-stream")
    return Response(answer)


def _call(project: Path, name: str, given: Body) -> Body:
    if name == "Bash":
        name, given = "bash", {"description": "Work", **given}
    elif name == "Write":
        name, given = "create", {"path": str(project / given["file_path"]), "file_text": given["content"]}
    elif name == "Agent":
        mode = "background" if given.get("run_in_background") else "sync"
        named = {"name": given["description"], "description": given["description"], "mode": mode}
        name, given = "task", named | {"prompt": given["prompt"], "agent_type": given["subagent_type"]}
    return {"id": new_id("call"), "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
