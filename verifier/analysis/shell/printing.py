"""Predicts a command's output, where its arguments determine it."""

from __future__ import annotations

from verifier.analysis.shell.model import MAX_LINE, UNKNOWN, Command, Stream, joined
from verifier.analysis.shell.words import unescaped


def predicted_output(command: Command) -> Stream:
    program, words = command.program, command.arguments
    if program == "echo":
        start = next((at for at, word in enumerate(words) if word not in ("-n", "-e", "-E", "-ne", "-en")), len(words))
        text = " ".join(words[start:])
        if "e" in "".join(words[:start]):
            text = unescaped(text)
        return Stream(text + "\n")
    if program == "printf" and words and not words[0].startswith("-"):
        return Stream(_formatted(words[0], words[1:]))
    if program == "tee" or (program == "cat" and words in ([], ["-"])):
        return command.stdin or Stream(UNKNOWN)
    if program == "cat" and not any(word.startswith("-") for word in words):
        return Stream(files=tuple(joined(command.folder, word) for word in words))
    if program == "pwd":
        return Stream(".")
    if program == "mktemp" and words in ([], ["-d"]):
        return Stream(f"/tmp/tmp.{UNKNOWN}")
    return Stream(UNKNOWN)


def _formatted(template: str, values: list[str]) -> str:
    plain = unescaped(template) if "\\" in template else template
    head, *tails = plain.split("%s")
    if "%" in head + "".join(tails) or len(template) * len(values) > MAX_LINE:
        return UNKNOWN
    if not tails:
        return head
    # printf repeats its template until the values run out, and fills the last round with empty strings.
    parts = []
    for start in range(0, max(len(values), 1), len(tails)):
        batch = values[start : start + len(tails)] + [""] * len(tails)
        parts.append(head + "".join(value + tail for value, tail in zip(batch, tails, strict=False)))
    return "".join(parts)
