"""Each recording is what a real tool printed about the two files `src/old.*` and `src/new.*`."""

import re
from pathlib import Path

import pytest

from verifier.runners.linting.model import WHOLE_FILE
from verifier.runners.linting.reading import read_lint_output

RECORDINGS = sorted(Path(__file__).with_name("lint_outputs").iterdir())
FORMATTERS = re.compile(r"black|isort|prettier|biome-ci|format|fmt")


def locate(printed, _):
    path = printed.removeprefix("{root}/").removeprefix("./")
    return path if re.fullmatch(r"src/(old|new|é b)\.\w+|\w+\.toml", path) else None


def read(text):
    return read_lint_output(text.splitlines(), locate)


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)
def test_both_files_are_named_and_nothing_else(recording):
    output = read(recording.read_text(encoding="utf-8"))
    assert {Path(finding.path).stem for finding in output.findings} == {"old", "new"}
    assert (output.errors, output.stopped_early) == ((), False)
    lines = [finding.line for finding in output.findings]
    if FORMATTERS.search(recording.stem):
        assert lines == [WHOLE_FILE, WHOLE_FILE]
    else:
        assert WHOLE_FILE not in lines


@pytest.mark.parametrize(
    "line", ["Would reformat: src/é b.py", "Diff in {root}/src/é b.rs at line 3:", "   1) src/é b.php", "src/é b.go"]
)
def test_a_name_may_have_spaces(line):
    assert [Path(finding.path).stem for finding in read(line).findings] == ["é b"]


@pytest.mark.parametrize(
    "text",
    [
        "Failed to parse pyproject.toml",
        "ruff format --check src/new.py",
        "+ # format as in src/new.py",
        "error: cannot format src/new.py here",
        "src/new.js\nModule not found. For more information, see the manual",
    ],
)
def test_a_file_that_is_only_mentioned_is_no_finding(text):
    assert read(text).findings == ()


def test_an_error_beside_an_unformatted_file_is_kept():
    error = "[error] src/new.js: SyntaxError: Unexpected token (1:5)"
    output = read(f"Checking formatting...\n[warn] src/old.js\n{error}\n[error] > 1 | var (")
    assert ([finding.path for finding in output.findings], output.errors) == (["src/old.js"], (error,))


def test_a_note_with_a_rule_is_a_finding():
    notes = "src/new.sh:2:6: note: Double quote this. [SC2086]\nsrc/new.py:1: note: See the manual [misc]"
    assert [finding.path for finding in read(notes).findings] == ["src/new.sh"]
