from pathlib import Path

import pytest

from verifier.errors import CannotJudge
from verifier.runners.registry import source_for
from verifier.runners.results import sources


@pytest.mark.parametrize(
    ("given", "run"),
    [
        ("pytest --junitxml={junit}", "pytest --junitxml=/s/junit.xml"),
        ("go test -json ./...", "go test -json ./..."),
        ("cargo test -q -- x", "cargo test --no-fail-fast -- x"),
        ("npx jest --json --outputFile old", "npx jest --outputFile=/s/report.json --json"),
        (
            "npm test -- --reporter json",
            "npm test -- --outputFile.json=/s/report.json --reporter=default --reporter json",
        ),
    ],
)
def test_results_are_sent_where_they_will_be_read(given, run):
    assert source_for(given.split(), None).prepare(Path("/w"), Path("/w"), Path("/s")) == run.split()


@pytest.mark.parametrize("given", ["pytest", "go test ./...", "npm test", "cargo build"])
def test_other_commands_give_only_an_exit_status(given):
    assert source_for(given.split(), None) is None


def test_results_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_RESULT_BYTES", 5)
    (tmp_path / "junit.xml").write_text("<testsuite/>")
    with pytest.raises(CannotJudge, match="larger than the limit"):
        list(source_for(["{junit}"], None).read(tmp_path, tmp_path, tmp_path))
