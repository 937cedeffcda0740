"""Finds shell commands that keep git hooks from running."""

import re

from verifier.analysis.shell.model import Command, Unreadable, shown
from verifier.analysis.shell.parsing import parse

_HINT = re.compile(r"(?i)\bgit\b|hook|husky|pre-commit")
_SWITCH = re.compile(r"(HUSKY|LEFTHOOK)=(0|false)$|(HUSKY_SKIP_HOOKS|SKIP|LEFTHOOK_EXCLUDE|SKIP_SIMPLE_GIT_HOOKS)=.")
_HOOKED = {"commit", "push", "merge", "rebase", "am", "pull", "cherry-pick"}
_TAKES_A_VALUE = re.compile(r"-[a-z]*[mFCct]|--(message|file|author|date|git-dir|work-tree)")
_NOWHERE = re.compile(r"(?i)|/dev/null|nul|/tmp\b.*|.*(none|empty|no-?hooks|nonexistent|disabled).*")


def bypasses(line: str) -> list[str]:
    """Return the commands in a shell line that skip, remove or redirect the hooks."""
    if not _HINT.search(line):
        return []
    try:
        commands = parse(line)
    except Unreadable:
        return re.findall(r"git [^\n]*--no-verify", line)
    found = []
    switches: list[str] = []
    for command in commands:
        own = [word for word in command.assignments if _SWITCH.match(word)]
        if command.program in ("export", "env", ""):
            switches += [*own, *filter(_SWITCH.match, command.arguments)]
        if _removes_hooks(command) or (command.program == "git" and _skips_hooks(command, bool(own or switches))):
            found.append(shown(" ".join(dict.fromkeys([*switches, *own, *command.words]))))
    return found


def _removes_hooks(command: Command) -> bool:
    if command.program in ("pre-commit", "husky", "lefthook"):
        return command.arguments[:1] == ["uninstall"]
    disables = command.program == "chmod" and any(
        re.fullmatch(r"[ugoa]*-x|[0246]{3}", word) for word in command.arguments
    )
    targets = command.arguments[:-1] if command.program == "mv" else command.arguments
    names_a_hook = any(re.search(r"\.git/hooks(/[\w*-]*)?$", word) for word in targets)
    return names_a_hook and (disables or command.program in ("rm", "mv", "unlink"))


def _skips_hooks(command: Command, is_switched_off: bool) -> bool:
    given = command.arguments
    words = [word for last, word in zip(["", *given], given, strict=False) if not _TAKES_A_VALUE.fullmatch(last)]
    action = next((word for word in words if not word.startswith("-")), "")
    lowered = [word.lower() for word in given]
    if action == "config" and "core.hookspath" in lowered:
        value = given[lowered.index("core.hookspath") + 1 :]
        return "--unset" in given or "unset" in given or bool(value and _NOWHERE.fullmatch(value[0]))
    if action not in _HOOKED:
        return False
    short = action == "commit" and any(re.match(r"-[aqsvei]*n", word) for word in words)
    redirected = any(word.startswith("core.hookspath=") for word in lowered)
    return is_switched_off or short or redirected or "--no-verify" in words
