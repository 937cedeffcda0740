"""Puts a question to a model through `codex exec`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from verifier.hosts.asking import PREFACE, failure_of, printed_rows, program_on_path, running_program
from verifier.hosts.codex.agents import user_config_folder
from verifier.hosts.codex.permissions import SYSTEM_FOLDER, config_files
from verifier.hosts.processes import arguments_of, last_value, option_values
from verifier.hosts.rows import string, table
from verifier.model.asking import ModelCall, NoReply, Question, Usage
from verifier.model.diagnosis import Diagnosis

_OPTIONS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules")
_FEATURES_OFF = ("hooks", "plugins", "apps", "memories", "image_generation", "shell_snapshot", "multi_agent")
_SETTINGS = (
    *(f"features.{feature}=false" for feature in _FEATURES_OFF),
    "features.unbounded_connection_retries=false",
    "agents.enabled=false",
    "notify=[]",
    'web_search="disabled"',
    'approval_policy="never"',
    "allow_login_shell=false",
    'shell_environment_policy.inherit="core"',
    "project_root_markers=[]",
    "project_doc_max_bytes=0",
    'default_permissions="verifier"',
)
_NPM_SCOPE = "/node_modules/@openai/"


def find_program(environment: Mapping[str, str], host_pid: int | None) -> list[str]:
    on_path = program_on_path(environment.get("CODEX_BIN") or "codex", environment)
    return running_program(host_pid, r"/codex[^/]*$") or on_path


def prepare(question: Question, environment: Mapping[str, str], host_pid: int | None, scratch: Path) -> ModelCall:
    outer = arguments_of(host_pid)
    # The session may have chosen its provider on its command line.
    chosen = option_values(outer, "-c", "--config", most=1) or ()
    settings = [setting for setting in chosen if setting.startswith(("model", "openai_base_url"))]
    servers: list[str] = []
    for layer in config_files([scratch, Path(user_config_folder(environment)), SYSTEM_FOLDER], outer).values():
        servers += table(layer.get("mcp_servers"))
    folder = os.path.realpath(question.folder)
    readable = [":minimal", _installation(find_program(environment, host_pid)[-1]), str(scratch), folder]
    settings += [*_SETTINGS, "mcp_servers=" + _inline_table(servers, "{enabled=false}")]
    settings.append("permissions.verifier.filesystem=" + _inline_table(readable, '"read"'))
    schema = scratch / "schema.json"
    schema.write_text(json.dumps(strict(question.schema)), encoding="utf-8")
    arguments = [*_OPTIONS, f"--output-schema={schema}", *(f"--config={setting}" for setting in settings)]
    if profile := last_value(outer, "-p", "--profile"):
        arguments.append(f"--profile={profile}")
    if question.model:
        arguments.append(f"--model={question.model}")
    variables = {name: value for name, value in environment.items() if name != "CODEX_THREAD_ID"}
    # It starts outside the folder, whose settings it would otherwise load.
    prompt = f"{PREFACE}The project is in {folder}\n\n{question.prompt}"
    return ModelCall([*arguments, "-"], scratch, variables, prompt)


def _installation(program: str) -> str:
    """Return what the sandbox must show of Codex, which starts itself in there. From npm, `codex` is a launcher."""
    before, scope, _ = os.path.realpath(program).partition(_NPM_SCOPE)
    return (before + scope).rstrip("/")


def _inline_table(keys: list[str], value: str) -> str:
    members = (f"{json.dumps(key, ensure_ascii=False)}={value}" for key in dict.fromkeys(keys))
    return "{" + ",".join(members) + "}"


def strict(schema: Any) -> Any:
    """Return the schema as OpenAI's strict mode takes it. What matches the result also matches the original."""
    if isinstance(schema, list):
        return [strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    result = {key: strict(value) for key, value in schema.items() if key != "default"}
    for key in ("properties", "$defs"):
        if key in schema:
            result[key] = {name: strict(member) for name, member in schema[key].items()}
    if "properties" in schema:
        result |= {"required": list(schema["properties"]), "additionalProperties": False}
    return result


def diagnose_login(environment: Mapping[str, str]) -> Diagnosis | None:
    return None


def read_answer(question: Question, output: str) -> tuple[str, Usage]:
    usage = Usage(question.model)
    if failed := printed_rows(output, "turn.failed"):
        raise NoReply(failure_of("codex", string(table(failed[-1].get("error")).get("message"))), usage)
    if not printed_rows(output, "turn.completed"):
        raise NoReply(failure_of("codex", output), usage)
    items = [table(row.get("item")) for row in printed_rows(output, "item.completed")]
    messages = [string(item.get("text")) for item in items if item.get("type") == "agent_message"]
    return "".join(messages[-1:]), usage
