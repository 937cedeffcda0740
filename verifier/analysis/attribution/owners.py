"""Sorting changes into the agent's own, other people's, and those that could be either."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from verifier.analysis.attribution.acts import CLOCK_SLACK, Act, Pointing
from verifier.analysis.attribution.company import Company
from verifier.analysis.attribution.moments import Clock, Moment
from verifier.model.changes import Change, Changes
from verifier.model.limits import FILE_TOOLS
from verifier.model.transcript import Transcript
from verifier.workspace import Snapshot, Workspace

Owner = Literal["own", "unclear", "others"]

# The host saves a permission here while the call that asked for it is under way.
_HOST_SETTINGS = ".claude/settings.local.json"


def attribute(
    workspace: Workspace,
    start: Snapshot,
    end: Snapshot,
    transcript: Transcript,
    *,
    isolated: bool = False,
    main_transcript: str | None = None,
) -> Changes:
    changes = workspace.diff(start["tree"], end["tree"])
    is_recording = not start["time"] and not main_transcript
    has_times = transcript.started is not None and all(call.started for call in transcript.calls)
    if isolated or is_recording or not has_times:
        return Changes(own=tuple(changes))
    since = start["time"] or transcript.started or 0
    inquiry = _Inquiry(
        Company(workspace.root, transcript, main_transcript, since), Clock(workspace.root, since, end["time"])
    )
    found: dict[Owner, list[Change]] = {"own": [], "unclear": [], "others": []}
    for change in changes:
        owners = [inquiry.owner(path) for path in change.paths]
        if change.old_path and set(owners) == {"own", "others"}:  # two files that only look alike
            found[owners[0]].append(Change(change.path, "added"))
            found[owners[1]].append(Change(change.old_path, "deleted"))
        else:
            found[next((owner for owner in owners if owner != "unclear"), "unclear")].append(change)
    return Changes(tuple(found["own"]), tuple(found["unclear"]), tuple(found["others"]))


class _Inquiry:
    def __init__(self, company: Company, clock: Clock) -> None:
        self._company, self._clock = company, clock

    def owner(self, path: str) -> Owner:
        if path in self._by_file_tools:
            return "own"
        moment = self._clock.moment(path)
        mine, mine_ever = _evidence(self._company.own, path, moment)
        if path == _HOST_SETTINGS and mine_ever < Pointing.LIKELY:
            return "others"
        if mine == Pointing.BY_NAME and moment.is_own_time:
            return "own"
        if not mine_ever:
            return "others"
        theirs, theirs_ever = _evidence(self._company.rivals, path, moment)
        if not moment.is_own_time or mine == Pointing.FAINTLY:
            # The time says little, so what the calls say goes first.
            if mine_ever != theirs_ever and max(mine_ever, theirs_ever) >= Pointing.LIKELY:
                return "own" if mine_ever > theirs_ever else "others"
            if not moment.is_likely or mine_ever >= Pointing.LIKELY:
                return "unclear"
        if mine_ever == Pointing.BY_NAME:
            # Where it was not the last to write, what it wrote may or may not remain.
            return "own" if mine >= Pointing.POSSIBLY and mine > theirs else "unclear"
        if not mine or (theirs >= Pointing.LIKELY and theirs > mine):
            return "others"
        is_alone = mine >= Pointing.POSSIBLY and not theirs and theirs_ever < Pointing.LIKELY
        is_likelier = mine == Pointing.LIKELY and theirs_ever < Pointing.LIKELY
        return "own" if is_alone or is_likelier else "unclear"

    @cached_property
    def _by_file_tools(self) -> set[str]:
        return {path for act in self._company.own if act.call.name in FILE_TOOLS for path in act.written}


def _evidence(acts: Iterable[Act], path: str, moment: Moment) -> tuple[Pointing, Pointing]:
    """How plainly the acts point at the path: those under way at the moment, and all up to then."""
    then = ever = Pointing.NOT
    for act in acts:
        is_under_way = act.spans(moment.time)
        if not is_under_way and act.started > moment.time + CLOCK_SLACK:
            continue
        pointing = act.points_at(path)
        ever = max(ever, pointing)
        if is_under_way:
            then = max(then, pointing)
        elif act.lingers:
            then = max(then, pointing if pointing >= Pointing.LIKELY else min(pointing, Pointing.FAINTLY))
    return then, ever
