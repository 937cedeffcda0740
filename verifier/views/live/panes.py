"""Makes the text of the live view.

Words from agents pass through `plain`, so they are never markup or an escape code.
"""

import time
from collections import Counter
from collections.abc import Iterator

from rich.console import Group
from rich.text import Text

from verifier.views import explanation
from verifier.views.live.board import Detail, Row
from verifier.views.overview import AgentStatus
from verifier.views.terminal import plain
from verifier.views.wording.activity import described
from verifier.views.wording.outcomes import outcome_of
from verifier.views.wording.plain import duration

LOOKS = {
    "running": ("●", "running", "cyan"),
    "judging": ("◆", "checking", "blue"),
    "paused": ("■", "paused", "yellow"),
    "verified": ("✓", "verified", "green"),
    "unproven": ("○", "unproven", "yellow"),
    "rejected": ("✗", "rejected", "red"),
    "finished": ("-", "unchecked", "dim"),
    "invalid": ("?", "invalid", "magenta"),
}
HEADINGS = ("AGENT", "ID", "STATUS", "TIME", "")
SHORT_ID = 7
EMPTY = Text.assemble(
    ("No agent has run here yet.\n\n", "bold"),
    "Start your coding agent in this project and ask it to use a subagent.\nEach one appears here as it starts.\n\n",
    ("verifier init  ", "cyan"),
    "  registers the hooks\n",
    ("verifier doctor", "cyan"),
    "  proves that they work\n",
    ("verifier demo  ", "cyan"),
    "  shows a false claim being caught",
)


def totals(rows: list[Row], limit: int) -> Text:
    counts = Counter(_look(row.agent) for row in rows)
    parts = [Text(f"{counts[look]} {look[1]}", look[2]) for look in LOOKS.values() if counts[look]]
    if sum(not row.agent.is_active for row in rows) >= limit:
        parts.append(Text(f"(the latest {limit})", "dim"))
    return Text("  ").join(parts)


def widths(rows: list[Row], room: int) -> tuple[int, ...]:
    names = max((len(row.branch + row.agent.agent_type) for row in rows), default=0)
    fixed = (max(min(names, room // 4), len(HEADINGS[0])), SHORT_ID, 11, 7)
    return (*fixed, max(room - sum(fixed) - 2 * len(HEADINGS), 1))


def cells(row: Row, columns: tuple[int, ...]) -> list[Text]:
    agent, now = row.agent, time.time()
    mark, word, colour = _look(agent)
    end = now if agent.is_active else agent.ended_at
    took = ""
    if end and agent.started_at:
        took = duration(end - agent.started_at)
    type_style = "not dim bold" if agent.is_active else "not dim"
    doing_style = "" if agent.is_active or agent.status == "rejected" else "dim"
    doing = _line(row.doing, doing_style)
    if row.since:
        elapsed = Text(f" {duration(now - row.since)}", colour)
        doing.truncate(max(columns[-1] - len(elapsed), 1), overflow="ellipsis")
        doing += elapsed
    elif agent.status == "verified" and agent.attempt > 1:
        doing = Text(f"attempt {agent.attempt}: ", "dim") + doing
    found = [
        Text(row.branch, "dim") + _line(agent.agent_type, type_style),
        _line(agent.agent_id[:SHORT_ID], "dim"),
        Text(f"{mark} {word}", colour),
        Text(took, "dim"),
        doing,
    ]
    for cell, width in zip(found, columns, strict=True):
        cell.truncate(width, overflow="ellipsis")
    return found


def name(agent: AgentStatus) -> Text:
    return _line(f"{agent.agent_type} {agent.agent_id}")


def story(detail: Detail) -> Group:
    """Show what an agent at work does, or the claims of one that has ended beside the facts."""
    agent, verdict = detail.agent, detail.agent.verdict
    if verdict and not agent.is_active:
        lines = [explanation.headline(verdict)]
        if verdict["contract"]["mode"] == "observe":
            lines.append(Text("Observed only: its parent was not told.", "yellow"))
        return Group(*lines, *explanation.findings(verdict), *explanation.attempts(detail.attempts, verdict))
    if not agent.detail:
        return Group(*_events(detail))
    colour = "magenta" if agent.status == "invalid" else "yellow"
    return Group(plain(agent.detail, colour), *_events(detail))


def _events(detail: Detail) -> Iterator[Text]:
    """Yield the agent's events, newest first, so that the pane needs no scrolling to stay current."""
    for event in reversed(detail.events):
        try:
            clock, words = time.strftime("%H:%M:%S", time.localtime(event["time"])), described(event)
        except (KeyError, TypeError):
            continue
        if event.get("result") == "ok":
            continue
        if "status" in event and outcome_of(event) == "unproven":
            style = "yellow"
        elif event.get("decision") == "deny" or event.get("result") or event.get("status") == "rejected":
            style = "red"
        elif event["event"] == "call":
            style = ""
        else:
            style = "cyan"
        yield explanation.labelled(clock, words, style)


def _look(agent: AgentStatus) -> tuple[str, str, str]:
    return LOOKS.get(agent.outcome, LOOKS["invalid"])


def _line(text: str, style: str = "") -> Text:
    return plain(" ".join(text[:1000].split()), style)
