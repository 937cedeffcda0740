from dataclasses import replace

import pytest

from tests.support.scene import Scene
from verifier.checks.python import Python
from verifier.errors import ConfigError

CHECK = {"type": "python", "call": "rules.py:rule"}


def rule(body):
    return f"import os, sys, threading, time\ndef rule(context):\n    {body}\n"


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("return None", "passed", "no problem"),
        ("print('{'); return []", "passed", "no problem"),
        ("threading.Thread(target=time.sleep, args=[600]).start()", "passed", "no problem"),
        ("return ['one', 'two']", "failed", "one; two"),
        ("return 'one'", "failed", "one"),
        ("yield 'one'", "failed", "one"),
        ("return False", "error", "returned a bool"),
        ("1 / 0", "error", "ZeroDivisionError at rules.py:3"),
        ("sys.exit(0)", "error", "SystemExit"),
        ("os._exit(0)", "error", "did not return"),
        ("os.kill(os.getpid(), 9)", "error", "signal 9"),
    ],
)
def test_how_the_function_ends_decides(tmp_path, body, status, words):
    result = Scene(tmp_path, {"rules.py": rule(body)}).check(CHECK)
    assert (result.status, words in result.message) == (status, True), result.message


def test_one_that_hangs_is_an_error(tmp_path):
    result = Scene(tmp_path, {"rules.py": rule("time.sleep(600)")}).check(CHECK | {"timeout": 0.3})
    assert (result.status, result.message) == ("error", "rules.py:rule timed out after 0.3 s and was killed.")


def test_the_context_holds_the_work(tmp_path):
    seen = "[context.report['n'], context.workspace.name, context.transcript.calls[0].name, *context.changes, calc.x]"
    scene = Scene(tmp_path, {"rules.py": "import calc\n" + rule(f"return {seen}")})
    scene.write("calc.py", "x = 'new'")
    verdict = scene.judge({"checks": [CHECK]}, n=7, other=1)
    assert (verdict.checks[0].message, verdict.unchecked) == ("7; my project; Write; calc.py; new", ["$.other"])


def test_the_code_is_run_as_it_was_pinned_with_its_helpers(tmp_path):
    files = {"rules/main.py": "import limits\n" + rule("return limits.found"), "rules/limits.py": "found = ['old']"}
    scene = Scene(tmp_path, files | {"rules/unused.py": ""})
    check = Python(type="python", call="./rules/main.py:rule")
    pinned = check.sources(scene.root)
    scene.sh("rm rules/main.py; echo found = [] > rules/limits.py")
    context = replace(scene.context(), pinned_code=pinned)
    assert (pinned, check.evaluate(context).message) == (files, "old")


def test_a_module_of_a_package_is_pinned_without_the_code_that_it_examines(tmp_path):
    source = "\ufefffrom . import calc\r\nasync def rule(context):\r\n    return calc.x\r\n"
    scene = Scene(tmp_path, {"app/__init__.py": "", "app/rules.py": source, "app/calc.py": "x = 'é'"})
    check = CHECK | {"call": "app.rules:rule"}
    assert list(Python(**check).sources(scene.root)) == ["app/rules.py"]
    assert scene.check(check).message == "é"


@pytest.mark.parametrize(
    ("call", "cause"), [("gone.py:rule", "no gone.py"), ("gone:rule", "no gone"), ("bad.py:rule", "bad.py, line 1")]
)
def test_code_that_cannot_be_pinned_is_named(tmp_path, call, cause):
    (tmp_path / "bad.py").write_text("def")
    with pytest.raises(ConfigError, match=cause):
        Python(type="python", call=call).sources(tmp_path)
