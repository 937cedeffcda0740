"""What a release stored must open in every later one. Add a fixture for a new format, and never edit an old one."""

import json
from pathlib import Path

import pytest

from tests.support.scene import put, shell

FORMATS = sorted((Path(__file__).parents[2] / "fixtures").glob("format-*.json"))


@pytest.fixture(params=FORMATS, ids=lambda path: path.stem)
def stored(request, shop, monkeypatch):
    """a1 was verified, and a2's job is still queued. They lay in /machine, and were sealed with a key of zeros."""
    files = json.loads(request.param.read_bytes())
    moved = {name: text.replace("/machine", str(shop.folder)) for name, text in files.items() if '"seal"' not in text}
    put(shop.folder, files | moved | {"user/key": "\0" * 32})
    shell(shop.root, "git rm -q test_price.py && git commit -qam stored")
    monkeypatch.setenv("VERIFIER_HOME", str(shop.folder / "user"))
    return shop


def test_a_verdict_and_its_evidence_open(stored):
    assert json.loads(stored.cli("wait", "a1", "--json").output)["report"]["files"] == ["price.py"]
    assert "VERIFIED worker a1" in stored.cli("show", "a1").output
    assert "Bash" in stored.cli("events", "a1").output


def test_a_queued_job_is_judged_under_its_pinned_contract(stored):
    stored.cli("worker", "--once")
    assert stored.outcome("a2") == "verified"
