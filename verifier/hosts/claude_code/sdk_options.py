"""Writes the options by which an SDK program restricts its agents as the command line that a hook would read."""

import json
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions


def as_arguments(options: ClaudeAgentOptions, folder: Path) -> str:
    """Return a JSON list. `--sdk-cwd` and `--sdk-sandbox` stand for what has no option of its own."""
    agents = {}
    for name, agent in (options.agents or {}).items():
        fields = {"description": "", "tools": agent.tools, "disallowedTools": agent.disallowedTools}
        agents[name] = {key: value for key, value in fields.items() if value is not None}
    sandbox = None
    if options.sandbox:
        sandbox = json.dumps({"sandbox": options.sandbox})
    values = {
        "sdk-cwd": Path(options.cwd or folder).resolve(),
        "sdk-sandbox": sandbox,
        "settings": options.settings,
        "permission-mode": options.permission_mode,
        "allowedTools": ",".join(options.allowed_tools),
        "disallowedTools": ",".join(options.disallowed_tools),
        "agents": json.dumps(agents),
    }
    has_approving_hook = not {"PreToolUse", "PermissionRequest"}.isdisjoint(options.hooks or ())
    if options.can_use_tool or options.permission_prompt_tool_name or has_approving_hook:
        values["permission-prompt-tool"] = "stdio"
    if isinstance(options.tools, list):
        values["tools"] = ",".join(options.tools)
    if options.setting_sources is not None:
        values["setting-sources"] = ",".join(options.setting_sources)
    arguments = [f"--{name}={value}" for name, value in values.items() if value is not None]
    arguments += [f"--add-dir={path}" for path in options.add_dirs]
    for name, value in options.extra_args.items():
        if value is None:
            arguments.append(f"--{name}")
        else:
            arguments.append(f"--{name}={value}")
    return json.dumps(arguments)
