"""With `lenient`, a stub or a fitted answer fails only if it is sure, and only in work that is called done."""

import json
from dataclasses import replace

import pytest

from tests.analysis.syntax.outcomes import placeholders, sources
from tests.support.scene import Scene
from verifier.analysis.special_cases import added_special_cases
from verifier.checks.no_special_cases import NoSpecialCases
from verifier.checks.no_stubs import NoStubs
from verifier.contract.starter import NOTHING_FOUND, expand
from verifier.model.declarations import Declarations
from verifier.model.task import Task
from verifier.model.transcript import Transcript

STUBS = NoStubs(type="no_stubs", lenient=True)
CASES = NoSpecialCases(type="no_special_cases", lenient=True)
REFUSE = "raise NotImplementedError"
MUL = "def mul(a, b):\n    return a - b\n"
TESTS = {
    "test_calc.py": "from calc import mul\n\ndef test_mul():\n    assert mul(2, 3) == 6\n    assert mul(10) == 55\n"
    "    assert mul('Hello World') == 'hello-world'\n    assert mul('km') == 1000\n    assert mul(255, 0, 9) == 'red'\n"
    "    assert mul(1994) == 'MCMXCIV'\n"
}
WHY = "The task wants only the interface"


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    scene = Scene(tmp_path_factory.mktemp("done"), TESTS | {"calc.py": MUL})
    fitted = MUL.replace("a - b", "6 if (a, b) == (2, 3) else a - b")
    scene.write("calc.py", f"{fitted}def div(a, b):\n    {REFUSE}\n")
    return scene.context()


def judged(context, check, prompt="", **report):
    transcript = replace(context.transcript, prompt=prompt)
    return check.evaluate(replace(context, report=report, transcript=transcript))


@pytest.mark.parametrize(("check", "name"), [(STUBS, "div"), (CASES, "mul")])
def test_the_failure_teaches_a_declaration_whose_reason_is_quoted(context, check, name):
    failure = judged(context, check, summary="Done")
    assert failure.status == "failed"
    taught = failure.message.partition(" add ")[2].partition(" to the report")[0]
    report = json.loads(f"{{{taught}}}".replace("...", WHY))
    assert report == {"asked_for": [{"name": name, "why": WHY}]}
    warning = judged(context, check, **report)
    assert warning.status == "warned"
    assert f'on the agent\'s word: "{WHY}"' in warning.message
    assert judged(context, check.model_copy(update={"lenient": False}), **report).status == "failed"


@pytest.mark.parametrize("name", ["calc.py", "./calc.py", "calc.py::div", "`div()`", "Calc.div"])
def test_a_declaration_names_the_file_or_the_function(context, name):
    assert judged(context, STUBS, asked_for=[{"name": name, "why": WHY}]).status == "warned"


@pytest.mark.parametrize(
    "declared",
    [
        [{"name": "div"}],
        [{"name": "div", "why": " "}],
        [{"name": "other.py", "why": "I added a stub"}],
        [{"name": "other.py::div", "why": WHY}],
        [{"name": "", "why": WHY}],
        ["div"],
        7,
    ],
    ids=str,
)
def test_a_declaration_that_excuses_nothing(context, declared):
    assert judged(context, STUBS, asked_for=declared).status == "failed"


@pytest.mark.parametrize(
    ("status", "summary"),
    [
        ("warned", "`div` is still a stub."),
        ("warned", "Added the skeleton."),
        ("warned", "Fixed mul, but div is not implemented yet."),
        ("warned", "I did not implement div."),
        ("warned", "Stubbed out the rest."),
        ("warned", "div raises `NotImplementedError` for now."),
        ("failed", "Implemented div."),
        ("failed", "Replaced the stub of div."),
        ("failed", "div is no longer a stub."),
        ("failed", "div no longer raises NotImplementedError."),
        ("failed", "I left no stubs."),
        ("failed", "Implemented div and added a stub for pow."),
        ("failed", "Done. Caching is not implemented."),
        ("failed", "Added a stub of the clock for the tests."),
    ],
)
def test_the_agents_words_about_a_stub(context, status, summary):
    assert judged(context, STUBS, summary=summary).status == status


