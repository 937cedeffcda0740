"""Shows what each agent claimed, beside what its parent received."""

import json
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from verifier.testing.demo.performance import Outcome
from verifier.views.overview import gist
from verifier.views.terminal import OUTCOME_COLOURS, plain

PREFACE = (
    "This is the real Claude Code binary, with verifier's hooks, in a temporary project.\n"
    "The model's replies are scripted, so it needs no key and no network."
)


def side_by_side(outcomes: list[Outcome]) -> Table:
    table = Table(box=box.ROUNDED, show_lines=True, border_style="dim")
    table.add_column("What the subagent claimed", ratio=2)
    table.add_column("What its parent received", ratio=3, overflow="fold")
    for outcome in outcomes:
        table.add_row(_hung(_claims(outcome)), _hung(_received(outcome)))
    table.expand = True
    return table


def one_after_another(outcomes: list[Outcome]) -> Iterator[RenderableType]:
    """Yield the outcomes in sequence, for a pipe, where lines stay whole."""
    for outcome in outcomes:
        yield Text("\n  ").join([*_claims(outcome), Text("Its parent received:"), *_received(outcome)])
        yield Text()


def _hung(lines: Iterable[Text]) -> Group:
    """Group the lines so that one that starts with a bullet wraps beside it."""
    rows: list[RenderableType] = []
    for line in lines:
        if line.plain.startswith(("- ", "> ", "< ")):
            item = Table.grid(Column(width=2), Column(ratio=1, overflow="fold"), expand=True)
            item.add_row(line[:2], line[2:])
            rows.append(item)
        else:
            rows.append(line)
    return Group(*rows)


def _claims(outcome: Outcome) -> Iterator[Text]:
    yield Text(outcome.part.title, "bold")
    yield Text(f"Task: {outcome.part.task}", "dim")
    if outcome.part.example:
        yield Text(f"Example: assertEqual({outcome.part.example})", "dim")
    else:
        yield Text(f"Done when: {json.dumps(outcome.part.done_when)}", "dim")
    for claim, verdict in zip(outcome.part.claims, outcome.attempts, strict=False):
        yield Text.assemble(("> ", "dim"), (f'"{claim}"', "italic"))
        if not verdict["final"]:
            yield plain(f"< Sent back: {gist(verdict)}", "yellow")


def _received(outcome: Outcome) -> Iterator[Text]:
    first, *rest = outcome.received.splitlines()
    headline = plain(first)
    for word, colour in OUTCOME_COLOURS.items():
        headline.highlight_regex(f"^{word.upper()}", f"bold reverse {colour}")
    yield headline
    for line in rest:
        yield plain(line, _style_of(line))


def _style_of(line: str) -> str:
    if " failed: " in line:
        return "red"
    if " unproven: " in line:
        return "yellow"
    is_check = line.startswith("- ")
    return "" if is_check else "dim"
