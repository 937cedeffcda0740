"""Small projects for the checks that run programs."""

import os
import sys
import sysconfig
import venv
from pathlib import Path

from editables import EditableProject

from tests.support.scene import environment
from verifier.execution.local import LocalExecutor
from verifier.execution.model import Program

PYTEST = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors", "--junitxml={junit}"]
OWN_PYTEST = [".venv/bin/python", *PYTEST[1:]]
# Plugins take longer to load than these suites take to run.
QUICK = {"env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}}

CODE = "def add(a, b):\n    return a + b\n\n\ndef mul(a, b):\n    return a - b\n"
IMPORT = "from calc import add, mul\n"
TEST_ADD = "def test_add():\n    assert add(2, 3) == 5\n"
TEST_MUL = "def test_mul():\n    assert mul(2, 3) == 6\n"
CALC = {"calc.py": CODE, "test_calc.py": IMPORT + TEST_ADD + TEST_MUL}
"""`mul` is wrong, so one of the two tests fails."""
SRC_CALC = {"src/calc/__init__.py": CODE, "tests/test_calc.py": CALC["test_calc.py"]}

_FINDER = """
import importlib.util, sys
MAPPING = {{"calc": {folder!r}}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


def runner(scene, project=None):
    end = scene.workspace.snapshot()
    return LocalExecutor(scene.workspace, scene.start, end, environment(), None, project=project or scene.root)


def sh(line, **keys):
    return Program(("sh", "-c", line), 60, **keys)


def at_start(scene, program):
    return runner(scene).run(program, scene.start["tree"])


def fingerprint(root):
    """The mode and content of everything in a folder, but for git's own."""
    found = {}
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        for path in (Path(folder, name) for name in subfolders + files):
            content = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
            found[str(path.relative_to(root))] = (oct(path.lstat().st_mode), content)
    return found


def install(root, how="path"):
    """Make `.venv`, with pytest and with `src/calc` as one kind of installer leaves it."""
    venv.create(root / ".venv", symlinks=True)
    [site] = root.glob(".venv/lib/*/site-packages")
    (site / "tools.pth").write_text(sysconfig.get_path("purelib"))
    if how == "path":
        (site / "__editable__.calc.pth").write_text(str(root / "src"))
    elif how == "finder":
        (site / "__editable___calc_finder.py").write_text(_FINDER.format(folder=str(root / "src/calc")))
        (site / "__editable__.calc.pth").write_text("import __editable___calc_finder")
    elif how == "editables":
        project = EditableProject("calc", root)
        project.map("calc", "src/calc")
        # .pth files are read in name order, and the one that this writes imports the library.
        (site / "tools.pth").rename(site / "0-tools.pth")
        for name, content in project.files():
            (site / name).write_text(content)
    elif how == "unknown finder":
        (site / "redirect.py").write_text(_FINDER.format(folder=str(root / "src/calc")))
        (site / "redirect.pth").write_text("import redirect")
    elif how == "copy":
        for folder in ("calc", "calc-1.dist-info"):
            (site / folder).mkdir()
        (site / "calc/__init__.py").write_bytes((root / "src/calc/__init__.py").read_bytes())
        (site / "calc-1.dist-info/RECORD").write_text("calc/__init__.py,,\n")
        (site / "calc-1.dist-info/direct_url.json").write_text(f'{{"dir_info": {{}}, "url": "{root.as_uri()}"}}')
