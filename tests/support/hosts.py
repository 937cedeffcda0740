"""The real Codex and Copilot binaries, in a project that `init` has registered with them."""

import json
import os
import tempfile

from tests.support.tools import from_npm
from verifier.testing import CodexHost, CopilotHost

AGENTS = ["default", "general-purpose"]
# Copilot unpacks itself into its cache, which takes longer than a test.
CACHE = os.path.join(tempfile.gettempdir(), f"verifier-tests-cache-{os.getuid()}")


def real_host(shop, name, **options):
    kind = {"codex": CodexHost, "copilot": CopilotHost}[name]
    env = {"VERIFIER_HOME": os.environ["VERIFIER_HOME"], "XDG_CACHE_HOME": CACHE}
    return kind(shop.root, shop.folder / "home", env, from_npm(f".bin/{name}"), **options)


def registered(shop, name, *options):
    host = real_host(shop, name)
    result = shop.cli("init", "--host", name, *options)
    assert result.exit_code == 0, result.output
    return host


def verdicts(shop):
    found = [json.loads(path.read_bytes()) for path in shop.root.glob("*ed/*.json")]
    return sorted(found, key=lambda verdict: verdict["started_at"])
