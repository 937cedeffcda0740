"""Reads the ways in which a user of Codex denies an agent the shell, or some commands."""

import ast
import itertools
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from verifier.errors import ConfigError
from verifier.hosts.codex.agents import user_config_folder
from verifier.hosts.codex.roles import read_roles
from verifier.hosts.codex.sandbox import sandbox_of
from verifier.hosts.processes import arguments_of, last_value, option_values
from verifier.hosts.rows import table
from verifier.model.aliases import Json
from verifier.model.permissions import EVERY_COMMAND, Permissions, prefix_patterns
from verifier.model.project import Project
from verifier.model.run import RunRecord
from verifier.store.files import read_bytes
from verifier.store.user_files import as_text

SYSTEM_FOLDER = Path("/etc/codex")


def permissions(project: Project, run: RunRecord, environment: Mapping[str, str]) -> Permissions:
    folders = [Path(project.root, ".codex"), Path(user_config_folder(environment)), SYSTEM_FOLDER]
    arguments = arguments_of(run.host_pid)
    role = read_roles(Path(project.root), environment)[0].get(run.agent_type, {})
    # A layer overrides those after it.
    layers = {f"the role {run.agent_type}": role, **_options(arguments), **config_files(folders, arguments)}
    denied = dict(_forbidden_commands(folders))
    where, has_shell = _feature(layers, "shell_tool")
    if has_shell is False:
        denied[EVERY_COMMAND] = f"`features.shell_tool = false` in {where}"
    proxy = _feature(layers, "network_proxy")[1]
    sandbox = sandbox_of(
        run,
        environment,
        is_turned_off=_is_sandbox_off(layers, arguments),
        has_proxy=proxy is True or table(proxy).get("enabled") is True,
    )
    sandbox_json = sandbox.to_json() if sandbox else None
    return Permissions(denied=denied, sandbox=sandbox_json)


def _options(arguments: list[str]) -> dict[str, Json]:
    layers: dict[str, Json] = {}
    for option, value in (("--disable", False), ("--enable", True)):
        for feature in option_values(arguments, option, most=1) or ():
            layers[f"{option} {feature}"] = {"features": {feature: value}}
    for setting in reversed(option_values(arguments, "-c", "--config", most=1) or ()):
        key, _, text = setting.partition("=")
        try:
            layers[f"--config {key}"] = tomllib.loads(setting)
        except tomllib.TOMLDecodeError:  # Codex then takes the value as a string.
            layers[f"--config {key}"] = {key: text}
    return layers


def config_files(folders: list[Path], arguments: list[str]) -> dict[str, Json]:
    project, user, system = folders
    paths = [system / "requirements.toml", system / "managed_config.toml", project / "config.toml"]
    if profile := last_value(arguments, "-p", "--profile"):
        paths.append(user / f"{profile}.config.toml")
    layers = {}
    for path in (*paths, user / "config.toml", system / "config.toml"):
        try:
            layers[str(path)] = tomllib.loads(as_text(read_bytes(str(path)) or b"", str(path)))
        except tomllib.TOMLDecodeError as error:
            raise ConfigError(f"{path}: {error}") from None
    return layers


def _feature(layers: dict[str, Json], name: str) -> tuple[str, object]:
    """Return the layer that decides a feature, and its value."""
    for where, content in layers.items():
        if name in table(content.get("features")):
            return where, content["features"][name]
    return "", None


def _is_sandbox_off(layers: dict[str, Json], arguments: list[str]) -> bool:
    if "--dangerously-bypass-approvals-and-sandbox" in arguments or "--yolo" in arguments:
        return True
    configured = next((content["sandbox_mode"] for content in layers.values() if "sandbox_mode" in content), None)
    return (last_value(arguments, "-s", "--sandbox") or configured) == "danger-full-access"


def _forbidden_commands(folders: list[Path]) -> Iterator[tuple[str, str]]:
    """Yield (pattern, setting) for each `prefix_rule` that forbids. Starlark's calls are written as Python's are."""
    files = []
    for folder in folders:
        files += sorted(folder.glob("rules/*.rules"))
    for file in files:
        try:
            syntax = ast.parse(file.read_bytes())
        except (OSError, SyntaxError, ValueError) as error:
            raise ConfigError(f"{file}: {error}") from None
        for node in ast.walk(syntax):
            for prefix in _forbidden_prefixes(node):
                for pattern in prefix_patterns(prefix):
                    yield pattern, f"the rule for `{prefix}` in {file}"


def _forbidden_prefixes(node: ast.AST) -> list[str]:
    if not isinstance(node, ast.Call):
        return []
    fields = {keyword.arg: keyword.value for keyword in node.keywords}
    try:
        decision, words = ast.literal_eval(fields["decision"]), ast.literal_eval(fields["pattern"])
    except (KeyError, ValueError):
        return []
    if decision != "forbidden":
        return []
    choices = []
    for word in words:
        if isinstance(word, list):
            choices.append(word)
        else:
            choices.append([word])
    return [" ".join(map(str, prefix)) for prefix in itertools.product(*choices)]
