"""The host was started somewhere other than the top of the project."""

import asyncio
import json
from dataclasses import replace

import pytest

from tests.hosts.claude_code.test_registration import LIAR, PLUGIN
from tests.hosts.claude_code.test_tasks import delegate
from tests.support.scene import shell
from tests.support.shop import DONE, FIX
from tests.upgrade.release import registration
from verifier import Verifier
from verifier.contract.projects import contracts_left_behind, open_project, session_root
from verifier.model.project import Project
from verifier.store.folders import prepare
from verifier.testing import PARENT, call, report, spawn

WITHOUT_VERIFIER = {"PATH": "/usr/bin:/bin"}


@pytest.fixture
def shop(shop):
    shell(shop.root, "mkdir pkg && git add -f .claude && git rm -rq --cached contracts && git commit -qm agents")
    return shop


def play(shop, place, scripts, env=None, args=()):
    if place == "worktree":
        return shop.host(env).headless(scripts, args=["--worktree", "w", *args])
    return replace(shop.host(env), project=shop.root / "pkg").headless(scripts, args=args)


@pytest.mark.parametrize("place", ["subfolder", "worktree"])
@pytest.mark.parametrize("way", ["released", "plugin"])
def test_a_lie_is_caught_and_the_main_thread_is_governed(shop, place, way):
    shop.contract("main", agents=["main"], report=None, checks=[], policy={"deny_tools": ["Bash"]})
    shop.put(registration("local") if way == "released" else {})
    (shop.root / "pkg").mkdir(exist_ok=True)
    prepare(Project(str(shop.root / "pkg")))
    scripts = LIAR | {PARENT: [call("Bash", command="true"), *LIAR[PARENT]]}
    run = play(shop, place, scripts, args=["--plugin-dir", str(PLUGIN)] if way == "plugin" else [])
    assert "may not use Bash" in run.shown_to(PARENT)
    assert shop.outcome(run.agent_id("child")) == "check_failed"


def test_shared_hooks_find_the_installation_from_a_worktree_and_judge_that_tree(shop):
    shop.cli("init", "--shared")
    shell(shop.root, "git add -f .claude/settings.json && git commit -qm hooks")
    run = play(shop, "worktree", {PARENT: [spawn("child", "worker")], "child": [FIX, DONE]}, WITHOUT_VERIFIER)
    verdict = shop.verdict(run.agent_id("child"))
    assert verdict["status"] == "verified"
    assert verdict["evidence"]["workspace"].endswith("worktrees/w")


def test_the_sdk_finds_the_project(shop):
    host = replace(shop.host(), project=shop.root / "pkg")
    run = asyncio.run(host.sdk(LIAR, configure=Verifier(shop.root / "pkg").attach))
    assert shop.outcome(run.agent_id("child")) == "check_failed"


def test_which_project_a_worktree_serves(shop):
    shop.put({"verifier.toml": ""})
    shell(shop.root, "git add verifier.toml && git commit -qm settings && git worktree add -q ../side")
    side = str(shop.folder / "side")
    assert session_root(side) == str(shop.root)
    shop.put({"../side/contracts/other.json": '{"agents": ["other"]}'})
    assert session_root(side) == side
    assert "work.json" in contracts_left_behind(open_project(side))


@pytest.mark.parametrize(("flags", "works"), [([], True), (["--shared"], False)])
def test_doctor_knows_which_settings_a_subfolder_loads(shop, flags, works):
    shop.cli("init", *flags)
    if flags:  # A teammate who has not run `init` has only the committed file.
        (shop.root / ".claude/settings.local.json").unlink()
    output = shop.cli("doctor", "--json", cwd="pkg").output
    assert json.loads(output)["ok"] == works
    assert ("does not load the hooks" in output) != works


@pytest.mark.parametrize("isolation", [{}, {"isolation": "worktree"}], ids=["in place", "worktree"])
def test_paths_may_be_named_from_the_subfolder(shop, isolation):
    shop.put({"pkg/src/a.txt": "", "pkg/notes.txt": "", "notes.txt": ""})
    shell(shop.root, "git add pkg notes.txt && git commit -qm pkg")
    shop.contract(checks=[{"type": "changes", "claimed": "$.files[*]"}])
    shop.cli("init")
    task = {"change": ["src/a.txt"], "within": ["src/*.txt", "notes.txt"], "items": ["Write"]}
    # An agent with a worktree starts at its top.
    files = ["pkg/src/a.txt"] if isolation else ["src/a.txt", "src/new.txt", "notes.txt"]
    child = [
        call("Bash", command=f"echo text | tee {' '.join(files)}"),
        report(summary="Wrote", files=files, task_items=[{"item": 1, "done": True, "files": files}]),
    ]
    run = play(shop, "subfolder", {PARENT: [delegate("child", task, **isolation)], "child": child})
    verdict = shop.verdict(run.agent_id("child"))
    assert verdict["status"] == "verified", verdict["checks"]
