"""Which scripts are read from GitLab CI, and which of them are left out."""

import pytest

from verifier.runners.ci.gitlab import read_gitlab
from verifier.runners.detection.model import Script

CI = ".gitlab-ci.yml"


def test_a_project_without_the_file_has_no_scripts(project):
    assert read_gitlab(project({"a": ""})) == []


def test_a_job_is_one_script_with_what_it_inherits(project):
    files = {
        CI: """
include: [/ci/base.yml, {local: "ci/jobs/*.yml"}]
variables: {A: top, DB: {value: "$CI_PROJECT_DIR/${A}.db"}, TOKEN: $SECRET, PRICE: $$1}
default: {before_script: [setup]}
.lines: &lines [one, two]
test:
  extends: [.base]
  variables: {A: job}
  script: [*lines, !reference [.base, script], cd $CI_PROJECT_DIR/web, ls $CI_PROJECT_DIR]
  after_script: [clean]
compile: {stage: build, inherit: {default: false, variables: [A]}, script: make}
""",
        "ci/base.yml": ".root: {script: [three]}\n.base: {extends: .root, variables: {A: base, B: 3.10}}",
        "ci/jobs/lint.yml": "spec: {inputs: {}}\n---\nlint: {before_script: [], script: lint}",
    }
    build, lint, test = read_gitlab(project(files))
    assert (build.text, build.env) == ("make", {"A": "top"})
    assert (lint.text, lint.source) == ("lint", "ci/jobs/lint.yml")
    env = {"A": "job", "B": "3.10", "DB": "./job.db", "PRICE": "$1"}
    assert test == Script("setup\none\ntwo\nthree\ncd ./web\nls $CI_PROJECT_DIR", CI, ".", env, f"{CI}:test")


def test_a_matrix_gives_a_script_for_each_set_of_variables(project):
    scripts = read_gitlab(project({CI: "t: {script: t, parallel: {matrix: [{A: [1, 2], B: x}, {A: 3}]}}"}))
    assert [script.env for script in scripts] == [{"A": "1", "B": "x"}, {"A": "2", "B": "x"}, {"A": "3"}]


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ("when: manual", "by hand"),
        ("allow_failure: true", "allowed to fail"),
        ("environment: {name: live}", "environment"),
        ("stage: release", "release"),
        ("only: [tags, schedules]", "does not run"),
        ("except: {refs: [branches]}", "does not run"),
        ("rules: [{if: $CI_COMMIT_TAG}]", "does not run"),
        ("rules: [{if: '$CI_COMMIT_TAG =~ /^v\\d+/'}]", "does not run"),
        ("rules: [{if: '$CI_PIPELINE_SOURCE == \"schedule\" && $X'}]", "does not run"),
        ("rules: [{if: $CI_COMMIT_TAG}, {when: manual}]", "by hand"),
        ("rules: [{if: $CI_COMMIT_TAG == null, when: never}, {when: always}]", "does not run"),
        ("only: [main, tags]", None),
        ("only: [merge_requests]", None),
        ("except: [tags]", None),
        ("allow_failure: {exit_codes: 7}", None),
        ("rules: [{if: $CI_COMMIT_TAG, when: never}, {changes: [a], when: never}, {when: on_success}]", None),
        ("rules: [{if: '$CI_PIPELINE_SOURCE == \"merge_request_event\"'}]", None),
        ("rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]", None),
    ],
)
def test_only_jobs_that_judge_a_change_count(project, keys, why):
    [script] = read_gitlab(project({CI: f"job:\n  script: test\n  {keys}"}))
    assert why in script.left_out_because if why else script.left_out_because is None


def test_a_pipeline_for_tags_is_left_out(project):
    [script] = read_gitlab(project({CI: "workflow: {rules: [{if: $CI_COMMIT_TAG}]}\njob: {script: test}"}))
    assert "does not run" in script.left_out_because


def test_what_comes_from_another_repository_is_named_and_spoils_no_other_job(project):
    text = "include: {project: a/b, file: c.yml}\na: {extends: .theirs, script: a}\nb: {script: b}"
    own, included, extended = read_gitlab(project({CI: text}))
    assert (own.text, own.left_out_because, extended.text) == ("b", None, "")
    assert "outside the project" in included.left_out_because
    assert ".theirs" in extended.left_out_because


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [", "not valid YAML"),
        ("a: [b]", "`a` is not a mapping"),
        ("a: {script: [{echo a: b}]}", "`script` is not text"),
        ("a: {extends: b}\nb: {extends: a}", "extends itself"),
        ("a: {script: !reference [a, script]}", "refers to itself"),
        (f"include: {CI}", "includes itself"),
        ("include: gone.yml", "gone.yml is not in the project"),
        (
            "".join(f".a{n}: {{extends: [.a{n + 1}, .a{n + 1}]}}\n" for n in range(40)) + ".a40:\nb: {extends: .a0}",
            "much",
        ),
        ("a: {script: a, variables: {" + "".join(f"A{n}: $A{n + 1}$A{n + 1}, " for n in range(40)) + "}}", "much"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_is_named(project, text, cause):
    [script] = read_gitlab(project({CI: text}))
    assert (script.text, script.source) == ("", CI)
    assert cause in script.left_out_because
