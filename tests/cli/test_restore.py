import json
import os

from tests.support.events import Subagent
from tests.support.scene import shell

SETUP = (
    "echo mine >> price.py; echo n > notes; chmod 600 notes; ln -s notes link; mkdir d; echo f > d/f;"
    " head -c 2100000 /dev/urandom > big; echo 'u filter=up' > .gitattributes; echo low > u;"
    " git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge 'tr A-Z a-z'"
)
WRECK = "git checkout -q price.py; chmod +x notes; rm -r link d big u; echo x > d; mkdir n; mv test_price.py n/t.py"


def state(shop):
    paths = (path for path in shop.root.rglob("*") if path.is_symlink() or path.is_file())
    return {
        str(path): os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        for path in paths
        if path.relative_to(shop.root).parts[0] not in (".git", "verified", "rejected")
    }


def ended(shop, line):
    agent = Subagent(shop)
    agent.sh(line)
    agent.stop()


def restore(shop, *arguments):
    result = shop.cli("restore", *arguments, "--json")
    assert result.exit_code in (0, 1), result.output
    return json.loads(result.output)


def test_every_kind_of_change_is_restored_and_the_undo_outlives_gc(shop):
    shell(shop.root, SETUP)
    before = state(shop)
    ended(shop, WRECK)
    after, index = state(shop), (shop.root / ".git/index").read_bytes()
    assert restore(shop, "a1", "--dry-run")["removed"] == ["d", "n/t.py"]
    assert state(shop) == after
    undo = restore(shop, "a1")["undo"]
    assert (state(shop), (shop.root / ".git/index").read_bytes()) == (before, index)
    shop.cli("gc", "--days", "0")
    assert restore(shop, undo.split()[-1])["refused"] == {}
    assert state(shop) == after


def test_later_work_is_replaced_only_by_force_and_not_lost(shop):
    ended(shop, "echo agent > price.py")
    shop.put({"price.py": "later\n"})
    assert shop.cli("restore", "a1").exit_code == 1
    assert shop.cli("restore", "a1", "absent.py").exit_code == 2
    assert (shop.root / "price.py").read_text() == "later\n"
    undo = restore(shop, "a1", "price.py", "--force")["undo"]
    assert "double" in (shop.root / "price.py").read_text()
    restore(shop, undo.split()[-1])
    assert (shop.root / "price.py").read_text() == "later\n"


def test_nothing_is_written_through_a_link(shop):
    shop.put({"d/f": "mine"})
    ended(shop, "rm -r d")
    shell(shop.root, "mkdir ../outside; ln -s ../outside d")
    assert list(restore(shop, "a1", "--force")["refused"]) == ["d/f"]
    assert os.listdir(shop.folder / "outside") == []


def test_a_dropped_commit_gets_a_git_command(shop):
    commit = shell(shop.root, "echo c > c; git add c; git commit -qm earlier; git rev-parse HEAD")
    ended(shop, "git reset -q --hard HEAD~1")
    [dropped] = restore(shop, "a1")["dropped"]
    assert "recovered" in shell(shop.root, f"{dropped['command']}; git branch --contains {commit}")


def test_each_work_tree_is_restored(shop):
    shell(shop.root, "git worktree add -q ../side; echo mine >> price.py")
    ended(shop, "git checkout -q price.py; cd ../side; echo x > new; echo y > price.py")
    restore(shop, "a1")
    assert "mine" in (shop.root / "price.py").read_text()
    assert shell(shop.folder / "side", "git status --short") == ""


def test_a_branch_that_was_left_is_no_part_of_a_restore(shop):
    before = state(shop)
    on_branch = "touch a b && git add a b && git commit -qm two"
    ended(shop, f"git switch -qc side && {on_branch} && git switch -q - && echo '# x' >> price.py")
    restore(shop, "a1")
    assert state(shop) == before


def test_a_running_agent_is_refused_and_may_not_restore(shop):
    agent = Subagent(shop)
    assert "still running" in shop.cli("restore", "a1").output
    assert agent.use(command="verifier restore a1")["hookSpecificOutput"]["permissionDecision"] == "deny"
