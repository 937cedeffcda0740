"""Puts a question to a model through `copilot`, which reads a prompt that is piped to it."""

import json
from collections.abc import Mapping
from pathlib import Path

from verifier.hosts.asking import PREFACE, failure_of, printed_rows, program_on_path, running_program
from verifier.hosts.copilot.agents import user_config_folder
from verifier.hosts.processes import has_variable
from verifier.hosts.rows import string, table
from verifier.model.aliases import Json
from verifier.model.asking import ModelCall, NoReply, Question, Usage
from verifier.model.diagnosis import Diagnosis
from verifier.store.files import read_bytes
from verifier.store.user_files import as_commented_object

SCHEMA_TAG = "End with one JSON object that matches this JSON Schema: "
_OPTIONS = (
    "--output-format=json",
    "--stream=off",
    "--available-tools=view,grep,rg,glob",
    "--disallow-temp-dir",
    "--disable-builtin-mcps",
    "--no-custom-instructions",
    "--no-remote-export",
)
_PROVIDER = "COPILOT_PROVIDER_BASE_URL"
_KEPT_SETTINGS = ("loggedinusers", "lastloggedinuser", "copilottokens", "authtokens", "storetokenplaintext", "model")
_DROPPED_VARIABLES = (
    "COPILOT_ALLOW_ALL",
    "COPILOT_CLI",
    "COPILOT_PROJECT_DIR",
    "COPILOT_HOOK_",
    "GITHUB_COPILOT_PROMPT_",
)


def find_program(environment: Mapping[str, str], host_pid: int | None) -> list[str]:
    on_path = program_on_path(environment.get("COPILOT_BIN") or "copilot", environment)
    return running_program(host_pid, r"/(copilot|@github/copilot/[^/]+\.js)$") or on_path


def prepare(question: Question, environment: Mapping[str, str], host_pid: int | None, scratch: Path) -> ModelCall:
    if _PROVIDER not in environment and has_variable(host_pid, _PROVIDER):
        # The call would send the project to GitHub, which the user has chosen not to use.
        raise NoReply(f"copilot keeps {_PROVIDER} from its hooks, so your provider cannot be asked")
    # No option turns off the user's hooks, servers and saved sessions, so it gets a home that holds only the login.
    home = scratch / "home"
    home.mkdir()
    user_folder = user_config_folder(environment)
    if providers := read_bytes(f"{user_folder}/providers.json"):
        (home / "providers.json").write_bytes(providers)
    for name, added in (("config.json", {}), ("settings.json", {"disableAllHooks": True})):
        kept = _kept_settings(f"{user_folder}/{name}")
        (home / name).write_text(json.dumps(kept | added), encoding="utf-8")
    arguments = list(_OPTIONS)
    if question.model:
        arguments.append(f"--model={question.model}")
    variables = {name: value for name, value in environment.items() if not name.startswith(_DROPPED_VARIABLES)}
    prompt = f"{PREFACE}{question.prompt}\n\n{SCHEMA_TAG}{json.dumps(question.schema)}\n"
    return ModelCall(arguments, Path(question.folder), variables | {"COPILOT_HOME": str(home)}, prompt)


def _kept_settings(path: str) -> Json:
    content = as_commented_object(read_bytes(path) or b"", path)
    # Earlier releases write these names with underscores.
    return {key: value for key, value in content.items() if key.replace("_", "").lower() in _KEPT_SETTINGS}


def diagnose_login(environment: Mapping[str, str]) -> Diagnosis | None:
    if not environment.get(_PROVIDER):
        return None
    message = f"Copilot CLI keeps {_PROVIDER} from its hooks, so no model can be asked in such a session."
    return Diagnosis("warned", message, "Use GitHub's models, or take the examiner and the reviewer out.")


def read_answer(question: Question, output: str) -> tuple[str, Usage]:
    messages = [table(row.get("data")) for row in printed_rows(output, "assistant.message")]
    last = messages[-1] if messages else {}
    usage = Usage(string(last.get("model")) or question.model)
    if errors := printed_rows(output, "session.error"):
        raise NoReply(failure_of("copilot", string(table(errors[-1].get("data")).get("message"))), usage)
    if "No authentication information found" in output and not messages:
        raise NoReply("copilot is not logged in")
    if not messages:
        raise NoReply(failure_of("copilot", output))
    return string(last.get("content")), usage
