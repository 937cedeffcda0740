"""Describes Claude Code's sandbox as settings for `srt`, the sandbox runtime that it is built on."""

import json
import os
import shutil
from collections.abc import Iterable

from verifier.hosts.claude_code.agents import user_config_folder
from verifier.hosts.claude_code.session_settings import SessionSettings, SettingsSource
from verifier.hosts.rows import string, table
from verifier.hosts.tool_rules import parse_rule
from verifier.model.aliases import Json
from verifier.model.permissions import Sandbox, SandboxedRun
from verifier.model.run import RunRecord

_NO_TOOL = "That takes `srt`, which is not on PATH. Run `npm install -g @anthropic-ai/sandbox-runtime`"
# The host hides these unless `sandbox.credentials.preset` is "none". `srt` has no such list.
_CREDENTIALS = (
    *(".ssh", ".aws", ".azure", ".config/gcloud", ".gnupg", ".okta", ".vault-token"),
    *(".terraformrc", ".terraform.d/credentials.tfrc.json"),
)
_OWN_SECRETS = (".credentials.json", ".device-keys.json", "daemon", "file-history", "ide")
_READ_ONLY = (
    *(".claude", ".mcp.json", ".git/hooks", ".git/config", ".gitconfig", ".gitmodules", ".vscode", ".idea"),
    *(".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".ripgreprc"),
)
_NETWORK_SWITCHES = ("allowLocalBinding", "allowAllUnixSockets", "httpProxyPort", "socksProxyPort")
_SWITCHES = ("enableWeakerNestedSandbox", "enableWeakerNetworkIsolation")


def unreadable_paths(settings: SessionSettings, run: RunRecord) -> list[str]:
    return _Filesystem(settings, _folder_of(settings, run)).hidden_by_user()


def _folder_of(settings: SessionSettings, run: RunRecord) -> str:
    # An agent with a worktree of its own works there, and not in the session's folder.
    return run.workspace if run.isolated else settings.start


def sandbox_of(settings: SessionSettings, run: RunRecord) -> Sandbox | None:
    if settings.get("sandbox.enabled") is not True:
        return None
    tool = shutil.which("srt", path=settings.environment.get("PATH"))
    if tool is None:
        return Sandbox(host="claude_code", problem=_NO_TOOL)
    folder = _folder_of(settings, run)
    variables = _credentials(settings, "envVars", "name")
    filesystem = _Filesystem(settings, folder)
    rules: Json = {
        "filesystem": filesystem.rules(),
        "network": _network(settings),
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for _, name in variables]},
        **_switches(settings, "sandbox", _SWITCHES),
    }
    writable, hides_files = rules["filesystem"]["allowWrite"], bool(filesystem.hidden_by_user())
    return Sandbox(host="claude_code", tool=tool, rules=rules, writable=writable, hides_files=hides_files)


def sandbox_command(sandbox: Sandbox, run: SandboxedRun) -> list[str]:
    filesystem = dict(sandbox.rules["filesystem"])
    for key in ("denyRead", "allowRead", "denyWrite"):
        twins = []
        for path in filesystem[key]:
            twins += run.counterparts(path)
        filesystem[key] = [*filesystem[key], *twins]
    # For a path that is missing, srt would put a placeholder among the user's files.
    filesystem["denyWrite"] = [path for path in filesystem["denyWrite"] if "*" in path or os.path.exists(path)]
    filesystem["denyRead"] += run.hidden
    filesystem["allowWrite"] = [*filesystem["allowWrite"], *run.writable]
    path = f"{run.scratch}/srt-settings.json"
    with open(path, "w", encoding="utf-8") as file:
        json.dump(sandbox.rules | {"filesystem": filesystem}, file)
    # srt makes its sockets in TMPDIR, and a socket's path must be short.
    return ["env", "TMPDIR=/tmp", sandbox.tool, "--settings", path, "--"]


