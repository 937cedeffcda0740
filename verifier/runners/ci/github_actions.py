"""Gives the command that a well-known action runs."""

import shlex

_RUFF = ("ruff {args} {src}", {"args": "check", "src": "."})
_COMMANDS = {
    "astral-sh/ruff-action": _RUFF,
    "chartboost/ruff-action": _RUFF,
    "psf/black": ("black {options} {src}", {"options": "--check --diff", "src": "."}),
    "isort/isort-action": (
        "isort {configuration} {sortpaths}",
        {"configuration": "--check-only --diff", "sortpaths": "."},
    ),
    "golangci/golangci-lint-action": ("golangci-lint run {args}", {"args": ""}),
    "jakebailey/pyright-action": ("pyright {extraargs}", {"extraargs": ""}),
    "crate-ci/typos": ("typos {files}", {"files": "."}),
    "codespell-project/actions-codespell": ("codespell {path}", {"path": ""}),
    "actions-rs/cargo": ("cargo {command} {args}", {"command": "", "args": ""}),
    "pre-commit/action": ("pre-commit run {extraargs}", {"extraargs": "--all-files"}),
}
# Each of these options is set by the input of the same name.
_OPTIONS = {
    "jakebailey/pyright-action": "--project --level --pythonversion --pythonplatform --verifytypes --ignoreexternal"
    " --warnings",
    "crate-ci/typos": "--config --isolated",
    "codespell-project/actions-codespell": "--skip --builtin --config --ignore-words --ignore-words-list"
    " --uri-ignore-words-list --exclude-file --check-filenames --check-hidden",
}
# They are listed because other actions with such an input run it on another machine, or in a container.
_WRAPPERS = (
    "nick-fields/retry",
    "nick-invision/retry",
    "wandalen/wretry.action",
    "coactions/setup-xvfb",
    "gabrielbb/xvfb-action",
)


def action_command(uses: str, inputs: dict[str, str]) -> str:
    """Return the shell text that a step's `uses` and `with` amount to, or nothing for any other action."""
    action = uses.partition("@")[0].lower()
    given = {_plain(name): value for name, value in inputs.items() if value}
    if action in _WRAPPERS:
        return given.get("run") or given.get("command", "")
    if action not in _COMMANDS or given.get("installonly") == "true":
        return ""
    template, defaults = _COMMANDS[action]
    words = template.format_map(defaults | given).split()
    given["ignorewords"] = given.get("ignorewordsfile", "")
    for option in _OPTIONS.get(action, "").split():
        value = given.get(_plain(option), "")
        if value == "true":
            words.append(option)
        elif value not in ("", "false"):
            words += [option, shlex.quote(value)]
    return " ".join(words)


def _plain(name: str) -> str:
    return name.replace("-", "").replace("_", "").lower()
