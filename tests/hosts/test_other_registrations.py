"""`init`, `doctor` and `uninstall` for Codex and Copilot CLI."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.support.hosts import AGENTS, registered, verdicts
from tests.support.scene import shell
from tests.support.shop import DONE, VERIFIER
from verifier.hosts.codex import trust
from verifier.testing import PARENT, ScriptedModel, spawn

FILES = {"codex": ".codex/hooks.json", "copilot": ".github/hooks/verifier.json"}
each_host = pytest.mark.parametrize("name", FILES)


@each_host
def test_the_entries_hold_no_path_and_a_second_init_changes_nothing(shop, name):
    shop.cli("init", "--host", name)
    file = shop.root / FILES[name]
    before = file.read_bytes(), file.stat().st_mtime_ns
    assert os.path.dirname(sys.executable) not in file.read_text()
    assert "approve" not in shop.cli("init", "--host", name).output
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before
    assert not (shop.root / ".claude/settings.local.json").exists()


def test_the_codex_entries_are_those_that_users_have_approved(shop, request):
    """A change here revokes every user's trust, silently."""
    shop.cli("init", "--host", "codex")
    approved = request.config.rootpath / "fixtures/codex-hooks.json"
    assert (shop.root / FILES["codex"]).read_bytes() == approved.read_bytes()


def test_the_users_own_codex_hooks_keep_their_places(shop):
    own = {"hooks": [{"type": "command", "command": "café"}]}
    text = json.dumps({"hooks": {"PreToolUse": [own]}}, indent=1, ensure_ascii=False)
    (shop.root / ".codex").mkdir()
    file = shop.root / FILES["codex"]
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    shop.cli("init", "--host", "codex")
    content = json.loads(file.read_bytes())
    content["hooks"]["PreToolUse"].append(own)
    file.write_text(json.dumps(content))
    shop.cli("init", "--host", "codex", "--fail-closed")
    assert [group == own for group in json.loads(file.read_bytes())["hooks"]["PreToolUse"]] == [True, False, True]
    shop.cli("uninstall")
    assert json.loads(file.read_bytes()) == {"hooks": {"PreToolUse": [own, own]}}


@each_host
def test_a_broken_file_is_named_and_left_alone(shop, name):
    shop.put({FILES[name]: '{"hooks": ['})
    result = shop.cli("init", "--host", name)
    assert (result.exit_code, FILES[name] in result.output) == (2, True)
    assert (shop.root / FILES[name]).read_text() == '{"hooks": ['


def test_uninstall_can_name_a_host(shop):
    shop.cli("init", "--host", "codex", "--host", "copilot")
    shop.cli("uninstall", "--host", "copilot")
    assert [(shop.root / file).exists() for file in FILES.values()] == [True, False]


def test_plain_init_mentions_a_host_that_shows_signs(shop):
    assert "--host" not in shop.cli("init").output
    shop.put({".codex/config.toml": "", ".github/copilot-instructions.md": ""})
    output = shop.cli("init").output
    assert "init --host codex" in output
    assert "init --host copilot" in output


def test_a_starter_gains_the_agents_of_a_new_host(shop):
    shell(shop.root, "rm -r contracts")
    shop.cli("init")
    shop.cli("init", "--host", "codex")
    assert "default" in json.loads(shop.cli("contract").output)["agents"]


def test_a_starter_gains_a_role_of_a_host_whose_default_it_binds(shop):
    shell(shop.root, "rm -r contracts")
    shop.put({".github/agents/fixer.agent.md": "---\nname: fixer\n---\n"})
    shop.cli("init")
    shop.cli("init", "--host", "copilot")
    assert "fixer" in json.loads(shop.cli("contract").output)["agents"]


def test_gating_the_main_agent_registers_with_no_further_host(shop):
    shop.cli("init", "--host", "codex")
    assert "Wrote contracts/main.json" in shop.cli("init", "--main").output
    assert not (shop.root / ".claude/settings.local.json").exists()


def doctor(shop, environment):
    result = subprocess.run(
        [VERIFIER, "doctor", "--quick"], cwd=shop.root, env=environment, capture_output=True, text=True
    )
    return result.returncode, result.stdout


def test_doctor_asks_codex_whether_the_hooks_are_trusted(shop, monkeypatch):
    shop.contract(agents=AGENTS)
    host = replace(registered(shop, "codex"), trusts_hooks=False)
    config = host.home / ".codex/config.toml"
    host.headless({PARENT: [spawn("child")], "child": [DONE]})
    assert verdicts(shop) == []
    with ScriptedModel({}) as model:
        host.configure(model.url)
        offline = {"CODEX_BIN": str(host.binary), "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        environment, before = host.environment | offline, config.read_text()
        status, said = doctor(shop, environment)
        assert (status, "was caught" in said, "not trusted" in said, "/hooks" in said) == (2, True, True, True), said
        assert config.read_text() == before

        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", environment)
            hooks = trust.listed_hooks(shop.root)
        approvals = (f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in hooks)
        config.write_text(before + "".join(approvals))
        assert doctor(shop, environment)[0] == 0
        status, said = doctor(shop, environment | {"CODEX_BIN": "/no/codex"})
        assert (status, "whether they still hold is not known" in said) == (0, True)

        shop.cli("init", "--host", "codex", "--fail-closed")
        status, said = doctor(shop, environment)
        assert (status, "preToolUse" in said) == (2, True)


def test_doctor_finds_codex_hooks_unapproved_without_codex(shop, monkeypatch):
    shop.contract(agents=AGENTS)
    shop.cli("init", "--host", "codex")
    monkeypatch.setattr(
        shutil, "which", lambda name, which=shutil.which, **options: name != "codex" and which(name, **options)
    )
    result = shop.cli("doctor", "--quick")
    assert (result.exit_code, "not all trusted" in result.output) == (2, True)


def test_doctor_reads_copilots_trust_and_switches(shop):
    shop.contract(agents=AGENTS)
    shop.cli("init", "--host", "copilot")
    assert "does not trust this folder" in shop.cli("doctor", "--quick").output
    os.makedirs(os.environ["COPILOT_HOME"])
    with open(f"{os.environ['COPILOT_HOME']}/config.json", "w") as file:
        file.write(f"// Managed automatically.\n{json.dumps({'trustedFolders': [str(shop.folder)]})}")
    result = shop.cli("doctor", "--quick")
    assert (result.exit_code, "was caught" in result.output) == (0, True), result.output
    shop.put({".github/copilot/settings.json": '{"disableAllHooks": true}'})
    assert "disableAllHooks" in shop.cli("doctor", "--quick").output
