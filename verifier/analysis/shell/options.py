"""Tells a command's options from its operands."""

from __future__ import annotations

GLOBAL_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env --attr-source",
    "docker": "-H -c -l -f -p --host --context --config --log-level --file --project-name --profile --env-file",
    "npm": "-w -C --prefix --workspace --registry --userconfig --loglevel --cache --tag --otp --access --scope",
    "poetry": "-C -P --directory --project",
    "uv": "--directory --project --cache-dir --config-file --color",
}
"""For programs that we know well, this lists all the options before a subcommand that take a value."""


class Arguments:
    """Splits words into options and operands.

    `valued` lists the options that take a value, and `attached` those whose value, if any, is in the same word.
    """

    def __init__(self, words: list[str], valued: str = "", *, attached: str = "", in_order: bool = False) -> None:
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        takes, may_take = valued.split(), attached.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif not word.startswith("-") or word == "-":
                self.operands.append(word)
                if in_order:
                    self.operands += rest
            elif word.startswith("--") or word in takes:
                name, equals, value = word.partition("=")
                if name in takes and not equals:
                    value = next(rest, "")
                self.options.append((name, value))
            else:
                for end, letter in enumerate(word[1:], 2):
                    if (name := f"-{letter}") in takes or name in may_take:
                        value = word[end:]
                        if not value and name in takes:
                            value = next(rest, "")
                        self.options.append((name, value))
                        break
                    self.options.append((name, ""))

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))
