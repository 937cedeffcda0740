"""Finds the paths that a command plainly writes: its redirections, and the operands of the usual file tools."""

from __future__ import annotations

import os

from verifier.analysis.shell.model import UNKNOWN, Command, Unreadable, joined
from verifier.analysis.shell.options import GLOBAL_OPTIONS, Arguments
from verifier.analysis.shell.wrappers import found_paths

MAX_MATCHES = 10_000

# Programs that write each operand, with the options that take a value.
_IN_PLACE = {"tee": "", "touch": "-d -r -t", "truncate": "-s -r", "unlink": "", "shred": "-n -s", "sponge": ""}
_COPIERS = ("cp", "mv", "ln", "install", "rsync")
_OUTPUT_OPTIONS = {"curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output"}
_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")


class Write:
    def __init__(self, path: str, *, whole_tree: bool = False, follows_link: bool = True) -> None:
        self.path = path
        self.whole_tree = whole_tree
        """This is True if everything under the path is affected too."""
        self.follows_link = follows_link
        """This is False if a symbolic link at the path is itself removed or replaced."""


def is_device(path: str) -> bool:
    return path in _DEVICES or (path.startswith("/dev/fd/") and ".." not in path)


def writes(command: Command, start: str) -> list[Write]:
    """Return the command's writes, with globs expanded. `start` is the absolute folder where the line starts."""
    if command.remote:
        return []
    folders = [joined(start, folder) for folder in (command.folder, command.fallback) if folder is not None]
    found = []
    for folder in folders:
        for write in (*map(Write, command.outputs), *_operands(command, folder)):
            if not write.path or is_device(write.path):
                continue
            for path in _expanded(folder, write.path):
                found.append(Write(path, whole_tree=write.whole_tree, follows_link=write.follows_link))
    return found


def _operands(command: Command, folder: str) -> list[Write]:
    program, words = command.program, command.arguments
    if program in _IN_PLACE:
        return [*map(Write, Arguments(words, _IN_PLACE[program]).operands)]
    if program in _OUTPUT_OPTIONS:
        options = _OUTPUT_OPTIONS[program]
        return [Write(path) for path in Arguments(words, f"{options} -X -H -d").values(*options.split()) if path != "-"]
    if program in _COPIERS:
        return _copied(program, words, folder)
    if program == "rm":
        return _removed(Arguments(words).operands)
    if program in ("chmod", "chown", "chgrp"):
        operands = [word for word in words if not word.startswith("--") and word not in ("-R", "-v", "-f", "-h")]
        return [*map(Write, operands[1:])]
    if program in ("sed", "perl"):
        return _edited_in_place(program, words)
    if program == "dd":
        return [Write(word[3:]) for word in words if word.startswith("of=")]
    if program == "find" and "-delete" in words:
        return _removed(found_paths(command))
    if program == "git":
        return _git(words, folder)
    return []


def _edited_in_place(program: str, words: list[str]) -> list[Write]:
    valued = "-e -f --expression --file" if program == "sed" else "-e -E -I -M -m"
    arguments = Arguments(words, valued, attached="-i")
    if not arguments.has("-i", "--in-place"):
        return []
    scripted = arguments.has("-e", "-f", "--expression", "--file") or (program == "perl" and arguments.has("-E"))
    operands = [word for word in arguments.operands if word]  # BSD's `-i ''`
    if not scripted:  # The first operand is the script.
        operands = operands[1:]
    return [*map(Write, operands)]


def _removed(paths: list[str]) -> list[Write]:
    return [Write(path, whole_tree=True, follows_link=path.endswith("/")) for path in paths]


def _copied(program: str, words: list[str], folder: str) -> list[Write]:
    if program == "rsync":
        arguments = Arguments(words, "-e --exclude --include")
        operands = arguments.operands
    else:
        arguments = Arguments(words, "-t -S -m -o -g --target-directory")
        operands = arguments.operands + arguments.values("-t", "--target-directory")
    if program == "ln" and len(operands) == 1:
        operands.append(".")
    if len(operands) < 2 or (program == "rsync" and ":" in operands[-1]):
        if operands and UNKNOWN in operands[-1]:
            return [*map(Write, operands)]
        return []
    *sources, target = operands
    targets = [target]
    if not arguments.has("-T") and (target.endswith("/") or len(sources) > 1 or os.path.isdir(joined(folder, target))):
        names = (os.path.basename(path.rstrip("/")) for source in sources for path in _expanded(folder, source))
        targets = [f"{target}/{name}" for name in names]
    written = [Write(path, follows_link=program not in ("mv", "ln")) for path in targets]
    if program == "mv":
        written += _removed(sources)
    return written


def _git(words: list[str], folder: str) -> list[Write]:
    outer = Arguments(words, GLOBAL_OPTIONS["git"], in_order=True)
    subcommand, *rest = outer.operands or [""]
    for step in outer.values("-C"):
        folder = joined(folder, step)
    arguments = Arguments(rest, "-e -s --exclude --source")
    if subcommand not in ("mv", "rm", "clean", "restore", "checkout") or arguments.has("-n", "--dry-run", "--cached"):
        return []
    if subcommand == "mv":
        found = _copied("mv", rest, folder)
    elif subcommand == "rm":
        found = _removed(arguments.operands)
    elif subcommand == "clean":  # Only with -x does it reach what git ignores.
        found = [Write(path, whole_tree=arguments.has("-x", "-X")) for path in arguments.operands or ["."]]
    elif subcommand == "restore" and not arguments.has("--staged", "-S"):
        found = [*map(Write, arguments.operands)]
    elif subcommand == "checkout" and "--" in rest:
        found = [*map(Write, rest[rest.index("--") + 1 :])]
    else:
        return []
    for write in found:
        write.path = joined(folder, write.path)
    return found


def _expanded(folder: str, path: str) -> list[str]:
    if {UNKNOWN, "\0"}.isdisjoint(joined(folder, path)) and any(wild in path for wild in "*?["):
        from glob import iglob
        from itertools import islice

        matches = list(islice(iglob(path, root_dir=folder), MAX_MATCHES + 1))
        if len(matches) > MAX_MATCHES:
            raise Unreadable(f"a glob in it matches more than {MAX_MATCHES} files")
        return [joined(folder, match) for match in matches or [path]]
    return [joined(folder, path)]
