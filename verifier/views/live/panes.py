"""The text of the live view. Words from agents pass through `plain`, so they are never markup or an escape code."""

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
from verifier.views.wording.plain import duration

LOOKS = {
    "running": ("●", "running", "cyan"),
    "judging": ("◆", "checking", "blue"),
    "paused": ("■", "paused", "yellow"),
    "verified": ("✓", "verified", "green"),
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
    doing = _line(row.doing, "" if agent.is_active or agent.status == "rejected" else "dim")
    if row.since:
        elapsed = Text(f" {duration(now - row.since)}", colour)
        doing.truncate(max(columns[-1] - len(elapsed), 1), overflow="ellipsis")
        doing += elapsed
    elif agent.status == "verified" and agent.attempt > 1:
        doing = Text(f"attempt {agent.attempt}: ", "dim") + doing
    found = [
        Text(row.branch, "dim") + _line(agent.agent_type, "not dim bold" if agent.is_active else "not dim"),
        _line(agent.agent_id[:SHORT_ID], "dim"),
        Text(f"{mark} {word}", colour),
        Text(duration(end - agent.started_at) if end and agent.started_at else "", "dim"),
        doing,
    ]
    for cell, width in zip(found, columns, strict=True):
        cell.truncate(width, overflow="ellipsis")
    return found


def name(agent: AgentStatus) -> Text:
    return _line(f"{agent.agent_type} {agent.agent_id}")


def story(detail: Detail) -> Group:
    """An agent at work shows what it does, and one that has ended its claims beside the facts."""
    agent, verdict = detail.agent, detail.agent.verdict
    if verdict and not agent.is_active:
        observed = verdict["contract"]["mode"] == "observe"
        return Group(
            explanation.headline(verdict),
            *([Text("Observed only: its parent was not told.", "yellow")] if observed else []),
            *explanation.findings(verdict),
            *explanation.attempts(detail.attempts, verdict),
        )
    lines = [plain(agent.detail, "magenta" if agent.status == "invalid" else "yellow")] if agent.detail else []
    return Group(*lines, *_events(detail))


def _events(detail: Detail) -> Iterator[Text]:
    """Newest first, so that the pane needs no scrolling to stay current."""
    for event in reversed(detail.events):
        try:
            clock, words = time.strftime("%H:%M:%S", time.localtime(event["time"])), described(event)
        except (KeyError, TypeError):
            continue
        if event.get("result") != "ok":
            is_bad = event.get("decision") == "deny" or event.get("result") or event.get("status") == "rejected"
            yield explanation.labelled(clock, words, "red" if is_bad else "" if event["event"] == "call" else "cyan")


def _look(agent: AgentStatus) -> tuple[str, str, str]:
    return LOOKS.get(agent.status, LOOKS["invalid"])


def _line(text: str, style: str = "") -> Text:
    return plain(" ".join(text[:1000].split()), style)
