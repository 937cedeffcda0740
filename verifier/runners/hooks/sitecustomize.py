"""Hands the command line of a test runner to verifier's relay, which starts it again with more options.

It runs in the project's interpreter, which may be old and does not have verifier.
"""

import json
import os
import re
import sys
from contextlib import suppress

_HERE = os.path.dirname(__file__)


def _hand_over() -> None:
    with open(os.path.join(_HERE, "relay.json"), encoding="utf-8") as file:
        relay = json.load(file)
    # Python before 3.10 does not keep its own options.
    arguments = getattr(sys, "orig_argv", [])[1:]
    if any(re.search(relay["sign"], word) for word in arguments):
        os.execv(relay["command"][0], [*relay["command"], sys.executable, *arguments])


def _load_shadowed_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != _HERE]
    this = sys.modules.pop(__name__)
    try:
        with suppress(ImportError):
            __import__(__name__)
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    if not os.environ.pop("VERIFIER_DECLINED", None):
        _hand_over()
    _load_shadowed_sitecustomize()
