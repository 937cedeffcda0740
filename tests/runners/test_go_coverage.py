"""Runs the `go` that is on PATH."""

import os
import shutil
import subprocess

import pytest

from tests.support.probes import check_coverage

pytestmark = pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")

TEST = ("go", "test", "-json", "./...")
CALC = """
    package calc

    func Add(a, b int) int {
        if a < 0 { // ran
            return 0 // missed
        } else »if b < 0 { // ran
            return 0 // missed
        }
        é := func() int { »return 1 } // missed
        _ = é; »return a + b // ran
    }
"""
UNSEEN = CALC.replace("missed", "unknown").replace("ran", "unknown")
MAIN = "package main\n\nfunc main() {\n\tprintln(1) // missed\n}\n"


def a_test(body, *imports):
    listed = "".join(f'import "{name}"\n' for name in ("testing", *imports))
    return f"package use\n{listed}func TestIt(t *testing.T) {{ {body} }}\n"


PROJECT = {
    "go.mod": "module example.com/m\n\ngo 1.19\n",
    "calc/calc.go": CALC,
    "use/use.go": "package use\n",
    "use/use_test.go": a_test("calc.Add(1, 2)", "example.com/m/calc"),
}


def check(root, files, argv=TEST, **options):
    return check_coverage(root, PROJECT | files, argv, os.environ, **options)


def test_a_test_of_another_package_counts(tmp_path):
    files = {
        "calc/tagged.go": "//go:build never\n\npackage calc\n\nfunc f() {\n\tprintln() // missed\n}\n",
        "calc/made.go": "package calc\n\n//line made.y:1\nfunc g() {\n\tprintln() // unknown\n}\n",
        "cmd/main.go": MAIN,
    }
    check(tmp_path / "a é", files)
    assert not list(tmp_path.rglob("*.out"))


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("cd use && go test .", CALC),
        ("go test -coverprofile own.out -coverpkg=./... -covermode=count ./... && grep -q count own.out", CALC),
        ("GOFLAGS=-coverprofile=own.out go test ./use && test -s own.out", UNSEEN),
    ],
    ids=["plain", "own-packages", "own-profile"],
)
def test_behind_make_and_with_the_projects_own_options(tmp_path, line, code):
    check(tmp_path, {"Makefile": f"test:\n\t{line}\n", "calc/calc.go": code}, ("make", "test"), runner="go")


def test_a_program_that_a_test_starts_is_never_missed(tmp_path):
    is_old = b"go1.1" in subprocess.check_output(["go", "version"])
    run = 'if out, _ := exec.Command("go", "run", "../cmd").CombinedOutput(); string(out) != "1\\n" { t.Fatal(out) }'
    files = {
        "cmd/main.go": MAIN.replace("missed", "unknown" if is_old else "ran"),
        "calc/calc.go": CALC.replace("missed", "unknown"),
        "area/area.go": "package area\n\nfunc Square(n int) int {\n\treturn n * n // missed\n}\n",
        "use/run_test.go": a_test(run, "os/exec").replace("TestIt", "TestRun"),
    }
    check(tmp_path, files)


def test_nothing_is_missed_after_a_panic(tmp_path):
    files = {"calc/calc.go": UNSEEN, "use/use_test.go": a_test('go panic("x"); select {}')}
    check(tmp_path, files, succeeds=False)


def test_a_run_that_only_measuring_fails_is_made_again(tmp_path):
    files = {
        "calc/calc.go": CALC.replace("missed", "unknown"),
        "solo/main_test.go": 'package solo\nimport ("os"; "testing")\n'
        'func TestMain(*testing.M) { if testing.CoverMode() != "" { os.Exit(1) } }\n',
    }
    check(tmp_path, files)
