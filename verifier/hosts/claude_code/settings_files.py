"""The host's JSON files, of which only a part is ours."""

import json
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from verifier.errors import ConfigError
from verifier.store.files import read_bytes, write_bytes
from verifier.store.user_files import as_object

LOCAL = ".claude/settings.local.json"
SHARED = ".claude/settings.json"
MCP = ".mcp.json"


def read(path: Path) -> dict[str, Any]:
    data = read_bytes(str(path)) or b""
    content = as_object(data, str(path)) if data.strip() else {}
    _require(path, content, "mcpServers", dict)
    _require(path, content, "enabledMcpjsonServers", list)
    for event in (hooks := _require(path, content, "hooks", dict)):
        for group in _require(path, hooks, event, list):
            if not isinstance(group, dict):
                raise ConfigError(f"{path}: each item of hooks.{event} must be an object")
            _require(path, group, "hooks", list)
    return content


def _require(path: Path, owner: dict[str, Any], key: str, kind: type) -> Any:
    value = owner.get(key, kind())
    if not isinstance(value, kind):
        raise ConfigError(f"{path}: {key} must be {'an object' if kind is dict else 'a list'}")
    return value


@contextmanager
def editing(path: Path) -> Iterator[dict[str, Any]]:
    """Writes the file only if its content changed, and removes it if nothing is left."""
    content = read(path)
    before = deepcopy(content)
    yield content
    if content == before:
        return
    if not content and not path.is_symlink():
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o666
    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    write_bytes(str(path.resolve()), text.encode(errors="backslashreplace"), durable=True, mode=mode)
