import json
import plistlib
import sys

import pytest

from verifier.diagnosis.claim_presence import presence
from verifier.hosts.claude_code import managed_settings
from verifier.hosts.claude_code.settings_files import LOCAL


def failures(shop):
    done = shop.cli("doctor", "--json")
    found = [finding for finding in json.loads(done.output)["findings"] if finding["status"] == "failed"]
    assert all(finding["fix"] for finding in found)
    assert done.exit_code == (2 if found else 0)
    return "\n".join(finding["message"] for finding in found)


@pytest.mark.parametrize("flags", [[], ["--shared"]])
def test_a_sound_gate_is_proved_and_leaves_no_trace(shop, flags):
    assert "not registered" in failures(shop)
    shop.cli("init", *flags)
    assert "REJECTED doctor probe" in shop.cli("doctor").output
    assert shop.cli("ls", "--json").output.strip() == "[]"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (sys.executable, "/moved/python", "/moved/python, which is gone"),
        (sys.executable, "/bin/true", "was not caught"),
        ("86400", "30", "timeout of SubagentStop (30 s)"),
        ('"SubagentStop"', '"Notification"', "lacks our hooks for SubagentStop"),
    ],
    ids=["moved", "silent", "timeout", "missing"],
)
def test_damaged_hooks_are_found_and_init_mends_them(shop, old, new, words):
    shop.cli("init")
    sound = json.loads((shop.root / LOCAL).read_text())
    shop.put({LOCAL: (shop.root / LOCAL).read_text().replace(old, new)})
    assert words in failures(shop)
    shop.cli("init")
    assert json.loads((shop.root / LOCAL).read_text()) == sound


def test_disabled_hooks(shop):
    shop.cli("init")
    shop.put({".claude/settings.json": '{"disableAllHooks": true}'})
    assert "disableAllHooks" in failures(shop)


@pytest.mark.parametrize(
    ("contract", "frontmatter", "words"),
    [
        ({"agents": ["wroker"]}, "", "'wroker' matches no agent"),
        (
            {"checks": [{"type": "files_exist", "paths": "$.paths[*]"}]},
            "",
            "$.paths[*], which the report schema cannot",
        ),
        ({"checks": [{"type": "tests", "run": ["no-such-runner"]}]}, "", "no-such-runner, which is not on PATH"),
        ({"checks": [{"type": "tests", "run": [sys.executable, "-m", "nose9"]}]}, "", "the module nose9"),
        ({"checks": [{"type": "tests", "run": ["false"]}]}, "", "so no test is known to pass"),
        ({"checks": [{"type": "exercised"}]}, "", "no tests are run, so changes to code will end unproven"),
        (
            {"checks": [{"type": "commands_ran", "commands": ["make"]}]},
            "tools: Read, Grep",
            "needs Bash, which `tools`",
        ),
        ({"checks": [{"type": "tool_used", "tool": "Grep"}]}, "disallowedTools: [Grep]", "`disallowedTools`"),
        (
            {"policy": {"deny_modes": ["bypassPermissions"]}},
            "permissionMode: bypassPermissions",
            "refuses permissionMode",
        ),
    ],
)
def test_contracts_that_cannot_be_met(shop, contract, frontmatter, words):
    shop.contract(**contract)
    shop.agent(frontmatter)
    assert words in failures(shop)


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("$.rows[*].path", "always"),
        ("$.rows[*].line", "optional"),
        ("$.rows[*].file", "never"),
        ("$.count[*]", "never"),
    ],
)
def test_what_a_schema_supplies(selector, expected):
    row = {"required": ["path"], "properties": {"path": {}, "line": {}}}
    fields = {"rows": {"items": {"$ref": "#/$defs/row"}}, "count": {"type": "integer"}}
    assert presence(selector, {"required": list(fields), "properties": fields, "$defs": {"row": row}}) == expected


def test_a_repository_that_git_refuses(shop):
    shop.cli("init")
    shop.put({".git/config": "[broken"})
    assert "The project cannot be recorded" in failures(shop)


def test_globs_that_tie_on_a_known_agent(shop):
    shop.contract(agents=["*"])
    shop.contract("second", agents=["work*"])
    assert "match the agent type 'worker' equally well" in failures(shop)


def test_a_folder_of_the_users_is_not_taken_for_verdicts(shop):
    shop.put({"rejected/proposal-1.md": "No."})
    assert 'set rejected = "FOLDER"' in failures(shop)
    assert shop.cli("init").exit_code == 2
    shop.put({"verifier.toml": 'rejected = "refused"'})
    assert shop.cli("init").exit_code == 0


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("managed-settings.d/10-lock.json", b'{"allowManagedHooksOnly": true}', "sets allowManagedHooksOnly"),
        ("managed-settings.json", b'{"strictPluginOnlyCustomization": ["hooks"]}', "Only plugins"),
        ("com.anthropic.claudecode.plist", plistlib.dumps({"disableAllHooks": True}), "sets disableAllHooks"),
        ("com.anthropic.claudecode.plist", b"<plist><dict>", "cannot be read"),
    ],
    ids=["drop-in", "plugins-only", "preferences", "damaged"],
)
def test_managed_settings(shop, monkeypatch, file, content, words):
    monkeypatch.setattr(managed_settings, "FOLDERS", [shop.folder / "managed"])
    monkeypatch.setattr(managed_settings, "PREFERENCES", shop.folder / "managed")
    shop.cli("init")
    shop.put({f"../managed/{file}": content})
    assert words in failures(shop)
