"""What one check has read of a snapshot's tests serves the next, and changes nothing that it finds."""

from tests.support.scene import Scene, put
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.python import PythonFile
from verifier.analysis.syntax.sources import Sources

PATH = "tests/test_sums.py"
TEST = "from helpers import check\n\n\ndef test_one():\n    check(1)\n"
HELPER = "def check(value):\n    assert value == 1\n"


def parsed(scene, tree=None):
    return ParsedTests(Sources.of(scene.workspace, tree or scene.start["tree"]))


def test_a_file_is_read_once_in_a_snapshot(tmp_path, monkeypatch):
    scene = Scene(tmp_path, {PATH: TEST, "tests/helpers.py": HELPER})
    [first] = parsed(scene).tests([PATH])
    monkeypatch.setattr(PythonFile, "tests", None)
    [second] = parsed(scene).tests([PATH])
    assert (second.names, second.body) == (first.names, first.body)


def test_a_file_is_read_again_where_its_helper_differs(tmp_path):
    scene = Scene(tmp_path, {PATH: TEST, "tests/helpers.py": HELPER})
    assert parsed(scene).tests([PATH])[0].body.assertions
    put(scene.root, {"tests/helpers.py": "def check(value):\n    pass\n"})
    assert not parsed(scene, scene.workspace.snapshot()["tree"]).tests([PATH])[0].body.assertions


def test_a_setting_skips_a_test_only_for_those_who_ask_about_settings(tmp_path):
    path = "tests/never_collected.py"
    scene = Scene(tmp_path, {path: TEST})
    assert [len(parsed(scene).tests([path])[0].body.skips) for _ in range(2)] == [1, 1]
    assert not parsed(scene).written_in([path])[0].body.skips


def test_each_reader_learns_of_a_helper_that_cannot_be_read(tmp_path):
    scene = Scene(tmp_path, {PATH: TEST, "tests/helpers.py": b"\0"})
    for reader in (parsed(scene), parsed(scene)):
        reader.tests([PATH])
        assert list(reader.sources.read_errors) == ["tests/helpers.py"]
