import subprocess
import sys

import pytest

from verifier.contract.settings import parse_settings
from verifier.errors import ConfigError
from verifier.execution.remote import settings
from verifier.execution.remote.settings import open_pool

KEY = "k" * 32
GOOD = {"VERIFIER_BROKER": "redis://me:hunter2@127.0.0.1:1/2", "VERIFIER_REMOTE_KEY": KEY}


@pytest.fixture(autouse=True)
def _with_the_extra(monkeypatch):
    monkeypatch.setattr(settings, "find_spec", bool)


def test_variables_override_the_file():
    table = parse_settings(b'[remote]\nbroker = "redis://127.0.0.1:2"\nwait_seconds = 5', "verifier.toml").remote
    pool = open_pool(table, GOOD | {"VERIFIER_REMOTE_FALLBACK": "1"})
    assert (pool.address, pool.settings.wait_seconds, pool.settings.fallback) == ("redis://127.0.0.1:1/2", 5, True)
    assert "hunter2" not in repr(pool)
    assert KEY not in repr(pool)


def test_the_key_cannot_be_in_the_file():
    with pytest.raises(ConfigError, match=r"verifier\.toml: remote.*key") as raised:
        parse_settings(f'[remote]\nkey = "{KEY}"'.encode(), "verifier.toml")
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    "rest", ["amqp://u:hunter2@h", "redis://:hunter2/x@h", "redis://h?password=hunter2", "hunter2"]
)
def test_a_bad_url_is_refused_without_being_shown(rest):
    with pytest.raises(ConfigError, match="VERIFIER_BROKER: must be like redis://") as from_variable:
        open_pool({}, GOOD | {"VERIFIER_BROKER": rest})
    with pytest.raises(ConfigError, match=r"remote\.broker.*must be like redis://") as from_file:
        parse_settings(f'[remote]\nbroker = "{rest}"'.encode(), "verifier.toml")
    assert "hunter2" not in f"{from_variable.value} {from_file.value}"


def test_certificates_are_checked():
    assert "ssl_cert_reqs=required" in open_pool({}, GOOD | {"VERIFIER_BROKER": "rediss://127.0.0.1:1"}).url


def test_a_key_file_may_be_saved_by_any_editor(tmp_path):
    variables = GOOD | {"VERIFIER_REMOTE_KEY": "", "VERIFIER_HOME": str(tmp_path)}
    with pytest.raises(ConfigError, match=f"cannot read the pool's key from {tmp_path}/remote.key"):
        open_pool({}, variables)
    (tmp_path / "remote.key").write_bytes(f"\ufeff{KEY}\r\n".encode())
    assert open_pool({}, variables).key == KEY.encode()
    (tmp_path / "short").write_text("secret")
    with pytest.raises(ConfigError, match="short has under 32 characters"):
        open_pool({}, variables | {"VERIFIER_REMOTE_KEY_FILE": str(tmp_path / "short")})


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(settings, "find_spec", lambda _: None)
    with pytest.raises(ConfigError, match="`remote` extra"):
        open_pool({}, GOOD)


def test_the_embedded_worker_and_the_commands_load_no_celery():
    modules = "verifier.worker.process, verifier.cli.worker, verifier.diagnosis.examination"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "verifier.suite.pool" in loaded
    assert not {"celery", "kombu", "redis"} & set(loaded)
