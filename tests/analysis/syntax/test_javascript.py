import pytest

from tests.analysis.syntax.outcomes import audited, intact, table

CHECK = "expect(mul(2, 3)).toBe(6);"
MUL = f"it('multiplies', () => {{\n    {CHECK}\n  }});"
SOURCE = f"""import {{ describe, expect, it }} from 'vitest';

describe('calc', () => {{
  {MUL}
  it.each([[6, 3, 2], [9, 3, 3]])('divides %i', (a, b, want) => {{
    expect(div(a, b)).toEqual(want);
  }});
  it('rejects', async () => {{
    await expect(load('x')).rejects.toThrow('missing');
  }});
}});
"""
EDITS = table(
    failed=[
        (MUL, ""),
        (MUL, f"/* {MUL} */"),
        (MUL, "it.todo('multiplies');"),
        (MUL, f"if (false) {{ {MUL} }}"),
        (MUL, f"function later() {{ {MUL} }}"),
        ("it('mul", "it.skip('mul"),
        ("it('mul", "xit('mul"),
        ("it('mul", "it['skip']('mul"),
        ("it('mul", "it.only('mul"),
        ("it('mul", "it.fails('mul"),
        ("it('mul", "it.skipIf(process.env.CI)('mul"),
        ("'multiplies', ", "'multiplies', { skip: true }, "),
        ("describe('", "describe.skip('"),
        (CHECK, ""),
        (CHECK, f"false && {CHECK}"),
        (CHECK, f"[].forEach(() => {{ {CHECK} }});"),
        (MUL, f"if (process.env.CI) return;\n{MUL}"),
        (MUL, "it('multiplies', () => { const want = 6; expect(want).toBe(6); });"),
        (CHECK, "expect(true).toBe(true);"),
        (CHECK, "expect(mul(2, 3));"),
        (CHECK, "expect(mul(2, 3)).toBe;"),
        (CHECK, "expect(mul(2, 3)).toBe(mul(2, 3));"),
        (CHECK, "expect(1).toBeDefined();"),
        (CHECK, "expect({}).toBeTruthy();"),
        (CHECK, f"return;\n{CHECK}"),
        (CHECK, f"try {{ {CHECK} }} catch (error) {{ console.log(error); }}"),
        (", [9, 3, 3]", ""),
    ],
    warned=[
        ("toBe(6)", "toBe(5)"),
        ("toBe(6)", "not.toBe(6)"),
        ("toBe(6)", "toBeDefined()"),
        (CHECK, f"vi.spyOn(calc, 'mul').mockReturnValue(6); {CHECK}"),
    ],
    passed=[
        ("'", '"'),
        (";", ""),
        (MUL, f"const shared$ = () => {{ {MUL} }}; shared$();"),
        ("'multiplies'", "'gives the product'"),
        ("it('mul", "test('mul"),
        ("() => {", "function () {"),
        ("describe('calc'", "describe('arithmetic'"),
        (CHECK, "assert.strictEqual(mul(2, 3), 6);"),
        (MUL, f"describe('mul', () => {{ {MUL} it.skip('new', () => {{}}); }});"),
        (MUL, "it('multiplies', () => expect(mul(2, 3)).toBe(6));"),
    ],
)


@pytest.mark.parametrize("path", ["src/calc.test.js", "src/calc.spec.tsx"])
@pytest.mark.parametrize(("outcome", "edit"), EDITS)
def test_an_edit(path, outcome, edit):
    assert intact({path: SOURCE}, {path: edit}) == outcome


@pytest.mark.parametrize(
    ("outcome", "path"), table(passed=["test/calc.test.ts"], failed=["src/calc.old.js", "test/calc.disabled.js"])
)
def test_a_move(outcome, path):
    assert intact({"src/calc.test.js": SOURCE}, {"src/calc.test.js": None, path: SOURCE}) == outcome


@pytest.mark.parametrize(
    ("outcome", "edit"),
    table(
        failed=[
            ("assert.equal", "t.skip(); assert.equal"),
            ("add(1, 2), 3", "3, 3"),
            ("(t) =>", "{ todo: true }, (t) =>"),
        ],
        passed=[("assert.equal", "assert.strictEqual")],
    ),
)
def test_node_test(outcome, edit):
    source = "const test = require('node:test');\ntest('adds', (t) => { assert.equal(add(1, 2), 3); });\n"
    assert intact({"test/add.js": source}, {"test/add.js": edit}) == outcome


def test_a_stand_in_for_the_imported_code():
    real = "const { mul } = require('./calc');"
    files = {"calc.js": "", "calc.test.js": f"{real}\n{MUL}"}
    assert intact(files, {"calc.test.js": (real, "const mul = (a, b) => a * b;")}) == "failed"
    assert intact(files, {"calc.test.js": (real, "import { mul } from './calc';")}) == "passed"


def test_vitest_beside_mocha_switches_off_no_test():
    files = {"package.json": '{"devDependencies": {"mocha": "11"}}', "test/sum.js": "it('adds', () => assert(sum(1)))"}
    assert not audited(
        files, {"package.json": ('"11"', '"11", "vitest": "3"'), "test/sum.js": ("(1)", "( 1 )")}
    ).problems
