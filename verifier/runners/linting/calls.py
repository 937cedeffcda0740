"""Takes apart a command line that calls one of the tools that we know."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from verifier.runners.linting.tools import TOOLS, LintTool

_BY_CALL = {tuple(call.split()): tool for tool in TOOLS for call in (tool.called or tool.name).split("|")}
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*")
_UP_TO_MODULE = re.compile(r"(-[A-Za-z]+ )*?-[A-Za-z]*m (?=\S)")
# npx takes `eslint@9`, and PHP's tools come as archives.
_SUFFIX = re.compile(r"(@[^@]+|\.phar)$")
_NUMBERED = re.compile(r"(?<=^clang-format)-\d+$")
_CLUSTER = re.compile(r"-[A-Za-z]{2,3}")
_NEVER_A_CHECK = "--version -V --help -h --exit-zero - --stdin --stdin-filename --stdin-filepath --stdin-file-path"


@dataclass(frozen=True, slots=True)
class LintCall:
    tool: LintTool
    head: tuple[str, ...]
    """These are the program, without its folder, and its subcommand."""
    arguments: tuple[str, ...]

    def has(self, options: str) -> bool:
        return self.without(options) != list(self.arguments)

    def without(self, options: str) -> list[str]:
        """Return the arguments without these options, which are written as in the table, and their values."""
        listed = options.split()
        kept = []
        words = iter(self.arguments)
        for word in words:
            name = word.partition("=")[0]
            if f"{word}=" in listed:
                next(words, None)
            elif word not in listed and not (word.startswith("-") and {name, f"{name}=", f"{word[:2]}="} & {*listed}):
                kept.append(word)
        return kept

    @property
    def is_a_check(self) -> bool:
        return not self.has(f"{_NEVER_A_CHECK} {self.tool.is_no_check}")

    @property
    def rewrites(self) -> bool:
        if self.has(self.tool.fixes):
            return True
        return bool(self.tool.fixes_unless) and not self.has(self.tool.fixes_unless)


def tool_call(words: Sequence[str]) -> LintCall | None:
    """Return the call that a command makes, or None if its program is not in the table."""
    if not words:
        return None
    program, *rest = words
    program = _SUFFIX.sub("", posixpath.basename(program))
    if _INTERPRETER.fullmatch(program) and (options := _UP_TO_MODULE.match(" ".join(rest))):
        program, *rest = rest[options[0].count(" ") :]
    elif program == "php" and rest:
        return tool_call(rest)
    head = [program]
    if rest and rest[0].startswith("+"):  # rustup's toolchain
        head.append(rest.pop(0))
    if rest and (tool := _BY_CALL.get((program, rest[0]))):
        head.append(rest.pop(0))
    elif not (tool := _BY_CALL.get((_NUMBERED.sub("", program),))):
        return None
    if program in ("sphinx", "codespell_lib"):  # these modules are not named like their programs
        head = [tool.name]
    return LintCall(tool, tuple(head), tuple(part for word in rest for part in _unclustered(word, tool)))


def _unclustered(word: str, tool: LintTool) -> list[str]:
    """Split a word such as `-lw` if it hides an option that rewrites."""
    flags = [f"-{letter}" for letter in word[1:]]
    if _CLUSTER.fullmatch(word) and set(flags) & set(tool.fixes.split()):
        return flags
    return [word]
