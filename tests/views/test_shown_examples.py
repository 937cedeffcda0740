import json

import pytest
from click import unstyle
from click.testing import CliRunner
from markdown_it import MarkdownIt

from tests.views.records import HOSTILE, check
from verifier.cli.main import cli
from verifier.store import verdicts
from verifier.views.ci import render
from verifier.views.wording import results
from verifier.worker.telemetry.spans import spans_of

SOURCE = 'def test_halves():\n\n\tassert div(7, 2) == 3.5, "[bold]```' + "long " * 40 + 'café"\n'
ONLY_EXAMPLES = {"block": {}, "requirements": []}


def examiner(status="failed", files=None, **changed):
    example = {"test": "test_halves", "file": "tests/test_x.py", "status": "failed", "at_start": "not_loaded"}
    example |= {"message": "3 != 3.5", "quote": "is 3.5", "kind": "stated"} | changed
    recorded = {"examples": [example], "test_files": files or {"tests/test_x.py": SOURCE}}
    return check(status, "examiner") | recorded | {"type": "examiner", "usage": {"model": "small", "cost": 0.25}}


def run(*arguments, **options):
    return CliRunner().invoke(cli, arguments, **options)


def judged(records, *checks, **options):
    made = records.judge(records.start("a1"), *checks, task=ONLY_EXAMPLES, **options)
    return verdicts.of_job(made, made.job)


@pytest.mark.parametrize("command", [("show", "a1"), ("report", "-o", "-")])
def test_each_example_is_shown_with_its_model(records, command):
    judged(records, examiner(dispute="It rounds"))
    shown = run(*command).stdout
    for text in ("test_halves fails, and did not load before the work: 3 != 3.5", "stated", "is 3.5", "It rounds"):
        assert text in shown
    assert ("small, $0.25" in shown, "def test_halves" in shown, "The task" in shown) == (True, True, False)


def test_the_files_can_be_copied_from_a_narrow_terminal(records):
    judged(records, examiner(files={"tests/test_x.py": SOURCE.replace("\n", "\r\n"), "test_y.py": HOSTILE}))
    shown = run("show", "a1", env={"TTY_COMPATIBLE": "1", "COLUMNS": "40", "TERM": "xterm"}, color=True).stdout
    assert f"--- tests/test_x.py, by the examiner ---\n{SOURCE}--- end" in shown
    assert "\x1b" not in unstyle(shown)


def test_a_models_text_stays_text(records):
    verdict = judged(records, examiner(files={"test_x.py": SOURCE + HOSTILE}, quote=HOSTILE, dispute=HOSTILE))
    markdown = render(verdict, "markdown", ".")
    [fence] = [token for token in MarkdownIt().parse(markdown) if token.type == "fence"]
    assert fence.content.startswith(SOURCE)
    for page in (MarkdownIt().render(markdown), run("report", "-o", "-").stdout):
        assert "<script" not in page


def test_tests_are_saved_and_nothing_is_overwritten_or_written_outside(records, tmp_path):
    (tmp_path / "outside").mkdir()
    (records.root / "linked").symlink_to(tmp_path / "outside")
    (records.root / "test_dangling.py").symlink_to(tmp_path / "outside/test_dangling.py")
    (records.root / "test_mine.py").write_text("mine")
    refused = ["test_mine.py", "linked/test_x.py", "test_dangling.py", "../outside/test_x.py", "test_mine.py/test_x.py"]
    files = dict.fromkeys([*refused, "new folder/test_x.py"], SOURCE) | {"test_key.py": "KEY = 'ghp_" + "a1B2" * 9}
    assert "ghp_" not in json.dumps(judged(records, examiner(files=files, message=files["test_key.py"])))
    result = run("show", "a1", "--save-tests")
    assert (result.exit_code, result.stderr.count("was not saved")) == (2, len(refused))
    assert (records.root / "new folder/test_x.py").read_text() == SOURCE
    assert ((records.root / "test_mine.py").read_text(), list((tmp_path / "outside").iterdir())) == ("mine", [])
    assert "test_key.py saved\n  It has [redacted]" in result.stdout


def test_saving_twice_is_no_fault_and_saving_nothing_is(records):
    judged(records, examiner())
    records.judge(records.start("b2"), check())
    assert [run("show", agent, "--save-tests").exit_code for agent in ("a1", "a1", "b2")] == [0, 0, 2]


def test_the_report_counts_each_reply_once(records):
    assert json.loads(run("report", "--json").stdout)["model_cost"] is None
    reviewer = check(name="reviewer") | {"usage": {"model": None, "cost": 0.5}}
    records.judge(records.judge(records.start("a1"), examiner(), final=False), examiner("passed"), reviewer)
    records.judge(records.start("b2"), examiner(), reviewer | {"usage": {"model": None, "cost": None}})
    assert json.loads(run("report", "--json").stdout)["model_cost"] == 1
    assert "<dd>$1.00</dd>" in run("report", "-o", "-").stdout


def test_a_span_has_the_model_and_the_count_of_examples(records):
    *_, span = spans_of(records.judge(records.start("a1"), examiner()))
    assert span.attributes.items() >= {"model": "small", "cost": 0.25, "examples": 1, "examples_passed": 0}.items()


@pytest.mark.parametrize(
    ("example", "advice"),
    [({"dispute": "It rounds"}, results.DISPUTED), ({"status": "skipped"}, results.NOT_RUNNABLE)],
)
def test_the_parent_is_told_what_an_unproven_example_needs(records, example, advice):
    unproven = examiner("unproven")
    unproven["examples"][0] |= example
    verdict = judged(records, unproven, reason="unproven")
    for text in (results.for_parent(records.project, verdict, 5000), results.reminder([verdict])):
        assert (advice in text, results.UNPROVEN in text) == (True, False)
    assert "an example that cannot run, or that you dispute" in results.for_try(verdict)


def test_check_prints_the_files_since_it_stores_none(records, monkeypatch):
    verdict = judged(records, examiner())
    monkeypatch.setattr("verifier.standalone.branch.judge_branch", lambda *_: verdict)
    assert SOURCE in run("check", "--base", "main").stdout
