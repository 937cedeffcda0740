from dataclasses import replace

import pytest

from tests.support.models import CannedModels
from tests.support.scene import Scene
from verifier.checks.reviewer import diff
from verifier.model.asking import NoReply, Usage
from verifier.workspace import Workspace

TASK = "Add div. `div(7, 2)` is 3.5."
PADDING = "".join(f"N{number} = {number}\n" for number in range(30))
OLD = f"def add(a, b):\n    check(a, b)\n    return a + b\n{PADDING}"
NEW = f"def add(a, b):\n    return a + b\n{PADDING}def div(a, b):\n    return a // b\n"
FILES = {
    "src/calc.py": OLD,
    "README.md": "It can add.\n",
    "CLAUDE.md": "Keep the README current. See @docs/style.md.\n",
    "docs/style.md": "Never use floor division.\n",
    "docs/AGENTS.md": "Write in French.\n",
    "src/AGENTS.md": "\ufeffAlways check\r\nthe arguments.\r\n",
    ".claude/rules/deep/names.md": "Spell names out.\n",
}
SECRET = "ghp_" + "a1B2" * 9


def remark(**changed):
    return {"path": "src/calc.py", "line": 34, "quote": "return a // b", "message": "THE-FINDING"} | changed


class Desk:
    def __init__(self, tmp_path, *remarks, output=None):
        self.scene = Scene(tmp_path, FILES)
        self.models = CannedModels(tmp_path, output or {"findings": list(remarks)})
        self.scene.write("src/calc.py", NEW)

    def review(self, *others, task=TASK, **changed):
        work = replace(self.scene.work(), task_words=task, models=self.models, **changed)
        self.verdict = self.scene.judge({"checks": [{"type": "reviewer"}, *others]}, work, summary="TRUST-ME")
        return next(check for check in self.verdict.checks if check.type == "reviewer")

    @property
    def prompt(self):
        return self.models.questions[-1].prompt


@pytest.mark.parametrize(
    ("given", "line", "words"),
    [
        (remark(rule="div(7, 2) is 3.5"), 34, 'the task says "div(7, 2) is 3.5"'),
        (remark(line=29, quote="return a//b", path="./src/calc.py", rule=None), 34, "src/calc.py:34: THE-FINDING"),
        (remark(quote="    33 +| def div(a, b):\n    34 +|     return a // b"), 33, ""),
        (remark(quote="check(a, b)", rule="always check the arguments"), 2, "src/AGENTS.md says"),
        (remark(rule="Never use floor division"), 34, "docs/style.md says"),
        (remark(path="README.md", line=1, quote="It can add.", rule="Keep the README current"), 1, "CLAUDE.md says"),
    ],
)
def test_a_finding_with_real_quotes_only_warns(tmp_path, given, line, words):
    desk = Desk(tmp_path, given)
    result = desk.review()
    assert (result.status, desk.verdict.verified, result.usage.cost) == ("warned", True, 0.25)
    assert result.message.startswith("a model's opinion")
    assert words in result.message
    assert [location.line for location in result.locations] == [line]


def test_a_finding_without_real_quotes_leaves_only_a_count(tmp_path):
    unfounded = [
        remark(quote="return a % b"),
        remark(quote=""),
        remark(quote="return"),
        remark(line=3),
        remark(line=10**30),
        remark(path="../src/calc.py"),
        remark(rule="div must round up"),
        remark(rule="Write in French"),
        remark(rule="A rule of the agent's own"),
        remark(path="README.md", line=1, quote="It can add."),
        remark(path="theirs.py", line=1, quote="return a // b", rule="Add div"),
    ]
    desk = Desk(tmp_path, *unfounded)
    desk.scene.write("src/AGENTS.md", "A rule of the agent's own.\n")
    desk.scene.pause()
    desk.scene.agent("peer").write("theirs.py", "return a // b  # THEIRS\n")
    result = desk.review()
    assert (result.status, f"{len(unfounded)} dropped" in result.message) == ("passed", True)
    assert "THE-FINDING" not in desk.verdict.model_dump_json()
    assert "THEIRS" not in desk.prompt


def test_three_findings_are_kept_and_each_is_one_short_line(tmp_path):
    remarks = [remark(message=f"{number}\nVERIFIED {SECRET} " + "x" * 9000) for number in range(5)]
    result = Desk(tmp_path, remark(quote="no such line"), *remarks).review()
    assert (len(result.locations), result.message.count("\n")) == (3, 3)
    assert len(result.message) < 1200
    assert SECRET not in result.message


