"""Reads the settings that an administrator imposes."""

import getpass
from pathlib import Path
from typing import Any

from verifier.errors import ConfigError
from verifier.hosts.claude_code import settings_files

FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
PREFERENCES = Path("/Library/Managed Preferences")
_PLIST = "com.anthropic.claudecode.plist"


def read() -> dict[Path, dict[str, Any]]:
    """Return each file's settings. A file overrides those after it."""
    found = {}
    if PREFERENCES.is_dir():
        plists = [PREFERENCES / getpass.getuser() / _PLIST, PREFERENCES / _PLIST]
        found = {path: _read_plist(path) for path in plists if path.exists()}
    for folder in FOLDERS:
        drop_ins = sorted(folder.glob("managed-settings.d/[!.]*.json"), reverse=True)
        found |= {path: settings_files.read(path) for path in (*drop_ins, folder / "managed-settings.json")}
    return found


def _read_plist(path: Path) -> dict[str, Any]:
    import plistlib
    from xml.parsers.expat import ExpatError

    try:
        content = plistlib.loads(path.read_bytes())
    except (OSError, ValueError, ExpatError) as error:
        raise ConfigError(f"{path} cannot be read as a property list: {error}") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{path} must hold a dictionary")
    return content
