"""Reads from other agents' transcripts the calls that they made while an agent worked."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.model.tool_call import ToolCall
from verifier.store.folders import is_work_tree

LONGEST_CALL_SECONDS = 900
"""A transcript that was silent for this long before the start has no call still under way."""


def recent(paths: Iterable[Path], since: float) -> Iterator[Path]:
    for path in paths:
        try:
            if path.stat().st_mtime >= since - LONGEST_CALL_SECONDS:
                yield path
        except OSError:
            continue


def calls_since(path: Path, read: Callable[[Path], Iterable[ToolCall]], since: float) -> list[ToolCall]:
    try:
        return [call for call in read(path) if _lasts_until(call, since)]
    except CannotJudge:
        # Whoever that was may have done anything, at any time.
        return [ToolCall(id=path.name, name="unreadable", input={}, started=since)]


def descendants(agent_id: str, parents: dict[str, str]) -> set[str]:
    found: set[str] = set()
    newest = {agent_id}
    while newest := {child for child, parent in parents.items() if parent in newest} - found:
        found |= newest
    return found - {agent_id}


def may_share_files(folder: str, other: str) -> bool:
    """Tell whether two folders' work trees overlap, for a host that keeps the sessions of all projects together."""
    ours, theirs = _top(Path(folder)), _top(Path(other))
    return ours.is_relative_to(theirs) or theirs.is_relative_to(ours)


def _top(folder: Path) -> Path:
    return next((above for above in (folder, *folder.parents) if is_work_tree(str(above))), folder)


def _lasts_until(call: ToolCall, since: float) -> bool:
    if call.ended is None or call.background:
        return (call.started or 0) >= since - LONGEST_CALL_SECONDS
    return call.ended >= since