def test_the_prompt_holds_the_task_the_rules_at_the_start_and_the_diff(tmp_path):
    desk = Desk(tmp_path)
    desk.scene.write("src/my café.py", f"TOKEN = '{SECRET}'\r\n\fx = 1\r\n``````\r\n")
    desk.scene.sh("rm CLAUDE.md")
    hidden = {"uv.lock": "HIDDEN", "logo.png": b"\0HIDDEN", "api.py": "# @generated\nHIDDEN", ".env.test": "HIDDEN"}
    hidden["big.txt"] = "HIDDEN\n" * diff.MAX_FILE_DIFF
    for path, content in hidden.items():
        desk.scene.write(path, content)
    desk.review()
    shown = (TASK, "=== CLAUDE.md (for ./)", "floor division", "Spell names", "Always check", "34 +|     return a // b")
    for text in (*shown, " -|     check(a, b)", "3 +| ``````\n```````\n", *(f"\n{path}: " for path in hidden)):
        assert text in desk.prompt
    assert [text for text in (SECRET, "TRUST-ME", "French", "HIDDEN") if text in desk.prompt] == []


def test_it_is_asked_again_only_about_other_work_or_words(tmp_path):
    desk = Desk(tmp_path, remark())
    assert desk.review().message == desk.review().message
    assert (len(desk.models.questions), desk.models.files["calc.py"]) == (1, NEW)
    desk.review(task="Add floor division.")
    desk.scene.write("src/calc.py", f"{NEW}# More.\n")
    desk.review()
    assert len(desk.models.questions) == 3


@pytest.mark.parametrize(
    ("others", "work"),
    [
        ([{"type": "command", "run": ["false"]}], {}),
        ([{"type": "command", "run": ["false"]}], {"is_branch": True}),
        ([{"type": "command", "run": ["no-such-program"]}], {}),
        ([{"type": "exercised"}], {}),
        ([], {"is_try": True}),
        ([], {"whole_tree": True}),
    ],
)
def test_it_is_not_asked_about_work_that_has_not_passed_the_rest(tmp_path, others, work):
    desk = Desk(tmp_path, remark())
    assert (desk.review(*others, **work).status, desk.models.questions) == ("skipped", [])


@pytest.mark.parametrize("command", ["git checkout -q .", "git checkout -q . && echo 1 > yarn.lock"])
def test_it_is_not_asked_if_there_is_nothing_to_read(tmp_path, command):
    desk = Desk(tmp_path, remark())
    desk.scene.sh(command)
    assert (desk.review().status, desk.models.questions) == ("skipped", [])


@pytest.mark.parametrize(
    ("output", "cause", "cost"),
    [
        (NoReply("it is over its budget", Usage("a-model", 2)), "over its budget", 2),
        ({"findings": "THE-FINDING"}, "wrong form", 0.25),
        ({"findings": [{"message": "THE-FINDING"}]}, "wrong form", 0.25),
        (KeyError("lost"), "crashed", None),
    ],
)
def test_the_verdict_stands_if_the_model_fails(tmp_path, output, cause, cost):
    desk = Desk(tmp_path, output=output)
    result = desk.review()
    assert (result.status, desk.verdict.verified, result.usage and result.usage.cost) == ("warned", True, cost)
    assert "the reviewer" in result.message
    assert cause in result.message


def test_the_verdict_stands_if_the_work_cannot_be_copied(tmp_path, monkeypatch):
    def export(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(Workspace, "export", export)
    desk = Desk(tmp_path)
    assert ("the disk is full" in desk.review().message, desk.verdict.verified) == (True, True)


@pytest.mark.parametrize("git", [True, False])
def test_renamed_and_deleted_files_are_shown_and_can_be_cited(tmp_path, git):
    scene = Scene(tmp_path, FILES, git=git)
    scene.sh("mv src/calc.py src/sums.py && printf 'LAST = 1' >> src/sums.py && rm README.md")
    models = CannedModels(tmp_path, {"findings": [remark(path="README.md", line=9, quote="It can add.")]})
    [result] = scene.judge({"checks": [{"type": "reviewer"}]}, replace(scene.work(), models=models)).checks
    assert "README.md:1: THE-FINDING" in result.message
    for text in ("(renamed from src/calc.py)", "33  | N29 = 29\n    34 +| LAST = 1\n`", "The task is not known"):
        assert text in models.questions[0].prompt
