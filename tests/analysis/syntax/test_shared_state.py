import pytest

from tests.support.scene import Scene
from verifier.analysis.syntax.shared_state import changes_shared_state
from verifier.analysis.syntax.sources import Sources

REGISTRY = "R = {}\ndef load():\n    R['a'] = 1\n"
COUNTER = "let count = 0;\nfunction next() {\n  count += 1;\n}\n"


def is_found(folder, path, source, old, new):
    scene = Scene(folder, {path: source})
    scene.edit(path, old, new)
    trees = (scene.start["tree"], scene.workspace.snapshot()["tree"])
    return changes_shared_state(*(Sources.of(scene.workspace, tree) for tree in trees), path)


@pytest.mark.parametrize(
    ("path", "source", "old", "new"),
    [
        ("a.py", "def f():\n    return 1\n", "def f", "@functools.cache\ndef f"),
        ("a.py", REGISTRY + "def get():\n    load()\n    return 1\n", "    load()\n", ""),
        ("a.py", REGISTRY + "def size():\n    return len(R)\n", "len(R)", "len(R) + 1"),
        ("a.py", "N = 0\ndef up():\n    global N\n    N += 1\ndef get():\n    return N\n", "return N", "return -N"),
        ("a.py", "import os\ndef f():\n    pass\n", "pass", "os.environ['A'] = '1'"),
        ("a.py", "class A:\n    @classmethod\n    def f(cls):\n        pass\n", "pass", "cls.made = True"),
        ("a.js", COUNTER + "function read() {\n  return count;\n}\n", "return count", "return -count"),
    ],
)
def test_state_is_found(tmp_path, path, source, old, new):
    assert is_found(tmp_path, path, source, old, new)


@pytest.mark.parametrize(
    ("path", "source", "old", "new"),
    [
        ("a.py", REGISTRY + "def add(a, b):\n    return a + b\n", "a + b", "b + a"),
        ("a.py", "RATES = {'a': 1}\ndef f():\n    return RATES['a']\n", "1}", "2}"),
        ("a.py", "def f(items):\n    found = []\n    found.append(1)\n    return found\n", "(1)", "(2)"),
        ("a.py", "class A:\n    def f(self):\n        self.items.append(1)\n", "(1)", "(2)"),
        ("a.js", COUNTER + "exports.add = (a, b) => a + b;\n", "a + b", "b + a"),
    ],
)
def test_other_code_keeps_none(tmp_path, path, source, old, new):
    assert not is_found(tmp_path, path, source, old, new)
