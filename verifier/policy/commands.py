"""Tells whether a simple command is one that a rule names. None means that it cannot be known before it runs."""

from __future__ import annotations

from verifier.analysis.globs import name_matches
from verifier.analysis.shell.model import UNKNOWN, Command
from verifier.analysis.shell.options import GLOBAL_OPTIONS, Arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from verifier.model.policy import CompiledRule

_OFF = ("false", "no", "0", "none", "off")


def matches(rule: CompiledRule, command: Command) -> bool | None:
    if not command.words:
        return False
    named = any_of(_is_named(words, command) for words in rule["commands"])
    if named is False:
        return False
    return _all_of([named, _has_arguments(rule, command)])


def surely_is(rule: CompiledRule, command: Command) -> bool:
    """Tell whether an `allow` rule names the command. Nothing may precede the subcommand, and `./git` is not `git`."""
    if command.assignments or not _has_arguments(rule, command):
        return False
    return any(
        len(command.words) >= len(globs)
        and all(
            UNKNOWN not in word and name_matches(glob, word) for glob, word in zip(globs, command.words, strict=False)
        )
        for globs in rule["commands"]
    )


def any_of(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    if True in found:
        return True
    if None in found:
        return None
    return False


def _all_of(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    if False in found:
        return False
    if None in found:
        return None
    return True


def _is_named(globs: list[str], command: Command) -> bool | None:
    if UNKNOWN in command.program:
        return None
    if not name_matches(globs[0].rpartition("/")[2], command.program):
        return False
    words = command.arguments
    if known := GLOBAL_OPTIONS.get(command.program):
        words = Arguments(words, known, in_order=True).operands
    subcommands = [glob for glob in globs[1:] if not glob.startswith("-")]
    options = (_has(glob, command) for glob in globs[1:] if glob.startswith("-"))
    return _all_of([_leads(subcommands, words), *options])


def _leads(globs: list[str], words: list[str]) -> bool | None:
    """Tell whether the globs match the first operands. A word after an option may be its value, or an operand."""
    if not globs:
        return True
    answers: list[bool | None] = []
    may_be_value = False
    for at, word in enumerate(words):
        if word.startswith(("-", "+")):
            may_be_value = "=" not in word
            continue
        if may_be_value and UNKNOWN in word:
            # What follows `-n "$space"` tells more than that the value could be anything.
            answers.append(False)
        else:
            answers.append(_word_fits(globs[0], word) and _leads(globs[1:], words[at + 1 :]))
        if not may_be_value or answers[-1]:
            break
        may_be_value = False
    return any_of(answers)


def _has_arguments(rule: CompiledRule, command: Command) -> bool | None:
    forbidden = any_of(_has(glob, command, switched_on=True) for glob in rule["without"])
    answers = [_has(glob, command) for glob in rule["with"]]
    if forbidden is None:
        answers.append(None)
    else:
        answers.append(not forbidden)
    return _all_of(answers)


def _has(glob: str, command: Command, *, switched_on: bool = False) -> bool | None:
    if " " in glob and name_matches(f"* {glob} *", f" {' '.join(command.arguments)} ".replace("=", " ")):
        return True
    if _is_cluster(glob) and glob[1:].isalpha():
        letters = "".join(word for word in command.arguments if _is_cluster(word) and word[1:].isalnum())
        if set(glob) <= set(letters) and len(glob) <= 4:
            return True
    answers = []
    for word in command.arguments:
        name, equals, value = word.partition("=")
        answers.append(_word_fits(glob, word))
        if equals and not (switched_on and value.lower() in _OFF):
            answers += [_word_fits(glob, name), not glob.startswith("-") and _word_fits(glob, value)]
    return any_of(answers)


def _is_cluster(word: str) -> bool:
    """Tell whether the word could be a cluster of short options, such as `-rf`."""
    return word.startswith("-") and not word.startswith("--") and 1 < len(word) < 8


def _word_fits(glob: str, word: str) -> bool | None:
    if UNKNOWN not in word:
        return name_matches(glob, word)
    if not any(wild in glob for wild in "*?["):
        if name_matches(word.replace(UNKNOWN, "*").replace("[", "*"), glob):
            return None
        return False
    if name_matches(glob, word):
        return True
    head = word.partition(UNKNOWN)[0]
    fixed = glob.replace("?", "*").replace("[", "*").partition("*")[0]
    if head.startswith(fixed) or fixed.startswith(head):
        return None
    return False
