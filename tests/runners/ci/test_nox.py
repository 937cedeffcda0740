"""Which scripts a call of nox amounts to."""

import shlex
import textwrap

import pytest

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.ci.nox import read_nox

NOXFILE = """
import nox

raise_if_run = 1 / 0
SOURCES = ["src", "my tests"]
nox.options.sessions = ["tests", "type-check"]

@nox.session(python=["3.11", "3.12"])
def tests(session):
    session.install("pytest")
    session.run_install("uv", "sync")
    session.run("pytest", *(session.posargs or ["tests"]))

@nox.session(name="type-check", tags=["static"])
def types(s):
    check(s, "mypy")
    s.notify("lint")

@nox.session(tags=["static"])
def lint(session):
    session.run("ruff", "check", *session.posargs)
    session.notify("type-check")

@nox.session
@nox.parametrize("db", ["sqlite", "mysql"])
def stores(session, db):
    session.run("pytest", f"--db={db}")

def check(session, tool, *, flag="--strict"):
    session.run(tool, flag, *SOURCES)
"""
STATIC = ["mypy --strict src 'my tests'", "ruff check"]


def session(project, body):
    text = "import nox\n@nox.session\ndef a(session):\n" + textwrap.indent(textwrap.dedent(body), "    ")
    return read_nox(project({"api/noxfile.py": text}).project.folder("api"), [])


@pytest.mark.parametrize(
    ("arguments", "texts"),
    [
        ("", ["pytest tests", *STATIC]),
        ("-s ?", ["pytest tests", *STATIC]),
        ("-Rs tests-3.11 -fb uv -- -x", ["pytest -x"]),
        ("--session tests-? --error-on-missing-interpreters", ["pytest tests"]),
        ("-t static", STATIC),
        ("-e stores", ["pytest --db=sqlite", "pytest --db=mysql"]),
        ("-s \"stores(db='mysql')\"", ["pytest --db=mysql"]),
        ("--install-only -s tests", []),
    ],
)
def test_arguments_choose_the_sessions(project, arguments, texts):
    scripts = read_nox(project({"noxfile.py": NOXFILE}), shlex.split(arguments.replace("?", UNKNOWN)))
    assert [script.text for script in scripts] == texts


def test_a_folder_without_a_noxfile_has_no_answer(project):
    assert read_nox(project({"a": ""}), []) is None


def test_each_command_has_its_folder_and_variables(project):
    body = """
    session.env["DB"] = ":memory:"
    words = ["a"]
    words += ["b"]
    words.append("c")
    for word in words:
        session.run("t", word)
    with session.chdir("web"):
        session.run("u", env={"A": "b"})
    session.cd("docs")
    session.run("v", env={"DB": session.create_tmp(), "COVERAGE_FILE": f".coverage.{session.python}"})
    """
    assert [(script.text, script.folder, script.env) for script in session(project, body)] == [
        ("t a\nt b\nt c", "api", {"DB": ":memory:"}),
        ("u", "api/web", {"DB": ":memory:", "A": "b"}),
        (f"DB={UNKNOWN} v", "api/docs", {}),
    ]


def test_what_depends_on_the_machine_is_not_guessed(project):
    body = """
    if sys.platform == "win32":
        session.skip()
    flag, same = "a", "b"
    if os.environ.get("CI"):
        flag = "c"
        session.run("upload")
    if not session.posargs:
        session.run("t", flag, same, *find())
        return
    session.run("never")
    """
    upload, tests = session(project, body)
    assert "condition" in upload.left_out_because
    assert (shlex.split(tests.text), tests.left_out_because) == (["t", UNKNOWN, "b", UNKNOWN], None)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("session.run(", "not valid Python"),
        ("a(session)", "refers to itself"),
        ("session.notify('gone')", "no session is named `gone`"),
        ("x = [1]\n" + "x = x + x\n" * 60, "too much"),
        ("".join(f"{' ' * n}for x in [1, 2, 3, 4, 5]:\n" for n in range(18)) + " " * 18 + "pass", "too much"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_is_named(project, body, cause):
    [script] = session(project, body)
    assert (script.text, script.source) == ("", "api/noxfile.py")
    assert cause in script.left_out_because
