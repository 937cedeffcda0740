"""A project's own Python, of any version, loads this when it runs away from the folder that it was installed from.

It points editable installs at the folder under test, and notes each file that still comes from elsewhere. It also
keeps pip from changing an environment that the user shares with that folder.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress

_READ_LOG, _TARGET, *_ORIGINS = os.environ.get("VERIFIER_RELOCATION", "\n").split("\n")
_LIBRARIES = tuple(os.path.realpath(prefix) + "/lib" for prefix in (sys.prefix, sys.base_prefix))
_PIP_DESTINATIONS = ("--target", "-t", "--prefix", "--root", "--python", "--dry-run")


def _origin_of(path: str) -> str | None:
    if f"{path}/".startswith((f"{_TARGET}/", *_LIBRARIES)):
        return None
    return next((origin for origin in _ORIGINS if f"{path}/".startswith(f"{origin}/")), None)


def _relocated(path: str) -> str:
    real = os.path.realpath(path)
    origin = _origin_of(real)
    if origin is None:
        return path
    moved = _TARGET + real[len(origin) :]
    # The links of a strict editable install are in an ignored folder, which a worktree lacks.
    if "__editable__" in path and not os.path.exists(moved):
        return path
    return moved


def _relocate_installs() -> None:
    sys.path[:] = [_relocated(entry) for entry in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: _relocated(path) for package, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_relocated, paths)
    # The `editables` library, which hatchling and pdm use, has no public way to list the paths that it maps.
    # test_an_editable_install_is_pointed_at_the_copy fails if this private attribute changes.
    for finder in sys.meta_path:
        mapping = getattr(finder, "_redirections", {})
        mapping.update({package: _relocated(path) for package, path in mapping.items()})


def _installed_copies() -> dict[str, str]:
    """Return the modules that were installed from the project by copying, each with the path that it is imported by."""
    found = {}
    for site in (entry for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)):
        for name in (name for name in os.listdir(site) if name.endswith(".dist-info")):
            with suppress(OSError, ValueError), open(f"{site}/{name}/direct_url.json", encoding="utf-8") as file:
                source = file.read().partition('"file://')[2].partition('"')[0]
                if "%" in source:
                    from urllib.parse import unquote

                    source = unquote(source)
                if source and _origin_of(os.path.realpath(source)):
                    with open(f"{site}/{name}/RECORD", encoding="utf-8") as record:
                        paths = [line.partition(",")[0] for line in record]
                    found.update({f"{site}/{path}": path for path in paths if path.endswith(".py")})
    return found


def _log_read(path: str, module: str = "") -> None:
    with suppress(OSError), open(os.open(_READ_LOG, os.O_WRONLY | os.O_APPEND), "wb") as log:
        log.write(os.fsencode(f"{path}\0{module}\0"))


def _watch_reads() -> None:
    installed, seen = _installed_copies(), set()

    def watch(event: str, arguments: tuple[object, ...]) -> None:
        if event != "open" or not isinstance(path := arguments[0], str) or path in seen:
            return
        seen.add(path)
        folder, cache, name = path.rpartition("/__pycache__/")
        source = f"{folder}/{name.partition('.')[0]}.py" if cache else path
        is_written = isinstance(flags := arguments[2], int) and flags & (os.O_WRONLY | os.O_RDWR)
        if source in installed:
            _log_read(source, installed[source])
        elif _origin_of(source) and not is_written:
            _log_read(source)

    sys.addaudithook(watch)


def _changes_shared_environment() -> bool:
    """Return whether this is pip, about to change an environment that was not made for this run."""
    words = getattr(sys, "orig_argv", None) or getattr(sys, "argv", [])
    is_pip = any(os.path.basename(word).rstrip("0123456789.") == "pip" for word in words[:4])
    has_destination = any(word.partition("=")[0] in _PIP_DESTINATIONS for word in words)
    if not is_pip or has_destination or not {"install", "uninstall"}.intersection(words):
        return False
    if os.path.realpath(sys.prefix).startswith(f"{_TARGET}/"):
        return False
    settings = f"{sys.prefix}/pyvenv.cfg"
    return not os.path.exists(settings) or os.stat(settings).st_ctime < float(os.environ.get("VERIFIER_BEGAN", 0))


def _load_shadowed_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    this = sys.modules.pop(__name__)
    try:
        with suppress(ImportError):
            __import__(__name__)
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _load_shadowed_sitecustomize()
    if _TARGET and _changes_shared_environment():
        os.write(2, f"verifier skipped pip, which would have changed {sys.prefix}\n".encode())
        os._exit(0)
    if _TARGET:
        _relocate_installs()
        _watch_reads()
        _log_read(_TARGET)
        for _folder in sys.path:
            if _folder.endswith("-packages"):
                _log_read(_folder)