class _Filesystem:
    def __init__(self, settings: SessionSettings, folder: str) -> None:
        self._settings, self._folder = settings, folder
        self._home = settings.environment.get("HOME") or os.path.expanduser("~")
        self._user_folder = user_config_folder(settings.environment)

    def rules(self) -> Json:
        paths = {
            "allowWrite": self._writable(),
            "denyWrite": self._read_only(),
            "denyRead": self._hidden(),
            "allowRead": self._readable(),
        }
        return paths | _switches(self._settings, "sandbox.filesystem", ["disabled"])

    def _writable(self) -> list[str]:
        paths = [self._folder, *self._listed(self._settings.sources, "allowWrite")]
        for source in self._settings.sources:
            paths += [self._path(path, self._folder) for path in source.texts("permissions.additionalDirectories")]
        return paths + self._in_rules(self._settings.granting("allowManagedPermissionRulesOnly"), "allow", "Edit")

    def _read_only(self) -> list[str]:
        sources = self._settings.sources
        built_in = [self._user_folder, *(f"{self._folder}/{name}" for name in _READ_ONLY)]
        return [*built_in, *self._listed(sources, "denyWrite"), *self._in_rules(sources, "deny", "Edit")]

    def hidden_by_user(self) -> list[str]:
        sources = self._settings.sources
        paths = [*self._listed(sources, "denyRead"), *self._in_rules(sources, "deny", "Read")]
        credentials = _credentials(self._settings, "files", "path")
        return paths + [self._path(path, source.base) for source, path in credentials]

    def _hidden(self) -> list[str]:
        paths = [*self.hidden_by_user(), *(f"{self._user_folder}/{name}" for name in _OWN_SECRETS)]
        preset = self._settings.deciding("sandbox.credentials.preset")
        if not preset or _is_in_project(preset) or preset.get("sandbox.credentials.preset") != "none":
            paths += [f"{self._home}/{name}" for name in _CREDENTIALS]
        return paths

    def _readable(self) -> list[str]:
        return self._listed(self._settings.granting("sandbox.filesystem.allowManagedReadPathsOnly"), "allowRead")

    def _listed(self, sources: list[SettingsSource], key: str) -> list[str]:
        paths = []
        for source in sources:
            paths += [self._path(path, source.base) for path in source.texts(f"sandbox.filesystem.{key}")]
        return paths

    def _in_rules(self, sources: list[SettingsSource], decision: str, tool: str) -> list[str]:
        """Return the paths in a tool's permission rules.

        One slash starts from the settings' folder, two from the root.
        """
        paths = []
        for source, path in _arguments(sources, decision, tool):
            if path.startswith("/") and not path.startswith("//"):
                paths.append(self._path(f".{path}", source.base))
            else:
                paths.append(self._path(path, self._folder))
        return paths

    def _path(self, path: str, base: str) -> str:
        if path == "~" or path.startswith("~/"):
            path = self._home + path[1:]
        return os.path.normpath(os.path.join(base, path.removesuffix("/**"))).replace("//", "/")


def _network(settings: SessionSettings) -> Json:
    granting = settings.granting("sandbox.network.allowManagedDomainsOnly")
    lists = {
        # srt refuses a wildcard for every host or for a whole top-level domain.
        "allowedDomains": [name for name in _domains(granting, "allow", "allowedDomains") if _is_narrow(name)],
        "deniedDomains": _domains(settings.sources, "deny", "deniedDomains"),
    }
    for key in ("allowUnixSockets", "allowMachLookup"):
        lists[key] = _network_list(settings.sources, key)
    return lists | _switches(settings, "sandbox.network", _NETWORK_SWITCHES)


def _network_list(sources: list[SettingsSource], key: str) -> list[str]:
    items = []
    for source in sources:
        items += source.texts(f"sandbox.network.{key}")
    return items


def _domains(sources: list[SettingsSource], decision: str, key: str) -> list[str]:
    domains = _network_list(sources, key)
    for _, argument in _arguments(sources, decision, "WebFetch"):
        if argument.startswith("domain:"):
            domains.append(argument.removeprefix("domain:"))
    return domains


def _is_narrow(domain: str) -> bool:
    return "*" not in domain or "." in domain.removeprefix("*.")


def _arguments(sources: list[SettingsSource], decision: str, tool: str) -> list[tuple[SettingsSource, str]]:
    """Return the argument of each permission rule for a tool, with its source."""
    found = []
    for source in sources:
        for name, argument in map(parse_rule, source.texts(f"permissions.{decision}")):
            if name == tool and argument:
                found.append((source, argument))
    return found


def _credentials(settings: SessionSettings, kind: str, key: str) -> list[tuple[SettingsSource, str]]:
    """Return the protected files or variables. One that the host only masks is withheld too."""
    found = []
    for source in settings.sources:
        for entry in source.items(f"sandbox.credentials.{kind}"):
            if name := string(table(entry).get(key)):
                found.append((source, name))
    return found


def _switches(settings: SessionSettings, section: str, keys: Iterable[str]) -> Json:
    values = {key: settings.get(f"{section}.{key}") for key in keys}
    return {key: value for key, value in values.items() if value is not None}


def _is_in_project(source: SettingsSource) -> bool:
    return source.scope in ("project", "local")
