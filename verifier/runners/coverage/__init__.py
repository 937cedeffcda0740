"""Finds out which statements a test run reaches, with nothing installed in the project."""

import re
from collections.abc import Sequence
from pathlib import Path

from verifier.runners.coverage.go import GoMeter
from verifier.runners.coverage.javascript import JavaScriptMeter
from verifier.runners.coverage.model import Meter, Probe
from verifier.runners.coverage.python import PythonMeter

METERS: tuple[type[Meter], ...] = (PythonMeter, JavaScriptMeter, GoMeter)


def meters_for(probes: Sequence[Probe], runner: str, root: Path, cwd: Path, scratch: Path) -> list[Meter]:
    """Return a meter for each language that has probes."""
    meters = []
    for number, kind in enumerate(METERS):
        if own := [probe for probe in probes if re.search(kind.files, probe.path)]:
            folder = scratch / f"coverage-{number}"
            folder.mkdir()
            meters.append(kind(own, runner, root, cwd, folder))
    return meters
