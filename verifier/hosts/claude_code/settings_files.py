"""Reads and edits Claude Code's settings files."""

from contextlib import AbstractContextManager
from pathlib import Path

from verifier.hosts import json_files
from verifier.hosts.claude_code import kept_settings
from verifier.model.aliases import Json

LOCAL = kept_settings.LOCAL
SHARED = ".claude/settings.json"
MCP = ".mcp.json"


def read(path: Path) -> Json:
    content = json_files.read_with_hook_groups(path)
    json_files.require(path, content, "mcpServers", dict)
    json_files.require(path, content, "enabledMcpjsonServers", list)
    return content


def editing(path: Path) -> AbstractContextManager[Json]:
    return json_files.editing(path, read)
