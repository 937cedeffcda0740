"""Which of a project's own commands the starter runs, and which it leaves out."""

import json
import shlex

import pytest

from tests.support.scene import put
from verifier.runners.survey import survey_folder

TESTS = {"test_a.py": "def test_a(): ...\n"}


def workflow(*steps, **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    jobs = {"ci": {"runs-on": "ubuntu-latest", "steps": steps} | job}
    return {".github/workflows/ci.yml": json.dumps({"on": ["pull_request"], "jobs": jobs})}


def package(folder=".", scripts=None, **fields):
    content = {"name": folder.rpartition("/")[2], "scripts": scripts or {}} | fields
    return {f"{folder}/package.json": json.dumps(content)}


def line(program):
    """Return a program as a shell line, without the options that verifier adds."""
    ours = ("-q", "--maxfail=0", "--continue-on-collection-errors", "--junitxml={junit}", "--keep-going", "--silent")
    variables = [f"{name}={value}" for name, value in program.env.items()]
    text = shlex.join([*variables, *(word for word in program.run if word not in ours)])
    return text if program.folder == "." else f"{program.folder}: {text}"


@pytest.fixture
def found(tmp_path):
    def look(files):
        put(tmp_path, files)
        return survey_folder(tmp_path)

    return look


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Makefile": "test:\n\tDB=:memory: python -m pytest\n"}, "make test"),
        (
            {"Makefile": "\ufeffPY ?= python3\r\nexport DB = x\r\ntest:\r\n\t@$(PY) -m \\\r\n\t  pytest $(ARGS)\r\n"},
            "make test",
        ),
        ({"Makefile": "PY := $(shell which python)\ntest: ; $(PY) -m pytest\n"}, "make test"),
        ({"Makefile": "include rules.mk\n", "rules.mk": "test: unit\nunit:\n\tuv run --frozen pytest\n"}, "make test"),
        ({"Makefile": "test:\n\t./run.sh\n", "run.sh": '#!/bin/sh\nexec pytest "$@"\n'}, "make test"),
        (
            {"Makefile": "test: install lint\n\tpytest\ninstall:\n\tpip install .\nlint:\n\tflake8\n"},
            "make --assume-old=install --assume-old=lint test",
        ),
        ({"justfile": "db := 'x'\n\n[group('a')]\ntest *args:\n    DB={{db}} pytest {{args}}\n"}, "just test"),
        (package(scripts={"test": "DB=x pytest"}), "npm test"),
        (
            workflow("bash ci/unit.sh -v") | {"ci/unit.sh": 'cd "$(dirname "$0")/.."\nDB=x pytest "$@"'},
            "bash ci/unit.sh -v",
        ),
        ({"scripts/test.sh": "#!/usr/bin/env bash\nexport DB=x\npytest\n"}, "bash scripts/test.sh"),
    ],
)
def test_a_rule_or_script_is_run_whole_and_no_bare_runner_beside_it(found, files, command):
    [suite] = found(TESTS | files).runners
    assert (line(suite), suite.runner, suite.label) == (command, "pytest", "pytest")
    assert suite.defined_in


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, "python -m pytest"),
        ({"pytest.toml": ""}, "python -m pytest"),
        (workflow("uv run --python=3.10 --isolated -- pytest -W error", env={"DB": "x"}), "DB=x pytest -W error"),
        ({"tox.ini": "[testenv]\nsetenv =\n  DB = x\ncommands = pytest {posargs}\n"}, "DB=x pytest"),
        (
            {"tox.ini": "[testenv]\nsetenv = DB=x\ncommands = pytest\n", "Makefile": "test:\n\ttox -e py310\n"},
            "DB=x pytest",
        ),
        (
            {"noxfile.py": "import nox\n@nox.session\ndef tests(s):\n    s.run('pytest', env={'DB': 'x'})\n"},
            "DB=x pytest",
        ),
        ({"pyproject.toml": "[tool.pdm.scripts]\ntest = {cmd = 'pytest', env = {DB = 'x'}}\n"}, "DB=x pytest"),
        (
            {"pyproject.toml": "[tool.hatch.envs.default]\nenv-vars.DB = 'x'\nscripts.test = 'pytest {args}'\n"},
            "DB=x pytest",
        ),
        ({"Taskfile.yml": "tasks: {test: {env: {DB: x}, cmds: ['pytest {{.CLI_ARGS}}']}}"}, "DB=x pytest"),
        ({".gitlab-ci.yml": "test:\n  script:\n    - export DB=x\n    - pytest\n"}, "DB=x pytest"),
        (
            workflow("sh ci.sh") | {"ci.sh": "pip install .\n. ./test.env\npytest", "test.env": "export DB=x"},
            "DB=x pytest",
        ),
    ],
)
def test_a_line_is_taken_with_its_variables_where_the_whole_cannot_run(found, files, command):
    assert list(map(line, found(TESTS | files).runners)) == [command]


