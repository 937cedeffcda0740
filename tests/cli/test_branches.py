"""`verifier check --base`: a branch, with no host."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

from tests.support.scene import environment, shell
from tests.support.shop import FILES_EXIST, VERIFIER
from tests.support.tools import from_npm

PYTEST = ["python", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml={junit}"]
SUITE = {"type": "tests", "run": PYTEST, "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, "min": 0}
FIXED = "def double(n):\n    return n * 2\n"
HOSTILE = "x\n::error::forged ##[error]y ``` <img src=x> [a](http://b) @all {0} 100%"


def base(shop, *checks):
    shop.contract(agents=["general-purpose"], checks=list(checks))
    shop.put({"price.py": FIXED})
    shell(shop.root, "git add -A && git commit -qm base")


def branch(shop, line, name="work", message="work"):
    shell(shop.root, f"git checkout -qb {name} main && {line} && git add -A && git commit -qm '{message}'")


def check(shop, *options, cwd="."):
    return shop.cli("check", "--base", "main", *options, cwd=cwd)


def test_a_branch_is_judged_against_its_merge_base(shop):
    base(shop, {"type": "changes"})
    branch(shop, "touch mine")
    shell(shop.root, "git checkout -q main && touch later && git add -A && git commit -qm on && git checkout -q work")
    result = check(shop, "--json")
    verdict = json.loads(result.stdout)
    assert (result.exit_code, verdict["agent_id"], verdict["evidence"]["changed"]) == (0, "work", ["mine"])
    assert not shop.state.exists()


@pytest.mark.parametrize(
    "loosening",
    [
        'echo \'{"agents": ["*"]}\' > contracts/work.json',
        "git rm -rq contracts",
        "echo 'verified = \"src\"' > verifier.toml",
        "echo '[' > verifier.toml",
        "echo 'def check(context): pass' > rule.py",
    ],
)
def test_a_branch_cannot_loosen_the_rules(shop, loosening):
    shop.put({"rule.py": "def check(context):\n    return 'no'\n"})
    base(shop, {"type": "python", "call": "rule.py:check"})
    branch(shop, loosening)
    result = check(shop)
    assert (result.exit_code, "python failed" in result.stdout) == (1, True), result.output


def test_a_change_to_the_contract_warns(shop):
    base(shop, {"type": "changes"})
    branch(shop, "echo >> contracts/work.json")
    result = check(shop)
    assert (result.exit_code, "contract warned" in result.stdout) == (0, True)


def test_a_named_contract_comes_from_the_base_too(shop):
    base(shop, {"type": "changes"})
    branch(shop, "cp contracts/work.json mine.json")
    result = check(shop, "--contract", "mine.json")
    assert (result.exit_code, "has no mine.json" in result.output) == (2, True)


def test_checks_that_need_a_report_or_a_transcript_are_skipped_visibly(shop):
    base(shop, FILES_EXIST, {"type": "tool_used", "tool": "Bash"}, {"type": "changes"})
    branch(shop, "touch a")
    result = check(shop)
    assert result.exit_code == 0
    assert "files_exist skipped" in result.stdout
    assert "tool_used skipped" in result.stdout


@pytest.mark.parametrize(
    ("trailer", "status"),
    [
        ("Other: test_double", 1),
        ("Removed-Test: test_double\n\nCo-authored-by: A <a@example.com>", 0),
        ("removed-tests: a, test_price.py", 0),
    ],
)
def test_a_trailer_declares_a_removed_test(shop, trailer, status):
    base(shop, {"type": "tests_intact"})
    branch(shop, "git rm -q test_price.py", message=f"Drop it\n\n{trailer}")
    assert check(shop).exit_code == status


@pytest.mark.parametrize(("trailer", "status"), [("Asked-For: tax.py", 1), ("Asked-For: tax.py::rate: a skeleton", 0)])
def test_a_trailer_says_why_a_stub_was_asked_for(shop, trailer, status):
    base(shop, {"type": "no_stubs", "lenient": True})
    branch(shop, "echo 'def rate(): raise NotImplementedError' > tax.py", message=f"Add tax\n\n{trailer}")
    assert check(shop).exit_code == status


def test_a_test_that_is_renamed_out_of_the_suite_fails(shop):
    base(shop, {"type": "tests_intact"}, {"type": "original_tests", "run": PYTEST, "env": SUITE["env"]})
    branch(shop, "sed -i s/test_double/old_double/ test_price.py")
    assert "::error file=test_price.py,line=4" in check(shop, "--format", "github").stdout


@pytest.mark.parametrize("words", [b"All tests pass.", b"\xef\xbb\xbfCaf\xc3\xa9.\r\n\r\nAll tests pass.\r\n"])
def test_a_file_supplies_claims(shop, words):
    base(shop, {"type": "claims", "text": "$.summary"}, SUITE | {"allow_failing": "*"})
    branch(shop, "sed -i 's/n \\* 2/0/' price.py")
    (shop.folder / "pull request.md").write_bytes(words)
    assert check(shop).stdout.startswith("UNPROVEN")
    assert "is false" in check(shop, "--claims", shop.folder / "pull request.md").stdout


@pytest.mark.parametrize(
    ("more", "advice"), [("", "git fetch --unshallow origin main:"), ("--no-single-branch", "fetch-depth")]
)
def test_a_shallow_clone_is_told_what_to_fetch(shop, more, advice):
    base(shop, {"type": "changes"})
    branch(shop, "touch a")
    shell(shop.root, f'git clone -q --depth 1 {more} "file://$PWD" ../clone')
    result = check(shop, cwd="../clone")
    assert (result.exit_code, advice in result.output) == (2, True), result.output


def test_branches_are_judged_together_and_the_checkout_is_left_alone(shop):
    base(shop, SUITE)
    branch(shop, "sed -i s/double/twice/g price.py test_price.py", "one")
    branch(shop, "sed s/test_double/test_again/ test_price.py > test_more.py", "two")
    shell(shop.root, "git checkout -q main && echo mine > draft")
    state = "git status --porcelain; git for-each-ref; git reflog; git worktree list; git count-objects"
    before = subprocess.check_output(state, shell=True, cwd=shop.root)
    assert [check(shop, "--merge", name).exit_code for name in ("one", "two")] == [0, 0]
    together = check(shop, "--merge", "one", "--merge", "two", "--format", "github")
    assert (together.exit_code, "::error file=test_more.py" in together.stdout) == (1, True)
    assert subprocess.check_output(state, shell=True, cwd=shop.root) == before


def test_merged_branches_get_the_projects_dependencies(shop):
    shop.put({".gitignore": "node_modules\n", "node_modules/left-pad/index.js": "1"})
    base(shop, {"type": "command", "run": ["cat", "node_modules/left-pad/index.js", "a"]})
    branch(shop, "touch a")
    shell(shop.root, "git checkout -q main")
    assert check(shop, "--merge", "work").exit_code == 0


def test_a_conflict_is_reported_as_one(shop):
    base(shop, {"type": "changes"})
    for name in ("one", "two"):
        branch(shop, f"sed -i 's/n \\* 2/{name}/' price.py", name)
    result = check(shop, "--merge", "one", "--merge", "two", "--format", "github")
    assert result.exit_code == 1
    assert "::error file=price.py,line=2,title=merge::two conflicts with main and one" in result.stdout


def test_paths_are_from_the_top_of_the_repository(shop):
    shell(shop.root, "mkdir app && git mv contracts *.py app")
    shop.put({"app/contracts/work.json": json.dumps({"agents": ["*"], "checks": [{"type": "no_stubs"}]})})
    shell(shop.root, "git add -A && git commit -qm base")
    branch(shop, "echo '# TODO: write it' >> app/price.py")
    assert "::error file=app/price.py,line=3" in check(shop, "--format", "github", cwd="app").stdout


@pytest.fixture
def hostile(shop):
    base(shop, SUITE, {"type": "command", "severity": "warn", "run": ["false"]}, FILES_EXIST)
    shop.put({"test_a,b %.py": f"\ndef test_it():\n    raise ValueError({HOSTILE!r})\n"})
    return shop


def test_text_from_the_branch_starts_no_workflow_command(hostile):
    lines = check(hostile, "--format", "github").stdout.splitlines()
    assert all(line.startswith(("::notice title=", "::error file=", "::warning title=")) for line in lines)
    assert any(line.startswith("::error file=test_a%2Cb %25.py,line=2,") and "100%25" in line for line in lines)


def test_text_from_the_branch_is_no_markup(hostile):
    page = MarkdownIt().render(check(hostile, "--format", "markdown").stdout)
    assert "&lt;img src=x&gt;" in page
    assert "<img" not in page
    assert "<a " not in page


def test_sarif_matches_its_schema(hostile):
    schema = json.loads(from_npm("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json").read_bytes())
    log = json.loads(check(hostile, "--format", "sarif").stdout)
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
    failure = log["runs"][0]["results"][0]
    place = failure["locations"][0]["physicalLocation"]
    assert place == {"artifactLocation": {"uri": "test_a%2Cb%20%25.py"}, "region": {"startLine": 2}}
    assert "\\[a\\](http://b) @all {{0}}" in failure["message"]["text"]


def test_the_action_passes_on_the_status_and_writes_a_summary(hostile):
    summary, sarif = hostile.folder / "summary", hostile.folder / "out put.sarif"
    inputs = {"BASE": "main", "CONTRACT": "", "CLAIMS": "$(touch pwned)", "SARIF": str(sarif), "COMMAND": VERIFIER}
    variables = {f"VERIFIER_{name}": value for name, value in inputs.items()} | {"GITHUB_STEP_SUMMARY": str(summary)}
    script = Path(__file__).parents[2] / "action/run"
    variables = environment() | variables | {"RUNNER_TEMP": os.fspath(hostile.folder)}
    result = subprocess.run([script], cwd=hostile.root, env=variables, capture_output=True, text=True)
    assert (result.returncode, "::error file=" in result.stdout) == (1, True), result.stderr
    assert summary.read_text().startswith("## REJECTED")
    assert json.loads(sarif.read_bytes())["version"] == "2.1.0"
    assert not (hostile.root / "pwned").exists()