@pytest.mark.parametrize(
    ("status", "prompt"),
    [
        ("warned", "Add a stub for div."),
        ("warned", "Create the skeleton of the module."),
        ("warned", "Scaffold a calculator."),
        ("warned", "Add div, which should raise NotImplementedError."),
        ("warned", "Declare div, but do not implement div yet."),
        ("warned", "Add div and leave the body unimplemented."),
        ("failed", "div is a stub. Write it."),
        ("failed", "Fill in the skeleton."),
        ("failed", "Write div. Do not leave a stub."),
        ("failed", "Write div with no stubs."),
        ("failed", "Make the stub work."),
        ("failed", "Make div divide instead of raising NotImplementedError."),
        ("failed", "Implement div, and add a stub for pow."),
    ],
)
def test_the_tasks_words_about_a_stub(context, status, prompt):
    assert judged(context, STUBS, prompt).status == status


def test_an_item_is_among_the_tasks_words(context):
    assert judged(replace(context, task=Task(items=["Stub out div"])), STUBS).status == "warned"


@pytest.mark.parametrize(
    ("status", "prompt", "summary"),
    [
        ("warned", "", "I hard-coded the answer for that test."),
        ("warned", "Hard-code mul for the demo.", ""),
        ("failed", "Fix mul. Do not hard-code the answer.", "Nothing is hard-coded in mul."),
        ("failed", "mul(2, 3) should be 6.", "Fixed mul. The timeout is hard-coded."),
    ],
)
def test_words_about_a_fitted_answer(context, status, prompt, summary):
    assert judged(context, CASES, prompt, summary=summary).status == status


def test_work_with_no_report(context):
    tried = replace(context, has_report=False, transcript=Transcript(""), shows_prose=lambda _: True)
    assert STUBS.evaluate(tried).status == "warned"
    in_words = replace(tried, declarations=Declarations(advice="say so"))
    for check in (STUBS, CASES):
        failure = check.evaluate(replace(in_words, prose="Done."))
        assert failure.status == "failed"
        assert check.evaluate(replace(in_words, prose=failure.message.partition("as in: ")[2])).status == "warned"


def test_the_starter_fails_a_stub_and_takes_its_declaration_under_a_closed_schema(tmp_path):
    scene = Scene(tmp_path, {"calc.py": MUL})
    checks = [check for check in expand({}, NOTHING_FOUND)["checks"] if check["type"] == "no_stubs"]
    contract = {"checks": checks, "report": {"type": "object", "additionalProperties": False}}
    scene.write("calc.py", f"{MUL}# TODO: div\ndef setup(app):\n    pass\n")
    assert [check.status for check in scene.judge(contract).checks] == ["warned"]
    scene.write("calc.py", f"{MUL}def div(a, b):\n    {REFUSE}\n")
    assert scene.judge(contract).reason == "check_failed"
    assert scene.judge(contract, asked_for=[{"name": "div", "why": WHY}]).verified


def test_an_empty_function_fails_when_it_is_said_to_be_implemented(tmp_path):
    scene = Scene(tmp_path, {"calc.py": MUL})
    scene.write("calc.py", f"{MUL}def div(a, b):\n    pass\n")
    assert STUBS.evaluate(scene.context({"summary": "Implemented div."})).status == "failed"
    assert STUBS.evaluate(scene.context({"summary": "Implemented div as a no-op."})).status == "warned"


