import pytest

from verifier.analysis.syntax.changed_code import MAX_STATEMENTS, ChangedCode
from verifier.analysis.syntax.sources import Sources
from verifier.model.changes import Change

CALC = "import os\n\nLIMIT = 1\n\n\ndef add(a, b):\n    check(a)\n    return a + b\n"
DIV = "\n\ndef div(a, b):\n    return a / b\n"
ROUTE = "app.get('/x', (request) => {\n  authorise(request)\n  send()\n})\n"
GO = "package calc\n\nconst Limit = 1\n\nfunc (c *Calc) Add(a, b int) int {\n\treturn a + b\n}\n"


def changed(path, before, after):
    def sources(text):
        return Sources([path] * (text is not None), lambda _: {path: text.encode()})

    return ChangedCode(sources(before), sources(after), [Change(path, "deleted" if after is None else "modified")])


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("calc.py", CALC, "# Sums.\n" + CALC.replace("):\n", '):\n    """Add."""\n')),
        ("calc.py", CALC, CALC.replace("(a, b)", "(\n    a: int,\n    b: int,\n) -> int").replace("a + b", "(a+b)")),
        ("calc.py", "x = 'a'\n", '\ufeffx = "a"\r\n'),
        ("calc.py", CALC, CALC + "if TYPE_CHECKING:\n    import re\n"),
        ("pkg/__init__.py", None, ""),
        ("sum.ts", "const f = (a) => g('x', a)\n", 'interface B {}\nconst f = (a: A): B => g("x", a as any);\n'),
        ("calc.go", GO, GO.replace("func", "// Add adds.\nfunc")),
        ("calc.rb", "def add\n  1\nend\n", "# Adds.\ndef add\n    1 # One.\nend\n"),
        ("tests/helpers.py", "", DIV),
        ("vite.config.ts", "", "export default f(() => 1)\n"),
        ("docs/conf.py", "year = 1\n", "year = 2\n"),
        ("LICENSE", "One\n", "Two\n"),
    ],
)
def test_what_does_not_change_the_products_behaviour_is_no_code(path, before, after):
    code = changed(path, before, after)
    assert (code.statements, code.whole_files, code.declarations) == ([], [], [])


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("calc.py", CALC, CALC.replace("a + b", "b + a"), [(8, 4, "add")]),
        ("calc.py", "def f():\n    return (a + b) * c\n", "def f():\n    return a + b * c\n", [(2, 4, "f")]),
        ("calc.py", "def f():\n    return a[1:]\n", "def f():\n    return a[:1]\n", [(2, 4, "f")]),
        ("calc.py", CALC, CALC.replace("    check(a)\n", ""), [(7, 4, "add")]),
        ("calc.py", CALC, CALC.replace("def add(a, b)", "@cache\ndef add(a, b=1)"), [(8, 4, "add")]),
        ("calc.py", CALC, CALC.replace("= 1", "= 2"), [(3, 0, None)]),
        ("calc.py", CALC, CALC.replace("import os\n", ""), [(2, 0, None)]),
        ("calc.py", CALC, CALC + "def é(): return 1\n", [(9, 10, "é")]),
        # What only defines or exports a new function shows nothing, but a new value for an old name does.
        ("calc.py", CALC, "import re\nNEW = 1\n" + CALC + DIV, [(14, 4, "div")]),
        ("calc.py", "OPS = [1]\n", "OPS = [1, div]\n" + DIV, [(5, 4, "div")]),
        ("calc.py", "LIMIT = 1\n", "LIMIT = 2\n" + DIV, [(1, 0, None), (5, 4, "div")]),
        ("cli.py", None, "import calc\nif __name__ == '__main__':\n    calc.add()\n", [(3, 4, "__main__")]),
        ("sum.js", "module.exports = (a) => a\n", "module.exports = (a) => -a\n", [(1, 24, "exports")]),
        ("app.js", ROUTE, ROUTE.replace("  authorise(request)\n", ""), [(2, 2, "")]),
        ("app.tsx", "", "export class Box {\n  draw() { return <a /> }\n}\n", [(2, 11, "Box.draw")]),
        ("a.js", "", "function drop() { all = all.filter((a) => a) }", [(1, 18, "drop"), (1, 42, "drop")]),
        ("calc.go", GO, GO.replace("a + b", "b + a"), [(6, 1, "Calc.Add")]),
    ],
)
def test_the_statements_that_show_a_change_to_have_run(path, before, after, expected):
    found = changed(path, before, after).statements
    assert [(statement.line, statement.column, statement.function) for statement in found] == expected


def test_a_change_with_no_statement_to_run_is_a_declaration():
    assert changed("calc.go", GO, GO.replace("= 1", "= 2")).declarations == ["calc.go"]
    assert changed("calc.py", CALC, None).declarations == ["calc.py"]


@pytest.mark.parametrize(
    ("path", "after"),
    [
        ("calc.rb", "def add\n  2\nend\n"),
        ("calc.h", "#define LIMIT 2\n"),
        ("bin/calc", "#!/bin/sh\necho 2\n"),
        ("calc.py", "def add(:\n"),
        ("calc.py", "x = " + "[" * 2000 + "]" * 2000),
        ("calc.py", "x = 1\n" * (MAX_STATEMENTS + 1)),
    ],
    ids=["ruby", "macro", "script", "unparsed", "deep", "long"],
)
def test_code_that_cannot_be_divided_is_changed_as_a_whole(path, after):
    code = changed(path, "", after)
    assert (code.statements, code.whole_files) == ([], [path])
