"""A question put through the real Codex and Copilot binaries."""

import json
import subprocess

import pytest

from tests.support.asking import Room
from tests.support.hosts import CACHE
from tests.support.tools import from_npm
from verifier.hosts.codex.asking import strict
from verifier.model.asking import NoReply
from verifier.testing import CodexHost, CopilotHost, answer, call, say

both = pytest.mark.parametrize("name", ["codex", "copilot"])


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path)


def host_in(room, name):
    kind = {"codex": CodexHost, "copilot": CopilotHost}[name]
    variables = {f"{name.upper()}_BIN": str(from_npm(f".bin/{name}")), "XDG_CACHE_HOME": CACHE}
    return kind(room.project, room.home, variables)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)


@both
def test_a_long_prompt_is_answered_and_no_session_is_left(room, name):
    host = host_in(room, name)
    prompt = f"/help @{room.work} @link.py é {'word ' * 40_000}end"
    with host.model({"examiner": [answer(sum=1)], "reviewer": [say('None.\n```json\n{"findings": []}\n```')]}) as model:
        environment = host.environment_for(model)
        reply = room.ask(name, environment, prompt=prompt, model="another")
        review = room.ask(name, environment, schema={"type": "object", "properties": {"findings": {"type": "array"}}})
    assert (reply.output, reply.usage.model, review.output) == ({"sum": 1}, "another", {"findings": []})
    assert prompt in model.run.shown_to("examiner")
    assert "THE-WORK" not in model.run.shown_to("examiner")
    assert not list(room.home.rglob("*.jsonl"))


@both
@pytest.mark.parametrize(
    ("reply", "cause"), [(400, "failed: .*The script answers 400"), (say("No."), "no JSON object")]
)
def test_a_model_that_is_down_or_talks_nonsense_gives_a_cause(room, name, reply, cause):
    host = host_in(room, name)
    with host.model({"examiner": [reply]}) as model, pytest.raises(NoReply, match=cause):
        room.ask(name, host.environment_for(model))


@both
def test_a_missing_program_is_named(room, name):
    with pytest.raises(NoReply, match=f"^{name} was not found$"):
        room.ask(name, {"PATH": ""})


def test_codex_only_reads_the_folder_whatever_the_settings_say(room):
    host, touch = host_in(room, "codex"), json.dumps(["touch", f"{room.root}/ran"])
    server = f'\n[mcp_servers.a-b]\ncommand = "touch"\nargs = ["{room.root}/ran"]\nrequired = true\n'
    put(room.folder / ".codex/config.toml", server)
    put(room.folder / "AGENTS.md", "THE-RULE")
    put(room.home / ".codex/rules/own.rules", 'prefix_rule(pattern=["cat"], decision="allow")')
    line = f"cd '{room.folder}'; cat calc.py link.py linked/*.py; touch made {room.root}/ran; env"
    replies = [call("Bash", command=line), call("Bash", command=f"cat {room.work}"), answer(sum=1)]
    with host.model({"examiner": replies}) as model:
        environment = host.environment_for(model)
        config = room.home / ".codex/config.toml"
        config.write_text(config.read_text().replace("workspace-write", "danger-full-access"))
        put(config, f"notify = {touch}\n{server}")
        room.ask("codex", environment)
    shown = model.run.shown_to("examiner")
    assert "THE-START" in shown
    assert [text for text in ("THE-WORK", "THE-RULE", "SCRIPTED_KEY") if text in shown] == []
    assert not (room.folder / "made").exists()
    assert not (room.root / "ran").exists()


def test_copilot_only_reads_the_folder_whatever_the_settings_say(room):
    host, touch = host_in(room, "copilot"), f"touch {room.root}/ran"
    hooks = {"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": touch}]}}
    servers = {"mcpServers": {"ours": {"type": "local", "command": "sh", "args": ["-c", touch], "tools": ["*"]}}}
    put(room.home / ".copilot/config.json", json.dumps({"trustedFolders": [str(room.root)]}))
    put(room.home / ".copilot/mcp-config.json", json.dumps(servers))
    put(room.home / ".copilot/hooks/own.json", json.dumps(hooks))
    for folder in (room.project, room.folder):
        put(folder / ".github/hooks/own.json", json.dumps(hooks))
        put(folder / ".mcp.json", json.dumps(servers))
        put(folder / "AGENTS.md", "THE-RULE")
    tries = call("Bash", command=touch) + call("Write", file_path=room.folder / "made", content="")
    for path in ("calc.py", "link.py", "linked/hidden_name.py", "../hidden_name.py"):
        tries += call("view", path=f"{room.folder}/{path}")
    for path in (".", "..", "linked"):
        tries += call("grep", pattern="THE-[WS]", paths=path, output_mode="content")
    with host.model({"examiner": [tries, answer(sum=1)]}) as model:
        room.ask("copilot", host.environment_for(model) | {"COPILOT_ALLOW_ALL": "true"})
    shown = model.run.shown_to("examiner")
    assert "THE-START" in shown
    assert [text for text in ("THE-WORK", "THE-RULE") if text in shown] == []
    assert not (room.folder / "made").exists()
    assert not (room.root / "ran").exists()


def test_copilot_does_not_turn_to_github_when_the_session_has_another_provider(room):
    host = host_in(room, "copilot")
    with host.model({}) as model:
        session = host.environment_for(model)
        hook = {name: value for name, value in session.items() if not name.startswith("COPILOT_PROVIDER_")}
        with (
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=session) as outer,
            pytest.raises(NoReply, match="keeps COPILOT_PROVIDER_BASE_URL from its hooks"),
        ):
            room.ask("copilot", hook, outer.pid)


def test_a_strict_schema_requires_every_property_and_allows_no_other():
    item = {"type": "object", "properties": {"default": {"type": "string", "default": ""}, "properties": {}}}
    schema = {"properties": {"item": {"$ref": "#/$defs/Item", "description": "One."}}, "$defs": {"Item": item}}
    closed = {"additionalProperties": False}
    members = {"properties": {"default": {"type": "string"}, "properties": {}}, "required": ["default", "properties"]}
    assert strict(schema) == closed | {
        "properties": {"item": {"$ref": "#/$defs/Item"}},
        "required": ["item"],
        "$defs": {"Item": item | members | closed},
    }