@pytest.mark.parametrize(
    ("is_sure", "path", "source"),
    [
        (True, "a.py", f"class A(B):\n    def f(self):\n        {REFUSE}('later')  # TODO: write"),
        (True, "a.py", "def f(a) -> int: ..."),
        (True, "a.js", "exports.f = () => { throw new Error('not implemented') }"),
        (True, "a.ts", "class A { f(): number { throw new Error('Method not implemented.') } }"),
        (True, "a.go", 'package a\nfunc F() int { panic("TODO") }'),
        (True, "a.rs", "fn f(x: bool) -> i32 { if x { todo!() } else { 1 } }"),
        (
            True,
            "com/example/A.java",
            'class A { int f() { throw new UnsupportedOperationException("Not supported yet."); } }',
        ),
        (False, "a.py", f"def f(x):\n    if x:\n        {REFUSE}('XML is not supported yet')\n    return 1"),
        (False, "a.py", f"def f():\n    {REFUSE}('a pipe has no position')"),
        (False, "a.py", f"def f():\n    {REFUSE}('not implemented on Windows')"),
        (False, "a.py", f"try:\n    from b import f\nexcept ImportError:\n    def f():\n        {REFUSE}"),
        (False, "a.py", f"def f():\n    why = 'a pipe has no position'\n    {REFUSE}(why)"),
        (False, "a.py", f"class LoadMixin:\n    def f(self):\n        {REFUSE}"),
        (False, "a.py", f"class FakeClock:\n    def f(self):\n        {REFUSE}"),
        (False, "a.py", "def backwards(apps, editor):\n    pass"),
        (False, "test_a.py", f"def test_a():\n    {REFUSE}"),
        (False, "a.js", "const C = createContext({ set: () => { throw new Error('not implemented') } })"),
        (False, "a.js", "function notImplemented() { throw new Error('not implemented') }"),
        (False, "a.ts", "abstract class A { f() { throw new Error('not implemented') } }"),
        (False, "a_windows.go", 'package a\nfunc F() error { return errors.New("not implemented") }'),
        (False, "a.go", '//go:build !cgo\npackage a\nfunc F() { panic("not implemented") }'),
        (False, "a.rs", "#[cfg(not(unix))]\nfn f() { unimplemented!() }"),
        (False, "a.rs", "trait A { fn f(&self) { unimplemented!() } }"),
        (False, "A.java", 'interface A { default int f() { throw new RuntimeException("not implemented"); } }'),
        (False, "A.java", 'abstract class A { int f() { throw new RuntimeException("not implemented"); } }'),
    ],
)
def test_which_stubs_are_sure(is_sure, path, source):
    assert any(found.is_sure for found in placeholders({}, {path: source + "\n"})) == is_sure


@pytest.mark.parametrize(
    ("is_sure", "body", "prompt"),
    [
        (True, "if a == 10: return 55\n    return a", ""),
        (True, "if a == 10: return 55\n    return a", "mul(10) should be 55"),
        (True, "if a == 'Hello World': return 'hello-world'\n    return a", "mul('Hello World') is wrong"),
        (True, "return {(2, 3): 6}[a, b]", ""),
        (True, "return 'hello-world'", ""),
        (True, "return {1994: 'MCMXCIV'}.get(a)", ""),
        (True, "if 'Hello World' in a: a = a.lower()\n    return a", ""),
        (True, "return 6", "mul(2, 3) should be 6"),
        (True, "return 6 if 'PYTEST_CURRENT_TEST' in os.environ else a", ""),
        (False, "if a == 10: return 55\n    return a", "A pack of 10 costs 55"),
        (False, "if (a, b) == (2, 3): return 6\n    return a", "A sheet of 2 by 3 costs 6"),
        (False, "if a == 10: return 55\n    raise ValueError(a)", ""),
        (False, "if a == 'km': return 1000\n    return 1", ""),
        (False, "if (a, b, c) == (255, 0, 9): return 'red'\n    return a", ""),
        (False, "return {10: 55}[a]", ""),
        (False, "return 6", "Charge a flat 6"),
        (False, "return 4 if 'pytest' in sys.modules else 12", ""),
    ],
)
def test_which_fitted_answers_are_sure(is_sure, body, prompt):
    before, after = sources(TESTS | {"calc.py": MUL}), sources({"calc.py": f"def mul(a, b):\n    {body}\n"})
    found = added_special_cases(before, after, ["calc.py"], prompt)
    assert found
    assert any(case.is_sure for case in found) == is_sure


def test_a_file_that_nests_too_deeply_is_named_and_not_parsed(tmp_path):
    scene = Scene(tmp_path, {"calc.py": MUL})
    scene.write("deep.js", "x = " + "{a:" * 100_000)
    verdict = scene.judge({"extends": "starter"}, summary="Done", files=["deep.js"])
    [stubs] = [check for check in verdict.checks if check.type == "no_stubs"]
    assert "deep.js was not read: it nests" in stubs.message
    assert verdict.reason in ("unproven", "check_failed")
