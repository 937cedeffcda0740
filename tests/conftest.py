import os
import sys

import pytest

from tests.support.shop import Shop


@pytest.fixture(autouse=True)
def _nobody_s_machine(tmp_path_factory, monkeypatch):
    """No test sees the developer's host settings, sealing key, collector or pool."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE", "CODEX_", "COPILOT_", "OTEL_", "VERIFIER_")):
            monkeypatch.delenv(name)
    # Under `make test`, a sample project's `make` would take itself for a sub-make and inherit the flags.
    for name in ("MAKELEVEL", "MAKEFLAGS", "MFLAGS"):
        monkeypatch.delenv(name, raising=False)
    # Checks run `python` and `pytest`, which must be these whether or not the environment is activated.
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("VERIFIER_HOME", str(folder / "verifier"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(folder / "codex"))
    monkeypatch.setenv("COPILOT_HOME", str(folder / "copilot"))


@pytest.fixture
def shop(tmp_path):
    with Shop(tmp_path) as made:
        yield made
