"""Finds calls by path and by time, so that no question about one file reads every call."""

import math
import os
import re
from bisect import bisect_right
from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import PurePosixPath

from verifier.analysis.attribution.writing_calls import CLOCK_SLACK, WritingCall, slack_at


class CallIndex:
    def __init__(self, writers: list[WritingCall]) -> None:
        self.programs = [writer for writer in writers if writer.may_write_anything]
        """These calls may write files that they do not name."""
        left_stashed = sum(step for writer in writers for step in writer.stash_steps) > 0
        self.discards_work = left_stashed or any(writer.discards_work for writer in writers)
        self._by_place: dict[str, list[WritingCall]] = defaultdict(list)
        self._by_name: dict[str, list[WritingCall]] = defaultdict(list)
        self._globs: dict[str, set[str]] = defaultdict(set)
        for writer in writers:
            for place in writer.written - {"."}:
                self._by_place[place].append(writer)
                if wildcard := re.search(r"[*?\[]", place):
                    self._globs[os.path.dirname(place[: wildcard.start()]) or "."].add(place)
            for name in writer.mentioned:
                self._by_name[name].append(writer)
        self._unended = [writer for writer in writers if writer.ended == math.inf]
        self._ended = sorted(
            (writer for writer in writers if writer.ended != math.inf), key=lambda writer: writer.started
        )
        self._latest_end = list(accumulate((writer.ended for writer in self._ended), max))

    def naming(self, path: str) -> list[WritingCall]:
        """Return the calls that write this very path."""
        return self._by_place.get(path, [])

    def pointing_at(self, path: str) -> list[WritingCall]:
        """Return the calls that write a folder above the path or a glob that matches it, or run a script naming it."""
        folders = [str(folder) for folder in PurePosixPath(path).parents]
        globs = (glob for folder in folders for glob in self._globs.get(folder, ()))
        places = folders + [glob for glob in globs if fnmatchcase(path, glob) or fnmatchcase(path, f"{glob}/*")]
        found = [writer for place in places for writer in self._by_place.get(place, ())]
        return found + self._by_name.get(os.path.basename(path), [])

    def programs_at(self, moment: float) -> list[WritingCall]:
        return [writer for writer in self.under_way(moment) if writer.may_write_anything]

    def stashes_at(self, moment: float) -> bool:
        return any(writer.stashes for writer in self.under_way(moment))

    def under_way(self, moment: float) -> list[WritingCall]:
        found = list(self._unended)
        position = bisect_right(self._ended, moment + slack_at(moment), key=lambda writer: writer.started)
        while position and self._latest_end[position - 1] + CLOCK_SLACK >= moment:
            position -= 1
            found.append(self._ended[position])
        return [writer for writer in found if writer.spans(moment)]
