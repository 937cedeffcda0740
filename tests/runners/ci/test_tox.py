"""Which scripts a call of tox amounts to."""

import shlex

import pytest

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.ci.tox import read_tox
from verifier.runners.detection.model import Script

INI = """
[tox]
envlist = 3.1{0-2}-{unit,types}, lint-a  # Not lint-b.
labels =
    static = lint-{a,b}

[shared]
commands =
    a: first
    second

[testenv]
commands =
    unit,py: {envpython} -m pytest \\
        {posargs:tests}
    3.10-types: mypy old
    types-!3.10: mypy new

[testenv:lint-{a,b}]
commands =
    {[shared]commands}
    - optional

[testenv:docs]
labels = static
commands = {envbindir}/sphinx-build "two words"
"""
TESTS = "python -m pytest tests"
TOML = """
env_list = [{ product = [{ prefix = "py3", start = 11, stop = 12 }, ["a"]] }, "types"]
[env_run_base]
set_env = { DB = { replace = "env", name = "DB", default = ":memory:" } }
commands = [["pytest", "--basetemp={env_tmp_dir}", { replace = "posargs", default = ["a b"], extend = true }]]
[env.types]
commands = [["mypy", "{tox_root}{/}src"], { replace = "ref", of = ["env_run_base", "commands"], extend = true }]
"""


@pytest.mark.parametrize(
    ("arguments", "texts"),
    [
        ("", [TESTS, "mypy old", "mypy new", "first\nsecond"]),
        ("-e ?", [TESTS, "mypy old", "mypy new", "first\nsecond"]),
        ("run -ve lint-b,docs", ["second", "sphinx-build 'two words'"]),
        ("p -e py -- -k 'a or b'", ["python -m pytest -k 'a or b'"]),
        ("r --installpkg x.whl -e ?-types", ["mypy old", "mypy new"]),
        ("-e pypy-unit", [TESTS]),
        ("-f ?-unit", [TESTS]),
        ("-f types 3.10 -f docs", ["mypy old", "sphinx-build 'two words'"]),
        ("-m static", ["first\nsecond", "second", "sphinx-build 'two words'"]),
        ("--notest", []),
        ("list", []),
    ],
)
def test_arguments_choose_the_environments(project, arguments, texts):
    scripts = read_tox(project({"tox.ini": INI}), shlex.split(arguments.replace("?", UNKNOWN)))
    assert [script.text for script in scripts] == texts


def test_the_callers_variables_choose_and_fill(project):
    top = project({"tox.ini": "[tox]\nenv_list = a\n[testenv]\ncommands = t {envname} {env:X:no} {env:Y:no}"})
    assert read_tox(top, [], {"TOXENV": "b", "X": "yes"}) == [Script("t b yes no", "tox.ini", job="b")]


def test_variables_and_paths_are_given_from_the_folder_that_it_runs_in(project):
    text = """\ufeff[testenv]
changedir = my tests
setenv =
    file|{toxinidir}/test.env
    DB = {envtmpdir}/test.db
    COVERAGE_FILE = {toxworkdir}/.coverage.{envname}
    PYTHONPATH = {toxinidir}/src
    HOME = {env:HOME}
    SITE = {envsitepackagesdir}
    MODE = {env:MODE:fast}
commands_pre =
    python -m pip install .
    migrate
commands = pytest --{env:MODE} '{toxinidir}/my tests/a.py' -c "print(\\{1: 2\\}, {})"
"""
    top = project({"café/tox.ini": text.replace("\n", "\r\n"), "café/test.env": "# A=b\nC=d\n"})
    [script] = read_tox(top.project.folder("café"), [])
    assert (script.source, script.folder, script.job) == ("café/tox.ini", "café/my tests", "py")
    assert script.env == {"C": "d", "DB": "../.tox/tmp/test.db", "PYTHONPATH": "../src", "MODE": "fast"}
    assert script.text == f"SITE={UNKNOWN} migrate\nSITE={UNKNOWN} pytest --fast ./a.py -c 'print({{1: 2}}, {{}})'"


@pytest.mark.parametrize(
    "files",
    [
        {"setup.cfg": INI.replace("[tox]", "[tox:tox]")},
        {"pyproject.toml": f"[tool.tox]\nlegacy_tox_ini = '''{INI}'''", "tox.ini": "[flake8]\n"},
    ],
)
def test_ini_is_read_from_other_files(project, files):
    assert read_tox(project(files), [])[0].text == TESTS


@pytest.mark.parametrize(
    "files", [{"tox.toml": TOML}, {"pyproject.toml": "[tool.tox]" + TOML.replace("\n[", "\n[tool.tox.")}]
)
def test_toml_is_read(project, files):
    tests, types = read_tox(project(files), [])
    assert (tests.job, tests.text, tests.env) == ("py311-a", "pytest 'a b'", {"DB": ":memory:"})
    assert types.text == "mypy ./src\npytest 'a b'"


def test_another_file_can_be_named(project):
    top = project({"api/tox.ini": "[testenv]\ncommands = t\nignore_outcome = true"})
    assert read_tox(top, []) is None
    assert read_tox(top, ["-c", "api"]) == [Script("t", "api/tox.ini", "api", {}, "py", "it is allowed to fail")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("tox.ini", "[tox]\nno value", "not valid"),
        ("tox.toml", "a = [", "not valid"),
        ("tox.toml", "env = [1]", "`env` is not a mapping"),
        ("tox.ini", "[testenv]\ncommands = a 'b", "No closing quotation"),
        ("tox.ini", "[testenv]\ncommands = {[testenv]commands}", "refers to itself"),
        ("tox.ini", "[tox]\nenvlist = " + "{0-9}" * 20, "too much"),
        (
            "tox.ini",
            "[testenv]\ncommands = {[a]k0}\n[a]\n"
            + "".join(f"k{n} = {{[a]k{n + 1}}}{{[a]k{n + 1}}}\n" for n in range(40)),
            "too much",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_is_named(project, name, text, cause):
    [script] = read_tox(project({name: text}), [])
    assert (script.text, script.source) == ("", name)
    assert cause in script.left_out_because
