"""On the real binary, the diff keeps to what the host lets agents read."""

import json

from tests.support.shop import DONE, FIX
from verifier.testing import PARENT, call, spawn


def test_the_diff_has_no_line_of_a_file_that_the_host_hides(shop):
    rules = {"permissions": {"deny": ["Read(./private/**)"]}}
    shop.put({".claude/settings.json": json.dumps(rules), "private/local.py": "DEBUG = 1\nSALT = 'made-up-acme'\n"})
    edit = call("Bash", command="""python -c "open('private/local.py', 'a').write('MORE = 1')" """)
    run = shop.play("hooks", {PARENT: [spawn("child", "worker")], "child": [FIX, edit, DONE]})
    assert "private/local.py is left out" in run.shown_to(PARENT) and "n * 2" in run.shown_to(PARENT)
    assert "made-up-acme" not in run.shown_to(PARENT)
