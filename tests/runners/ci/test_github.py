"""Which scripts are read from GitHub workflows, and which of them are left out."""

import json

import pytest

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.ci.github import read_workflows
from verifier.runners.detection.model import Script

CI = ".github/workflows/ci.yml"
BOMB = "a0: &a0 {x: y}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(40))


def workflow(*steps, on="push", **job):
    return {CI: json.dumps({"on": on, "jobs": {"test": {"steps": steps, **job}}}, indent="\t")}


def kept(top):
    return [script.text for script in read_workflows(top) if not script.left_out_because]


def test_steps_get_their_folder_and_variables(project):
    text = """\ufeff
on: [pull_request]
env: {A: workflow, B: workflow, TOKEN: plain, VERSION: 3.10, DEBUG: no}
defaults: {run: {working-directory: café au lait}}
jobs:
  test:
    env: &shared {B: job, TOKEN: "${{ secrets.TOKEN }}"}
    steps:
      - uses: actions/checkout@v4
      - run: |
          echo "DB=:memory:" >> $GITHUB_ENV
          echo "A=$(date)" >> "$GITHUB_ENV"
      - if: runner.os == 'Windows'
        run: echo "DB=windows" >> $GITHUB_ENV
      - run: check ${{ env.B }} ${{ github.workspace }}/x ${{ github.sha }} ${{ github.actor }}
        working-directory: ${{ github.workspace }}/a/b
        env: {<<: *shared, B: step}
  other:
    steps: [{run: lint}]
"""
    first, _, check, lint = read_workflows(project({CI: text.replace("\n", "\r\n")}))
    env = {"B": "step", "VERSION": "3.10", "DEBUG": "no", "DB": ":memory:"}
    assert check == Script(f"check step ../../x HEAD {UNKNOWN}", CI, "a/b", env, first.job)
    assert (first.folder, "DB" in first.env) == ("café au lait", False)
    assert (lint.job != first.job, "DB" in lint.env, lint.env["A"]) == (True, False, "workflow")


def test_a_matrix_gives_each_different_command_once(project):
    matrix = {
        "os": ["windows-latest", "ubuntu-latest"],
        "part": ["a", "b", "c"],
        "exclude": [{"part": "c"}],
        "include": [{"part": "b", "flag": "-x"}, {"os": "windows-latest", "part": "w"}, {"part": "new", "soft": True}],
    }
    job = {"runs-on": "${{ matrix.os || 'ubuntu-latest' }}", "continue-on-error": "${{ matrix.soft }}"}
    steps = [
        {"run": "build"},
        {"run": "test ${{ matrix.part }}${{ matrix.flag }}"},
        {"run": "lint ${{ matrix.part }}", "if": "matrix.part == 'a'"},
    ]
    assert kept(project(workflow(*steps, strategy={"matrix": matrix}, **job))) == [
        "build",
        "test a",
        "test b-x",
        "lint a",
    ]


@pytest.mark.parametrize("matrix", ["${{ fromJSON(needs.a.outputs.b) }}", {"n": "${{ fromJSON(needs.a.outputs.b) }}"}])
def test_a_computed_matrix_is_unknown(project, matrix):
    assert kept(project(workflow({"run": "t ${{ matrix.n }}"}, strategy={"matrix": matrix}))) == [f"t {UNKNOWN}"]


def test_variants_past_the_limit_are_named(project):
    top = project(workflow({"run": "t ${{ matrix.n }}"}, strategy={"matrix": {"n": list(range(30))}}))
    assert len(kept(top)) == 20
    assert "first 20" in read_workflows(top)[-1].left_out_because


@pytest.mark.parametrize(
    ("on", "runs"),
    [
        ("merge_group", True),
        ({"push": {"branches": ["main"], "tags": ["*"]}}, True),
        ({"push": {"paths": ["a"]}}, True),
        ({"pull_request_target": None, "schedule": [{"cron": "0 0 * * *"}]}, True),
        ({"push": {"tags": ["v*"]}}, False),
        ({"push": {"tags": ["v*"], "branches-ignore": ["**"]}}, False),
        ({"pull_request": {"types": ["closed"]}}, False),
        (["release", "workflow_dispatch"], False),
    ],
)
def test_only_workflows_that_judge_a_change_count(project, on, runs):
    [script] = read_workflows(project(workflow({"run": "test"}, on=on)))
    assert (script.left_out_because is None) == runs


@pytest.mark.parametrize(
    ("condition", "runs"),
    [
        (False, False),
        ("${{ false }}", False),
        ("failure()", False),
        ("steps.a.outcome == 'failure'", False),
        ("startsWith(github.ref, 'refs/tags/') && needs.a.outputs.b", False),
        ("contains(github.ref, 'refs/tags')", False),
        ("github.ref_type == 'tag'", False),
        ("needs.a.outputs.b && github.event_name == 'schedule'", False),
        ("github.event_name != 'push' && github.event_name != 'pull_request'", False),
        ("runner.os == 'Windows'", False),
        ("success() || failure()", True),
        ("${{ !cancelled() && needs.changes.outputs.changed == 'true' }}", True),
        ("!startsWith(github.ref, 'refs/tags/')", True),
        ("github.event_name != 'schedule'", True),
        ("github.event_name == 'release' || github.ref == 'refs/heads/main'", True),
        ("runner.os != 'Windows'", True),
        ("!contains(github.event.head_commit.message, 'it''s skipped')", True),
        ("a[0] ) (", True),
    ],
)
def test_a_condition_leaves_a_step_out_only_if_it_cannot_hold(project, condition, runs):
    [script] = read_workflows(project(workflow({"run": "test", "if": condition}, on=["push", "pull_request"])))
    assert (script.left_out_because is None) == runs


