"""Tells whether a shell line surely changes nothing."""

from __future__ import annotations

from verifier.analysis.shell.model import UNKNOWN, Command, Unreadable
from verifier.analysis.shell.options import GLOBAL_OPTIONS, Arguments
from verifier.analysis.shell.own_commands import is_try
from verifier.analysis.shell.parsing import parse
from verifier.analysis.shell.wrappers import SHELLS
from verifier.analysis.shell.writes import is_device

_READERS = """
    : [ basename cat cd cksum cmp column comm cut date df diff dirname du echo egrep exit expr false fgrep fold grep
    head hexdump hostname id jq ls md5sum nl nproc od paste popd printenv printf ps pushd pwd read readlink realpath
    rev seq set sha1sum sha256sum sha512sum sleep stat strings tac tail test tr true type uname unset wait wc whereis
    which whoami
"""
# Programs that only read, unless an argument starts with one of these.
_WRITING_OPTIONS = {
    "file": ("-C", "--compile"),
    "find": ("-delete", "-fprint", "-fls"),
    "rg": ("--pre", "--hostname-bin"),
    "tree": ("-o", "-R"),
}
_GIT_READERS = """
    blame cat-file check-ignore describe diff diff-tree for-each-ref grep log ls-files ls-tree merge-base rev-list
    rev-parse shortlog show show-ref status
"""
_GIT_LISTINGS = ("-a", "-r", "-v", "-vv", "-l", "--all", "--list", "--show-current")
_PLAIN_WRAPPERS = ("builtin", "command", "env", "eval", "nice", "time", "timeout", "xargs", *SHELLS)
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin")


def is_read_only(line: str) -> bool:
    """Tell whether the line surely changes nothing. A program that is not known here may do anything."""
    try:
        return all(map(only_reads, parse(line)))
    except Unreadable:
        return False


def only_reads(command: Command) -> bool:
    program, words = command.program, command.arguments
    if not all(map(is_device, command.outputs)) or not all(map(_is_harmless, command.assignments)):
        return False
    if command.words and command.words[0].rpartition("/")[0] not in _SYSTEM_FOLDERS:
        return False
    if command.wraps:
        return program in _PLAIN_WRAPPERS and not (program == "time" and words[0].startswith("-"))
    if program in ("", "export", "command") or program in _READERS.split():
        return True
    if any(word.startswith((UNKNOWN, f"-{UNKNOWN}")) for word in words):  # It may be any option.
        return False
    if program in _WRITING_OPTIONS:
        unbundled = [name for name, _ in Arguments(words).options]
        return not any(word.startswith(_WRITING_OPTIONS[program]) for word in words + unbundled)
    if program == "sort":
        return not any(name.startswith(("-o", "--o", "--co")) for name, _ in Arguments(words, "-k -t").options)
    if program == "uniq":
        return len(Arguments(words, "-f -s -w").operands) < 2 and not any("*" in word for word in words)
    if program == "awk":
        arguments = Arguments(words, "-F -v")
        risky = any(mark in word for word in arguments.operands for mark in (">", "|", "system", "@", UNKNOWN))
        return not risky and all(name in ("-F", "-v") for name, _ in arguments.options)
    if program == "verifier":
        return is_try(command)
    if program == "sed":
        return _sed_reads(words)
    return program == "git" and _git_reads(words)


def _is_harmless(assignment: str) -> bool:
    return not assignment.startswith(("PATH=", "LD_", "GIT_", "BASH_ENV=", "ENV=", "PAGER=", "RIPGREP_"))


def _sed_reads(words: list[str]) -> bool:
    arguments = Arguments(words, "-e")
    if any(name not in ("-n", "-E", "-r", "-e") for name, _ in arguments.options):
        return False
    for script in arguments.values("-e") or arguments.operands[:1]:
        # What lies between slashes is a pattern or a replacement. `w` and `e` elsewhere write and execute.
        parts = script.split("/")
        is_substitution = parts[0] == "s" and len(parts) == 4
        outside = parts[-1] if is_substitution else "".join(parts[::2])
        if "\\/" in script or UNKNOWN in script or outside.strip("0123456789,;$!+ =dgpqI"):
            return False
    return True


def _git_reads(words: list[str]) -> bool:
    arguments = Arguments(words, GLOBAL_OPTIONS["git"], in_order=True)
    if arguments.has("-c", "--config-env") or not arguments.operands:
        return False
    subcommand, *rest = arguments.operands
    if subcommand in ("branch", "remote", "tag"):
        return all(word in _GIT_LISTINGS for word in rest)
    if subcommand in ("stash", "worktree"):
        return rest == ["list"]
    return subcommand in _GIT_READERS.split() and not any(word.startswith(("--ou", "--op", "-O")) for word in rest)
