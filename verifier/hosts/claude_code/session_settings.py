"""Reads the settings that a running session has loaded, from files and from its command line."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from verifier.errors import ConfigError
from verifier.hosts import json_files
from verifier.hosts.claude_code import managed_settings, settings_files
from verifier.hosts.claude_code.agents import user_config_folder
from verifier.hosts.processes import arguments_of, last_value, option_values
from verifier.hosts.rows import table
from verifier.hosts.tool_rules import split_rules
from verifier.model.aliases import Json
from verifier.model.record import Record
from verifier.store.files import read_bytes
from verifier.store.user_files import as_object

SDK_ARGUMENTS = "CLAUDE_VERIFIER_ARGUMENTS"
"""This holds an SDK program's options as a command line, in JSON. Its callbacks do not know the host's process."""


class SettingsSource(Record):
    name: str
    scope: str
    """The scope is `managed`, `option`, `local`, `project` or `user`."""
    base: str
    """The source's relative paths start from this folder."""
    content: Json

    def get(self, key: str) -> object:
        """Return the value of a dotted key, or None."""
        value: object = self.content
        for part in key.split("."):
            value = table(value).get(part)
        return value

    def items(self, key: str) -> list[object]:
        value = self.get(key)
        return value if isinstance(value, list) else []

    def texts(self, key: str) -> list[str]:
        return [item for item in self.items(key) if isinstance(item, str)]


class SessionSettings:
    """This reads a session's settings, and raises ConfigError if a file that may hold a restriction is unreadable."""

    def __init__(self, project_root: str, host_pid: int | None, environment: Mapping[str, str]) -> None:
        self.environment = environment
        if SDK_ARGUMENTS in environment:
            self.arguments: list[str] = json.loads(environment[SDK_ARGUMENTS])
        else:
            self.arguments = arguments_of(host_pid)
        start = last_value(self.arguments, "--sdk-cwd") or environment.get("CLAUDE_PROJECT_DIR")
        self.start = os.path.realpath(start or project_root)
        self.sources = [*self._managed(), *self._options(), *self._files(project_root)]
        """A source overrides those after it, and their lists add up."""

    def deciding(self, key: str) -> SettingsSource | None:
        return next((source for source in self.sources if source.get(key) is not None), None)

    def get(self, key: str) -> object:
        source = self.deciding(key)
        return source.get(key) if source else None

    def granting(self, lock: str) -> list[SettingsSource]:
        """Return the sources that may allow something, which an administrator limits with the key `lock`."""
        managed = [source for source in self.sources if source.scope == "managed"]
        if any(source.get(lock) for source in managed):
            return managed
        return self.sources

    def _managed(self) -> list[SettingsSource]:
        return [
            SettingsSource(name=str(path), scope="managed", base=self.start, content=content)
            for path, content in managed_settings.read().items()
        ]

    def _options(self) -> list[SettingsSource]:
        rules = {
            "deny": split_rules(option_values(self.arguments, "--disallowedTools", "--disallowed-tools") or ()),
            "allow": split_rules(option_values(self.arguments, "--allowedTools", "--allowed-tools") or ()),
            "additionalDirectories": option_values(self.arguments, "--add-dir"),
            "defaultMode": last_value(self.arguments, "--permission-mode"),
        }
        content = {"permissions": rules, "agent": last_value(self.arguments, "--agent")}
        sources = [SettingsSource(name="--disallowedTools", scope="option", base=self.start, content=content)]
        for option in ("--sdk-sandbox", "--settings"):
            given = last_value(self.arguments, option) or ""
            if given.lstrip().startswith("{"):
                content = as_object(os.fsencode(given), option)
                sources.append(SettingsSource(name=option, scope="option", base=self.start, content=content))
            elif given:
                path = os.path.join(self.start, given)
                sources.append(_from_file(path, "option", os.path.dirname(path)))
        return sources

    def _files(self, project_root: str) -> list[SettingsSource]:
        user_folder = user_config_folder(self.environment)
        # A session in a subfolder or a worktree also reads the local file of the main checkout.
        folders = dict.fromkeys([project_root, self.start])
        files = [
            *((f"{folder}/{settings_files.LOCAL}", "local", folder) for folder in folders),
            (f"{self.start}/{settings_files.SHARED}", "project", self.start),
            (f"{user_folder}/settings.json", "user", user_folder),
        ]
        chosen = option_values(self.arguments, "--setting-sources", most=1)
        return [
            _from_file(path, scope, base)
            for path, scope, base in files
            if chosen is None or scope in split_rules(chosen)
        ]


def _from_file(path: str, scope: str, base: str) -> SettingsSource:
    try:
        content = json_files.read(Path(path))
    except ConfigError:
        data = read_bytes(path) or b""
        if b'"deny"' in data or b'"sandbox"' in data:
            raise
        content = {}
    return SettingsSource(name=path, scope=scope, base=base, content=content)
