"""Has pytest run the likeliest failures first, in the one session that runs all the rest."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from verifier.runners import hooks
from verifier.runners.model import LikelyFailure, Order

_PLUGIN = "verifier_likely_first"


class PytestOrder:
    """Offers `hooks/likely_first.py` as an installed plugin. A pytest that does not find it makes a plain run."""

    def __init__(self, likely: Sequence[LikelyFailure], root: Path, scratch: Path) -> None:
        self._likely, self._root, self._folder = likely, root, scratch / "order"

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        package = self._folder / f"{_PLUGIN}-1.dist-info"
        package.mkdir(parents=True)
        (package / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n", encoding="ascii")
        (package / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n", encoding="ascii")
        shutil.copy(Path(hooks.__file__).with_name("likely_first.py"), self._folder / f"{_PLUGIN}.py")
        likely = [(os.path.realpath(self._root / file), tests, excused) for file, tests, excused in self._likely]
        (self._folder / "likely.json").write_text(json.dumps(likely), encoding="ascii")
        return {"PYTHONPATH": os.pathsep.join(filter(None, [environment.get("PYTHONPATH"), str(self._folder)]))}

    def order(self) -> Order:
        if (self._folder / "stopped").exists():
            return "stopped"
        if (self._folder / "moved").exists():
            return "changed"
        return "usual"
