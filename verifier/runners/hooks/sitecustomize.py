# mypy: allow-untyped-defs, allow-untyped-calls
"""Starts the hook that was copied beside it, and the module that it shadows.

Any Python that a run starts loads this, even Python 2, so it has no annotations. It imports nothing new.
"""

import marshal
import os
import sys

_HERE = os.path.dirname(__file__)


def _cached(name, build, open=os.open, read=os.read, write=os.write, close=os.close, rename=os.rename):
    """Return the code that `build` gives, which is compiled once in a run. A test may have patched `os` by now."""
    path = _HERE + "/" + "-".join(map(str, [name, sys.implementation.cache_tag, sys.hexversion, sys.flags.optimize]))
    try:
        file = open(path, os.O_RDONLY)
        try:
            return marshal.loads(b"".join(iter(lambda: read(file, 1 << 16), b"")))
        finally:
            close(file)
    except (OSError, EOFError):
        code = build()
    try:
        file = open(path + ".new", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        write(file, marshal.dumps(code))
        close(file)
        rename(path + ".new", path)
    except OSError:
        pass
    return code


def _load(name):
    """Run a file beside this one, and return its names."""
    names = {"__name__": "verifier_hook"}
    read = globals()["__loader__"].get_data
    exec(_cached(name, lambda: compile(read(_HERE + "/" + name), "<verifier>", "exec")), names)
    return names


def _start(name):
    if sys.version_info >= (3, 8) and os.path.exists(os.path.join(_HERE, name)):
        _load(name)["start"](_HERE, type(globals()["__loader__"]), _cached, _load)


def _load_shadowed_sitecustomize():
    sys.path[:] = [entry for entry in sys.path if entry != _HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _start("hand_over.py")
    try:
        _load_shadowed_sitecustomize()
    finally:
        try:  # noqa: SIM105 - contextlib would be a new import
            _start("recorder.py")
        except Exception:
            pass
