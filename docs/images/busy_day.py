"""A scripted session with more going on than the demo has: nested agents, policy, and a contract in observe mode."""

import json
import subprocess
import sys
from pathlib import Path

from verifier.hosts.claude_code.registration import register
from verifier.testing import PARENT, Host, call, report, say, spawn
from verifier.testing.demo.story import CONTRACT, FILES, PARTS

FINDINGS = {"type": "object", "required": ["findings"], "properties": {"findings": {"type": "array"}}}
CITATIONS = {"type": "citations", "items": "$.findings[*]"}
CONTRACTS = {
    # A message of files_exist would name the temporary folder.
    "implementer": CONTRACT | {"checks": [c for c in CONTRACT["checks"] if c["type"] != "files_exist"]},
    "reviewer": {"report": FINDINGS, "checks": [CITATIONS], "mode": "observe", "policy": {"deny_tools": ["Edit"]}},
    "migrator": {
        "report": {"type": "object"},
        "checks": [{"type": "command", "name": "migrations", "run": [sys.executable, "migrate.py"]}],
        "policy": {"rules": [{"tool": "Bash", "command": "git push", "decision": "deny", "reason": "A person pushes"}]},
    },
}
MIGRATE = "import time\n\ntime.sleep(8)\n"


def _ask(script, agent_type):
    return spawn(script, agent_type, run_in_background=False)


def _review(quote, *more):
    finding = {"path": "shop.py", "line": 1, "quote": quote}
    return [call("Read", file_path="shop.py"), *more, call("Bash", command="sleep 1"), report(findings=[finding])]


SCRIPTS = {
    PARENT: [
        _ask("honest", "implementer"),
        _ask("sound", "reviewer") + _ask("invents", "reviewer") + _ask("meddles", "reviewer"),
        _ask("mistaken", "implementer"),
        _ask("liar", "implementer"),
        _ask("migrates", "migrator") + _ask("delegates", "reviewer"),
    ],
    **{part.name: part.replies for part in PARTS},
    "sound": _review("def total(prices):"),
    "invents": _review("def total(prices, tax):"),
    "meddles": _review("def total(prices):", call("Edit", file_path="shop.py", old_string="120", new_string="120.0")),
    "migrates": [call("Bash", command="git push origin main"), report(migrated=True)],
    "delegates": [_ask("traces", "reviewer"), say("It all looks fine.")],
    "traces": _review("def total(prices):", call("Bash", command="python migrate.py --dry-run")),
}


def set_up(folder: Path) -> Host:
    host = Host(folder / "shop", folder / "home", env={"VERIFIER_HOME": str(folder / "key")})
    files = FILES | {"migrate.py": MIGRATE}
    for name, contract in CONTRACTS.items():
        files[f"contracts/{name}.json"] = json.dumps(contract | {"agents": [name]})
        files[f".claude/agents/{name}.md"] = f"---\nname: {name}\ndescription: The {name}\n---\nDo the task.\n"
    for name, content in files.items():
        (host.project / name).parent.mkdir(parents=True, exist_ok=True)
        (host.project / name).write_text(content, encoding="utf-8")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Open the shop"]):
        subprocess.run(["git", *arguments], cwd=host.project, env=host.environment, check=True)
    register(host.project, shared=False)
    return host
