"""Compares two texts, as the hunks of a unified diff."""

from verifier.redaction.patterns import redact
from verifier.workspace import Workspace

Hunk = list[str]
"""A hunk is its `@@` line, and the lines that follow it."""


def hunks_between(old: str, new: str, scratch: Workspace, context_lines: int) -> list[Hunk]:
    """Have git compare the texts in a scratch store, since difflib takes minutes over a long file of data."""
    blobs = [scratch.git("hash-object", "-w", "--stdin", stdin=text.encode()).decode().strip() for text in (old, new)]
    options = ("--text", "--no-ext-diff", "--no-textconv", "--no-color", "--inter-hunk-context=0")
    patch = scratch.git("diff", f"--unified={context_lines}", *options, *blobs, "--").decode(errors="replace")
    hunks: list[Hunk] = []
    for line in patch.removesuffix("\n").split("\n"):
        if line.startswith("@@"):
            hunks.append([])
        if hunks and not line.startswith("\\"):
            hunks[-1].append(line)
    return hunks


def hunks_to_show(path: str, old: str, new: str, scratch: Workspace, context_lines: int) -> list[Hunk]:
    """Return hunks that are headed `@@ PATH:LINE`, and hold no secret."""
    # A hunk may hold too little of a key to recognise it, so the whole texts are redacted.
    hunks = hunks_between(redact(old), redact(new), scratch, context_lines)
    return [[f"@@ {path}:{first_line(hunk)}", *hunk[1:]] for hunk in hunks]


def first_line(hunk: Hunk) -> int:
    """Return the number of the hunk's first line in the new text."""
    return max(int(hunk[0].split()[2].partition(",")[0]), 1)