@pytest.mark.parametrize("step", ["pytest", "pytest docs", "make test-ci"])
def test_ci_does_not_take_the_place_of_a_command_that_protects_data(found, step):
    makefile = {"Makefile": "test:\n\tDB=:memory: pytest\ntest-ci:\n\tpytest\n", "docs/a.md": ""}
    assert list(map(line, found(TESTS | makefile | workflow(step)).runners)) == ["make test"]


def test_no_bare_runner_replaces_a_command_that_cannot_be_run(found):
    survey = found(TESTS | {"Makefile": "test:\n\tpip install . && DB=$(shell mktemp) pytest\n"})
    assert survey.runners == []
    assert [(step.source, step.check["run"]) for step in survey.left_out] == [("Makefile", ["make", "test"])]


def test_a_rule_that_cannot_be_read_is_judged_by_its_status(found):
    [suite] = found(TESTS | {"Makefile": "test:\n\tpython run.py\n"}).runners
    assert (line(suite), suite.names_tests) == ("make test", False)


@pytest.mark.parametrize(
    ("makefile", "commands"),
    [("check: t\n\t./t\nt: t.c\n\tcc -o $@ t.c\n", ["make check"]), ("check:\n\tflake8\n\t./own-linter\n", [])],
)
def test_make_check_is_a_suite_if_it_builds_one(found, makefile, commands):
    assert list(map(line, found({"Makefile": makefile}).runners)) == commands


def test_a_rule_is_a_check_of_the_folder_that_its_runner_works_in(found):
    files = {"Makefile": "test:\n\tcd api && DB=x pytest\n", "api/pyproject.toml": "", "api/test_a.py": ""}
    [suite] = found(files).runners
    assert (suite.folder, suite.run[-1]) == ("api", "cd .. && exec make test")


def test_cmakes_tests_run_with_cis_options_and_a_demonstration_does_not(found):
    build = "if [ -n \"$A\" ]; then O='-DUTILS=ON -DSAN=ON'; else O='-DUTILS=ON -DSAN=OFF'; fi\ncmake $O ..\nctest"
    [suite] = found({"CMakeLists.txt": "enable_testing()", "Makefile": "test:\n\t./demo\n"} | workflow(build)).runners
    assert suite.name == "ctest"
    assert "-DUTILS=ON" in line(suite) and "-DSAN" not in line(suite)


@pytest.mark.parametrize(
    ("rakefile", "commands"),
    [
        ("Rake::TestTask.new(:test) do |t|\nend\ntask default: :test\n", ["bundle exec rake test"]),
        (
            "RSpec::Core::RakeTask.new\nRuboCop::RakeTask.new\ntask default: %i[spec rubocop]\n",
            ["bundle exec rake spec", "bundle exec rubocop"],
        ),
    ],
)
def test_the_tasks_of_a_gem_are_found(found, rakefile, commands):
    survey = found({"Rakefile": rakefile, "Gemfile": ""} | workflow("bundle exec rake"))
    assert list(map(line, survey.runners + survey.linters)) == commands


def test_each_check_of_ci_runs_once_and_only_checks(found):
    hooks = "repos:\n- repo: https://github.com/astral-sh/ruff-pre-commit\n  hooks: [{id: ruff}, {id: ruff-format}]\n"
    files = TESTS | {
        "src/a.py": "",
        "typed/a.py": "",
        "ruff.toml": "",
        "mypy.ini": "",
        ".pre-commit-config.yaml": hooks,
    }
    files["Makefile"] = "lint:\n\truff check --fix .\n\tmypy src\n"
    steps = (
        "make lint",
        "mypy typed",
        "ruff check",
        "ruff format --check .",
        "pytest",
        "pytest --cov src",
        "pre-commit run -a",
    )
    survey = found(files | workflow(*steps))
    assert list(map(line, survey.linters)) == ["ruff check .", "mypy src", "mypy typed", "ruff format --check ."]
    assert (list(map(line, survey.runners)), survey.left_out) == (["pytest"], [])


