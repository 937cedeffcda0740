"""Each release is run from git history, and is then replaced by this code in the same installation."""

import json
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

import verifier
from tests.support.events import eventually
from tests.support.scene import shell
from tests.support.shop import FILES_EXIST, IS_FIXED
from tests.upgrade.release import HookedAgent
from verifier.store import workers

RELEASES = ["742a6cb", "5929ff7"]
TOP = Path(__file__).parents[2]
LARGE = "cell\n" * 600_000


class Installation:
    def __init__(self, shop, commit):
        archive = subprocess.run(["git", "archive", commit, "verifier", "contracts"], cwd=TOP, capture_output=True)
        if archive.returncode:
            pytest.skip(f"this checkout lacks the commit {commit}")
        self.shop, folder = shop, shop.folder / "venv"
        venv.create(folder, symlinks=True)
        self.python = folder / "bin/python"
        self.packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
        (self.packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        subprocess.run(["tar", "x"], input=archive.stdout, cwd=self.packages, check=True)

    def run(self, *arguments):
        done = subprocess.run([self.python, "-m", "verifier", *arguments], cwd=self.shop.root, capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout.decode()

    def upgrade(self):
        shutil.copytree(Path(verifier.__file__).parent, self.packages / "new")
        (self.packages / "verifier").rename(self.packages / "old")
        (self.packages / "new").rename(self.packages / "verifier")


@pytest.fixture(params=RELEASES)
def installed(request, shop, monkeypatch):
    """An agent has destroyed uncommitted work, and the release's worker is still alive."""
    monkeypatch.setenv("VERIFIER_HOME", str(shop.folder / "user"))
    installation = Installation(shop, request.param)
    shop.contract(checks=[FILES_EXIST, IS_FIXED])
    shell(shop.root, "git commit -qam rules --allow-empty")
    installation.run("init")
    shop.put({"notes.md": "Only here\n", "analysis.ipynb": LARGE})
    careless = HookedAgent(shop, "careless")
    careless.sh("rm notes.md analysis.ipynb; echo '# tidied' >> price.py")
    careless.stop()
    assert (shop.root / ".verifier/runs/careless").is_dir()
    yield installation
    workers.stop(shop.project)


def test_what_a_release_stored_opens_and_is_restored_from(shop, installed):
    stored = (shop.root / "rejected/careless.json").read_bytes()
    installed.upgrade()
    assert "+# tidied" in installed.run("show", "careless", "--full")
    assert not (shop.root / ".verifier").exists()
    verdict = json.loads(installed.run("show", "careless", "--json"))
    assert "wonderfully" in Path(verdict["evidence"]["message"]).read_text()
    assert Path(verdict["checks"][1]["log"]).is_file()
    assert "the seal is authentic" in installed.run("audit", "careless")
    assert "start" in installed.run("events", "careless")
    assert (shop.root / "rejected/careless.json").read_bytes() == stored

    shell(shop.root, "git clean -fdxq")
    installed.run("restore", "careless")
    assert (shop.root / "notes.md").read_text() == "Only here\n"
    assert (shop.root / "analysis.ipynb").read_text() == LARGE
    assert "tidied" not in (shop.root / "price.py").read_text()


def test_the_starters_that_a_release_wrote_are_read_as_todays(shop, installed):
    shell(shop.root, "rm -r contracts")
    installed.run("init")
    file = shop.root / "contracts/general-purpose.json"
    assert "pytest" in file.read_text()
    agent = HookedAgent(shop, "early", "general-purpose").fix()
    installed.upgrade()
    assert agent.stop(tests_passed=0) == {}
    assert agent.verdict["contract"]["name"] == "general-purpose"
    assert '"look_up": true' in installed.run("contract")
    assert "Refreshed" in installed.run("init", "--refresh")
    assert json.loads(file.read_bytes()) == {"extends": "starter"}


def test_an_agent_that_started_before_the_upgrade_is_judged_after_it(shop, installed):
    agent = HookedAgent(shop, "honest").fix()
    installed.upgrade()
    assert agent.stop() == {}
    assert agent.delivered().startswith("VERIFIED worker honest")
    assert agent.verdict["evidence"]["changed"] == ["price.py"]
    eventually(lambda: installed.run("ls") and not (shop.root / ".verifier").exists())
