"""Hands the command line of a test runner to verifier's relay, which starts it again with more options."""

import json
import os
import re
import sys


def start(folder: str, *_: object) -> None:
    if os.environ.pop("VERIFIER_DECLINED", None):
        return
    with open(os.path.join(folder, "relay.json"), encoding="utf-8") as file:
        relay = json.load(file)
    # Python before 3.10 does not keep its own options.
    arguments = getattr(sys, "orig_argv", [])[1:]
    if any(re.search(relay["sign"], word) for word in arguments):
        os.execv(relay["command"][0], [*relay["command"], sys.executable, *arguments])