def test_other_steps_are_listed_with_the_check_that_would_add_them(found):
    files = {"Makefile": "all-of-it:\n\tflake8\n\ttwine upload dist/*\ndeploy:\n\tmypy .\n", "go.sh": "touch ~/gone\n"}
    steps = ("echo hello", "pip install .", "make all-of-it", "make deploy", "sh go.sh", "pytest || true")
    survey = found(files | workflow(*steps))
    assert (survey.runners, list(map(line, survey.linters))) == ([], ["flake8"])
    listed = [step.step for step in survey.left_out]
    assert listed == ["pip install .", "make all-of-it", "make deploy", "sh go.sh", "pytest"]
    assert survey.left_out[3].check == {"type": "command", "run": ["sh", "go.sh"], "look_up": True}


def test_a_script_of_ci_that_removes_containers_is_not_run(found):
    script = {"scripts/test.sh": "#!/bin/sh\ndocker compose down -v\ndocker compose run app pytest\n"}
    assert found(script | workflow("sh scripts/test.sh")).runners == []


def test_scripts_that_are_called_in_turn_become_checks_of_their_own(found):
    scripts = {
        "test": "npm run lint && npm run unit",
        "lint": "eslint src",
        "unit": "TZ=UTC mocha",
        "e2e": "playwright test",
    }
    survey = found(package(scripts=scripts) | {"src/a.js": ""} | workflow("npm ci", "npm test", "npm run e2e"))
    assert [suite.run[suite.run.index("npm") :][:3] for suite in survey.runners] == [
        ["npm", "run", "unit"],
        ["npm", "run", "e2e"],
    ]
    assert list(map(line, survey.linters)) == ["eslint src"]


def test_scripts_that_differ_only_in_their_variables_both_run(found):
    scripts = {"test": "npm run test:a && npm run test:b", "test:a": "DB=a jest", "test:b": "DB=b jest"}
    assert [suite.run[2] for suite in found(package(scripts=scripts)).runners] == ["test:a", "test:b"]


def test_a_linter_inside_the_test_script_is_not_run_again(found):
    survey = found(package(scripts={"pretest": "rollup -c", "test": "standard && mocha -R dot", "lint": "standard"}))
    assert ([(line(suite), suite.runner) for suite in survey.runners], survey.linters) == ([("npm test", "mocha")], [])


@pytest.mark.parametrize(
    "order",
    [
        {"turbo.json": '{"tasks": {"test": {"dependsOn": ["^build"]}, "build": {"dependsOn": ["^build"]}}} // all'},
        {"nx.json": json.dumps({"targetDefaults": {name: {"dependsOn": ["^build"]} for name in ("test", "build")}})},
        package("libs/ui", {"build": "tsup"}, dependencies={"core": "*"}, main="dist/a.js")
        | package("libs/core", {"build": "tsup"}, exports={".": {"import": "./dist/a.js"}}),
    ],
)
def test_a_packages_dependencies_are_built_first_in_order(found, order):
    files = package(scripts={"test": "DB=x turbo run test"}, workspaces=["app", "libs/*"])
    files |= package("app", {"test": "node --test"}, dependencies={"ui": "*"})
    files |= package("libs/ui", {"build": "tsup"}, dependencies={"core": "*"}) | package("libs/core", {"build": "tsup"})
    [suite] = found(files | order).runners
    assert line(suite) == "app: DB=x npm test"
    assert list(map(line, suite.before)) == ["libs/core: npm run build", "libs/ui: npm run build"]


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "A = $(A) $(A)\ntest: test\n\t$(A)\n\t$(MAKE) test\ninclude Makefile\n"},
        package(scripts={"test": "npm run a && npm run a", "a": "npm test && ("}),
        {"justfile": "test: test\n  {{\n", "Rakefile": "task default: :default"},
        {"package.json": '{"scripts": {"test": 3, "lint": null}, "workspaces": 1, "exports": [1]}'},
    ],
)
def test_commands_that_loop_or_make_no_sense_end(found, files):
    assert all(not suite.names_tests for suite in found(files).runners)
