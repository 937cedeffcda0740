"""Measures Python with `hooks/recorder.py`, which each Python process of the run loads through PYTHONPATH."""

import marshal
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from verifier.runners import hooks
from verifier.runners.coverage.model import Coverage, Meter, Probe, Witness
from verifier.runners.hooks.recorder import BLIND, FIRST_FREE, RUNNER_SEEN

_HOOKS = Path(hooks.__file__).parent
_RUNNERS = ("pytest", "unittest")
_WITNESS = re.compile(r"(\d+) (.+?\.py)::(?:\w+::)*(\w+)")
_MARSHAL_VERSION = 4
_MAX_SOURCE_BYTES = 2 << 20
_HIDING = (
    r"PYTHONPATH=(?![^\s;]*\$\{?PYTHONPATH)|unset PYTHONPATH|\benv +-[iu ]|\b(docker|podman|sudo|ssh|tox|nox|bazel)\s"
    r"|(python|pypy)[\d.]*['\"]?( +-[XW] +\S+| +-[^cm\s]\S*)* +-[a-bd-lo-zA-V]*[IES]|\bpython(2|3\.[0-7]\b)"
)
"""A command or a script with this in it may start a Python that does not load the recorder."""
_HARMLESS = (
    r"(\S*/)?(git|ldconfig|gcc|cc|ld|objdump|file|uname|lsb_release|openssl"
    r"|cat|echo|false|grep|less|ls|more|printenv|sed|sleep|tee|true)( [^;&|`$]*)?$"
)
"""Libraries and tests start these with an environment of their own, and they run none of the project's code."""
_READS_CODE = re.compile(
    rb"\b(numba|n?jit|triton|taichi|pony|typechecked|torch\.compile|tf\.function|marshal\.dumps?|co_(code|consts|names))\b"
)
"""A file with this in it may have functions that are run from their source or their bytecode, and takes no marks."""


class PythonMeter(Meter):
    """Gives each file a byte of the record for "ran unseen", and each probe two, for "ran" and "has no mark"."""

    files = r"\.py$"

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        by_path = defaultdict(list)
        for probe in self.probes:
            by_path[probe.path].append(probe)
        self._offsets: dict[Probe, tuple[int, int]] = {}
        files: dict[str, list[dict[str, Any]]] = {}
        sources: dict[bytes, list[int]] = {}
        self._size = FIRST_FREE
        for path, probes in by_path.items():
            file = self.root / path
            if file.is_file() and file.stat().st_size <= _MAX_SOURCE_BYTES:
                entry = self._entry(file, probes)
                files.setdefault(file.name.partition(".")[0], []).append(entry)
                sources.setdefault(entry["source"], []).append(entry["unseen"])
        settings = {
            "root": str(self.root),
            "files": files,
            "sources": sources,
            "hiding": _HIDING,
            "harmless": _HARMLESS,
        }
        (self.scratch / "settings").write_bytes(marshal.dumps(settings, _MARSHAL_VERSION))
        (self.scratch / "record").write_bytes(bytes(self._size))
        (self.scratch / "witnesses").touch()
        for name in ("recorder.py", "marks.py"):
            shutil.copy(_HOOKS / name, self.scratch)
        # Coverage tools leave out code that has no file, so this stays out of the project's totals.
        start = f"exec(compile({(_HOOKS / 'sitecustomize.py').read_bytes()!r}, '<verifier>', 'exec'))"
        (self.scratch / "sitecustomize.py").write_text(f"{start}  # pragma: no cover\n", encoding="ascii")
        path = os.pathsep.join(filter(None, [str(self.scratch), environment.get("PYTHONPATH")]))
        return {"PYTHONPATH": path, "VERIFIER_RECORDER": str(self.scratch)}

    def _entry(self, file: Path, probes: list[Probe]) -> dict[str, Any]:
        source, unseen = file.read_bytes(), self._size
        offsets = {probe: unseen + 1 + 2 * number for number, probe in enumerate(probes)}
        self._offsets |= {probe: (unseen, offset) for probe, offset in offsets.items()}
        self._size += 1 + 2 * len(probes)
        package, folder = "", file.parent
        while folder != folder.parent and (folder / "__init__.py").exists():
            package, folder = f"{folder.name}/{package}", folder.parent
        return {
            "path": str(file),
            "package": package,
            "source": source,
            "takes_marks": not _READS_CODE.search(source),
            "unseen": unseen,
            "probes": {(probe.line, probe.column): offset for probe, offset in offsets.items()},
        }

    def read(self) -> Coverage:
        with open(self.scratch / "record", "rb") as file:
            record = file.read(self._size + 1)
        if len(record) != self._size:
            return Coverage()
        ran = frozenset(probe for probe, (_, offset) in self._offsets.items() if record[offset])
        if self.runner not in _RUNNERS or not record[RUNNER_SEEN] or record[BLIND]:
            return Coverage(ran)
        seen = (probe for probe, (unseen, at) in self._offsets.items() if not (record[unseen] or record[at + 1]))
        return Coverage(ran, frozenset(seen) - ran)

    def witnesses(self) -> Iterator[Witness]:
        paths = {str(offset): probe.path for probe, (_, offset) in self._offsets.items()}
        lines = (self.scratch / "witnesses").read_text(encoding="utf-8", errors="replace").splitlines()
        rows = (found.groups() for found in map(_WITNESS.match, lines) if found)
        for path, file, name in {(paths[offset], file, name) for offset, file, name in rows if offset in paths}:
            # pytest names a file from the folder of its settings.
            for folder in (self.cwd, *(self.root / path).parents):
                if (folder / file).is_relative_to(self.root) and (folder / file).is_file():
                    yield Witness(path, os.path.relpath(folder / file, self.root), name)
                    break
