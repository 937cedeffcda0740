"""Has a runner start with some files of its suite, or run only those.

The runner still finds its own tests, so a plan adds none and loses none. The other files here run inside it or around
it, from a copy beside `plan.json`. They leave `order` there if the run was not the usual one.
"""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from verifier.runners.model import LikelyFailure, Order

_ONLY = "{only}"
# Coverage tools leave out what is in a folder of this name.
_FOLDER = "node_modules/plan"


class PlanFollower(Protocol):
    def following_plan(
        self, argv: list[str], env: dict[str, str], folder: Path
    ) -> tuple[list[str], dict[str, str]]: ...


def with_only(argv: Sequence[str], files: Sequence[str]) -> list[str]:
    """Return a command whose plan is to run those of its own files whose paths end with one of these."""
    return [*argv, *(_ONLY + file for file in files)]


class FilePlan:
    """Stands for the plan of one run, or of one start of a runner within a script."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._folder = scratch, scratch / _FOLDER

    def prepare(
        self, runner: PlanFollower, argv: list[str], env: Mapping[str, str], first: Sequence[LikelyFailure]
    ) -> tuple[list[str], dict[str, str]]:
        """Return the command and the variables of the run. The paths of `first` are absolute."""
        only = [LikelyFailure(word.removeprefix(_ONLY)) for word in argv if word.startswith(_ONLY)]
        argv = [word for word in argv if not word.startswith(_ONLY)]
        if not only and not first:
            return argv, dict(env)
        shutil.copytree(Path(__file__).parent, self._folder, ignore=shutil.ignore_patterns("__*"))
        must_stop = any(likely.needs_its_place for likely in first)
        plan = {"files": only or first, "isSelection": bool(only), "stopsIfMoved": must_stop}
        (self._folder / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
        return runner.following_plan(argv, dict(env), self._folder)

    def files(self) -> list[LikelyFailure]:
        """Return the files that `prepare` was given, if any."""
        if not self._folder.exists():
            return []
        plan = json.loads((self._folder / "plan.json").read_bytes())
        return list(map(LikelyFailure.from_json, plan["files"]))

    def order(self) -> Order:
        """Return how the run went, over all the starts of its runner."""
        notes = [self._folder / "order", *self._scratch.glob(f"start-*/{_FOLDER}/order")]
        orders = {note.read_bytes() for note in notes if note.is_file()}
        if b"stopped" in orders:
            return "stopped"
        return "changed" if orders else "usual"
