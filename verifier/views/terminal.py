"""Styles terminal output. Text from agents reaches it only through `plain`, so it is never markup or an escape code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from verifier.views.wording.plain import printable

MARKS = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "unproven": ("○", "yellow"),
    "warned": ("!", "yellow"),
    "error": ("?", "magenta"),
    "skipped": ("-", "dim"),
}
OUTCOME_COLOURS = {"verified": "green", "unproven": "yellow", "rejected": "red"}


def console() -> Console:
    """Return a console that wraps nothing in a pipe, so that paths and messages can be searched for."""
    made = Console(markup=False, highlight=False, emoji=False)
    if made.is_terminal:
        return made
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text), style)


@contextmanager
def progress(text: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner on stderr, if that is a terminal, and yield the function that changes its text."""
    with Console(stderr=True).status(plain(text)) as status:
        yield lambda news: status.update(plain(news))