@pytest.mark.parametrize(
    ("job", "step", "why"),
    [
        ({"environment": "production"}, {}, "environment"),
        ({"runs-on": ["self-hosted", "Windows"]}, {}, "Windows"),
        ({}, {"continue-on-error": True}, "allowed to fail"),
        ({"defaults": {"run": {"shell": "pwsh"}}}, {}, "shell"),
        ({}, {"working-directory": "a/../.."}, "outside"),
        ({}, {"working-directory": "${{ runner.temp }}"}, "only known"),
    ],
)
def test_a_step_says_why_it_is_left_out(project, job, step, why):
    [script] = read_workflows(project(workflow({"run": "test", **step}, **job)))
    assert why in script.left_out_because


def test_a_failure_that_is_only_put_off_counts(project):
    steps = (
        {"run": "lint", "id": "a", "continue-on-error": True},
        {"run": "exit 1", "if": "steps.a.outcome == 'failure'"},
    )
    assert kept(project(workflow(*steps))) == ["lint"]


def test_local_actions_and_workflows_are_followed(project):
    files = {
        CI: "on: push\njobs: {a: {uses: ./.github/workflows/shared.yaml, with: {part: api}}}",
        ".github/workflows/shared.yaml": """
on: {workflow_call: {inputs: {part: {}, slow: {type: boolean, default: false}}}}
jobs:
  b:
    steps:
      - {uses: ./tools/check, with: {part: "${{ inputs.part }}"}}
      - {run: slow, if: inputs.slow}
      - run: last
""",
        "tools/check/action.yml": """
inputs: {part: {}, level: {default: strict}}
runs:
  using: composite
  steps:
    - {run: "${{ github.action_path }}/go ${{ inputs.part }} ${{ inputs.level }}", shell: "bash -e {0}"}
    - {run: echo A=b >> $GITHUB_ENV, shell: bash}
    - uses: ./tools/check
""",
    }
    check, _, loop, slow, last = read_workflows(project(files))
    assert (check.text, check.source) == ("./tools/check/go api strict", "tools/check/action.yml")
    assert "calls itself" in loop.left_out_because
    assert "inputs.slow" in slow.left_out_because
    assert (last.env, last.job, last.left_out_because) == ({"A": "b"}, check.job, None)


@pytest.mark.parametrize(
    ("uses", "inputs", "commands"),
    [
        ("astral-sh/ruff-action@v3", {}, ["ruff check ."]),
        ("astral-sh/ruff-action@v3", {"args": "format --check", "src": "a\nb"}, ["ruff format --check a b"]),
        ("psf/black@stable", {}, ["black --check --diff ."]),
        ("isort/isort-action@v1", {"sort-paths": "src"}, ["isort --check-only --diff src"]),
        ("golangci/golangci-lint-action@v8", {"install-only": True}, []),
        (
            "codespell-project/actions-codespell@v2",
            {"skip": "*.js", "check_hidden": True},
            ["codespell --skip '*.js' --check-hidden"],
        ),
        ("actions-rs/cargo@v1", {"command": "test", "args": "--all"}, ["cargo test --all"]),
        ("nick-fields/retry@v3", {"command": "a\nb"}, ["a\nb"]),
        ("someone/ssh@v1", {"command": "make test"}, []),
    ],
)
def test_known_actions_become_their_commands(project, uses, inputs, commands):
    assert kept(project(workflow({"uses": uses, "with": inputs}))) == commands


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("on: [", "not valid YAML"),
        ("on: !!python/name:os.system", "not valid YAML"),
        ("- a", "not a mapping"),
        ("on: push\njobs: [a]", "`jobs` is not a mapping"),
        ("on: push\njobs: {a: {steps: [{run: [a]}]}}", "`run` is not text"),
        ("#" * 600_000, "more than 500,000"),
        ("[" * 5000, "nested too deeply"),
        ("a: &a [*a]", "expands to too much"),
        (BOMB, "expands to too much"),
        (workflow({"run": "a"}, strategy={"matrix": dict.fromkeys("abcdefgh", tuple(range(9)))})[CI], "combinations"),
        (workflow(*[{"run": "echo A=${{ env.A }}${{ env.A }} >> $GITHUB_ENV"}] * 60, env={"A": "a"})[CI], "too much"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_is_named_and_spoils_no_other(project, text, cause):
    bad, good = read_workflows(project({".github/workflows/bad.yml": text} | workflow({"run": "test"})))
    assert (bad.text, bad.source, good.text) == ("", ".github/workflows/bad.yml", "test")
    assert cause in bad.left_out_because
