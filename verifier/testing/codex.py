"""Runs the real Codex CLI, and serves the Responses API that it speaks."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path

from verifier.hosts.asking import PREFACE
from verifier.testing.api import (
    Body,
    Response,
    answer_as_text,
    error_response,
    event_stream,
    new_id,
    question_of,
    request_of,
)
from verifier.testing.model import ScriptedModel
from verifier.testing.process import PROMPT, clean_environment, find_binary, run_to_the_end
from verifier.testing.script import Blocks, Request, Run, Scripts

_WAIT_MS = 60_000


@dataclass(frozen=True)
class CodexHost:
    """A script's Bash, Write and Agent calls are made with Codex's tools.
    Other names are its agent tools, unless they give a namespace: `multi_agent_v1.wait_agent`, or `.update_plan`.
    """

    project: Path
    home: Path
    env: Mapping[str, str] = field(default_factory=dict)
    binary: Path | None = None
    """The default is CODEX_BIN, or `codex` on PATH."""
    trusts_hooks: bool = True
    """This stands in for the user's approval of each hook."""
    timeout: float = 120

    def __post_init__(self) -> None:
        for name in (".codex", "tmp"):
            (self.home / name).mkdir(parents=True, exist_ok=True)

    @property
    def environment(self) -> dict[str, str]:
        # Codex refuses a home that lies inside TMPDIR.
        folders = {"CODEX_HOME": str(self.home / ".codex"), "TMPDIR": str(self.home / "tmp")}
        return {**clean_environment(self.home, "node"), **folders, **self.env}

    def headless(self, scripts: Scripts, *, args: Sequence[str] = (), prompt: str = PROMPT) -> Run:
        """Run `codex exec` to its end."""
        command = [find_binary(self.binary, "codex"), "exec", "--json", "--skip-git-repo-check"]
        if self.trusts_hooks:
            command.append("--dangerously-bypass-hook-trust")
        command += [*args, prompt]
        with self.model(scripts) as model:
            run_to_the_end(command, self.project, self.environment_for(model), model.run, self.timeout)
        return model.run

    def model(self, scripts: Scripts) -> ScriptedModel:
        """Return a model that speaks this host's API."""
        return ScriptedModel(scripts, responses_api)

    def environment_for(self, model: ScriptedModel) -> dict[str, str]:
        """Configure the host to reach only that model, and return its environment."""
        self.configure(model.url)
        # The model is no proxy, so whatever else the host tries goes nowhere.
        return self.environment | {"SCRIPTED_KEY": "scripted-model", "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}

    def configure(self, url: str) -> None:
        """Write the user's config.toml, which trusts the project and turns all other traffic off."""
        provider = {"name": "scripted", "base_url": f"{url}/v1", "env_key": "SCRIPTED_KEY"}
        provider_limits = {"request_max_retries": 0, "stream_max_retries": 0}
        settings = {
            "model": "gpt-6.3-astra",
            "model_provider": "scripted",
            "approval_policy": "never",
            "sandbox_mode": "workspace-write",
            "sandbox_workspace_write.exclude_slash_tmp": True,  # or a killed sandbox leaves folders there
            **dict.fromkeys(("check_for_update_on_startup", "analytics.enabled", "feedback.enabled"), False),
            **dict.fromkeys(("features.plugins", "features.apps"), False),
            **{f"model_providers.scripted.{key}": value for key, value in (provider | provider_limits).items()},
            f"projects.{json.dumps(str(self.project.resolve()), ensure_ascii=False)}.trust_level": "trusted",
        }
        text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        (self.home / ".codex/config.toml").write_text(text, encoding="utf-8")


def responses_api(route: str, headers: Message, body: Body, reply: Callable[[Request], Blocks | int]) -> Response:
    agent_id = headers["thread-id"] if "x-openai-subagent" in headers else None
    messages = [_message(item) for item in body["input"] if "tools" not in item]
    request = request_of(agent_id, messages, latest=True)
    if agent_id is None and PREFACE in request.text:
        request = question_of(body["text"]["format"]["schema"], messages)
    blocks = answer_as_text(reply(request))
    if isinstance(blocks, int):
        return error_response(blocks)
    response = {"id": new_id("resp")}
    done = [{"type": "response.output_item.done", "item": item} for item in _items(blocks)]
    first, last = ({"type": f"response.{step}", "response": response} for step in ("created", "completed"))
    return event_stream([first, *done, last])


def _message(item: Body) -> Body:
    is_own = item.get("role") == "assistant" or item.get("type", "").endswith("_call")
    content = item.get("content") or item.get("output") or ""
    if isinstance(content, list):
        content = "\n".join(part.get("text") or part.get("encrypted_content") or "" for part in content)
    role = "assistant" if is_own else "user"
    return {"role": role, "content": content}


def _items(blocks: Blocks) -> Iterator[Body]:
    for block in blocks:
        if "input" in block:
            yield _call(block["name"], block["input"]) | {"call_id": new_id("call")}
        else:
            yield {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": block["text"]}]}
    # A spawn never blocks.
    if any(block.get("name") == "Agent" and not block["input"].get("run_in_background") for block in blocks):
        yield _call("wait_agent", {"timeout_ms": _WAIT_MS}) | {"call_id": new_id("call")}


def _call(name: str, given: Body) -> Body:
    if name == "Bash":
        options = {key: value for key, value in given.items() if key != "command"}
        return _script("exec_command", {"cmd": given["command"], **options})
    if name == "Write":
        added = (f"+{line}" for line in given["content"].splitlines())
        return _script(
            "apply_patch",
            "\n".join(["*** Begin Patch", f"*** Add File: {given['file_path']}", *added, "*** End Patch"]),
        )
    if name == "Agent":
        arguments = {"task_name": given["description"], "message": given["prompt"]}
        if given["subagent_type"] != "general-purpose":
            arguments["agent_type"] = given["subagent_type"]
        name, given = "spawn_agent", arguments
    namespace, is_named, name = name.rpartition(".")
    call = {"type": "function_call", "name": name, "arguments": json.dumps(given)}
    if is_named and not namespace:
        return call
    return call | {"namespace": namespace or "collaboration"}


def _script(tool: str, argument: object) -> Body:
    return {"type": "custom_tool_call", "name": "exec", "input": f"text(await tools.{tool}({json.dumps(argument)}))"}
