"""Which old tests a change to tests and their support can affect."""

import pytest

from verifier.analysis.syntax.reach import reached_tests
from verifier.analysis.syntax.sources import Sources

PY, JS, GO, CONF = "tests/test_calc.py", "test/calc.test.js", "calc_test.go", "tests/conftest.py"
FILES = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    PY: """import os
from unittest import TestCase
import calc
from calc import add
from helpers import same
# top
def test_one(two):
    assert add(1, 1) == two
# middle
def test_data():
    same(open("tests/data/sum.txt").read(), "3")
def check_by_own_rule():
    assert add(5, 5)
class Base:
    def test_kept(self):
        assert add(0, 0) == 0
class TestChild(Base):
    pass  # child
class TestAdd(TestCase):
    def test_a(self):
        self.assertEqual(add(1, 2), 3)
    # member
    def test_b(self):
        self.assertEqual(calc.add(2, 2), 4)
""",
    CONF: "import pytest\n# top\n@pytest.fixture\ndef one():\n    return 1\n"
    "@pytest.fixture\ndef two(one):\n    return one + 1\n",
    "tests/helpers.py": "# top\ndef same(a, b):\n    assert a == b\n",
    "tests/shim.py": "import calc\ncalc.add = max\n",
    "tests/data/sum.txt": "3",
    "tests/unnamed.bin": "3",
    JS: """import { add } from '../calc.js'
// top
describe('calc', () => {
  // member
  it('adds', () => { expect(add(1, 2)).toBe(3) })
  it('is', () => { expect(1).toMatchSnapshot() })
})
""",
    "test/__snapshots__/calc.test.js.snap": "// v1\n\nexports[`is 1`] = `1`;\n",
    GO: 'package calc\nimport (\n"testing"\n)\n// top\nfunc want() int { return 3 }\n'
    "func TestAdd(t *testing.T) { if Add(1, 2) != want() { t.Fail() } }\nfunc TestOther(t *testing.T) {}\n",
}
SNAP = "test/__snapshots__/calc.test.js.snap"
FIXTURE = "@pytest.fixture{}\ndef {}():\n    return 3"


def reached(path, old, new):
    assert old in FILES.get(path, "")
    after = FILES | {path: FILES.get(path, "").replace(old, new, 1)}
    trees = (
        Sources(files, lambda paths, files=files: {p: files[p].encode() for p in paths}) for files in (FILES, after)
    )
    reach = reached_tests(*trees, [path])
    if reach is None:
        return "all"
    if reach.whole_files:
        return "file"
    return " ".join(sorted({test.names[0] for tests in reach.tests.values() for test in tests}))


@pytest.mark.parametrize(
    "change",
    [
        (PY, "# middle", "def test_new():\n    got = {}\n    got['a'] = add(1, 1)\n    got.update(b=1)"),
        (PY, "# member", "def test_c(self):\n        self.x = add(1, 1)"),
        (PY, "# member", "def make(self):\n        return 1"),
        (PY, "# child", "\n    def test_new(self): pass"),
        (PY, "import add", "import add, mul\nimport re, pytest\nfrom pathlib import Path"),
        (PY, "# top", "CASES = [Path('a')]\ndef helper():\n    return 1\n" + FIXTURE.format("", "three")),
        (PY, "# top", "class TestNew:\n    def setup_method(self):\n        self.a = 1\n    def test_a(self): pass"),
        (PY, "# top", "def test_new(monkeypatch):\n    monkeypatch.setitem(sys.modules, 'a', None)"),
        (PY, "# top", "def test_new():\n    with patch('calc.add') as fake:\n        fake.return_value = 1"),
        (CONF, "# top", "import os\nfrom calc import add\n" + FIXTURE.format("(scope='session')", "three")),
        ("tests/helpers.py", "# top", "def other():\n    return 1"),
        ("tests/builders.py", "", "def make():\n    return 1"),
        ("tests/data/new.txt", "", "1"),
        ("tests/more/sum.txt", "", "1"),
        (JS, "// member", "it('new', () => { const a = {}; a.b = add(1, 1) })"),
        (JS, "{ add }", "{ add, mul }"),
        (
            JS,
            "// top",
            "const mk = () => 1\ndescribe('new', () => { let x\nbeforeEach(() => { x = 1 })\nit('a', mk) })",
        ),
        (JS, "// member", "it('new', () => { const spy = vi.spyOn(Math, 'max'); spy.mockRestore() })"),
        (JS, "// member", "it('new', (t) => { t.mock.method(Math, 'max') })"),
        (SNAP, "// v1\n", "// v1\n\nexports[`new 1`] = `2`;\n"),
        (GO, "// top", 'import "os"\nfunc TestNew(t *testing.T) {\nvar a int\na = 1\nt.Setenv("A", "b")\n}'),
        (GO, "// top", "func TestNew(t *testing.T) {\nold := now\ndefer func() { now = old }()\nnow = nil\n}"),
    ],
)
def test_an_addition_reaches_nothing(change):
    assert reached(*change) == ""


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ((PY, "2), 3)", "2), 4)"), "test_a"),
        ((PY, "# member", "def test_a(self): pass"), "test_a"),
        ((PY, "# member", "def setUp(self): pass"), "test_a test_b"),
        ((PY, "# member", "def assertEqual(self, a, b): pass"), "test_a test_b"),
        ((PY, "# member", "__test__ = False"), "test_a test_b"),
        ((PY, "class TestAdd", "@skip('')\nclass TestAdd"), "test_a test_b"),
        ((PY, "# top", "from operator import eq as same"), "test_data"),
        ((PY, "# top", "def open(path): pass"), "test_data"),
        ((PY, "# top", FIXTURE.format("(name='two')", "other")), "test_one"),
        ((PY, "# top", FIXTURE.format("", "one")), "test_one"),
        ((PY, "# middle", "def TestAdd(): pass"), "file"),
        ((CONF, "return 1", "return 2"), "test_one"),
        (("tests/helpers.py", "assert a == b", "pass"), "test_data"),
        (("tests/data/sum.txt", "3", "4"), "test_data"),
        ((JS, "toBe(3)", "toBe(4)"), "adds"),
        ((JS, "// member", "const add = () => 3"), "adds"),
        ((JS, "// member", "beforeEach(() => {})"), "adds is"),
        ((GO, "return 3", "return 4"), "TestAdd"),
        (("more_test.go", "", "package calc\nfunc Add(a, b int) int { return 3 }"), "TestAdd"),
        ((PY, "== 0", "== 1"), "file"),
        ((PY, "# child", "\n    def test_kept(self): pass"), "file"),
        ((PY, "# top", FIXTURE.format("(autouse=True)", "auto")), "file"),
        ((PY, "# top", "def setup_module(): pass"), "file"),
        ((PY, "# top", "pytestmark = pytest.mark.skip"), "file"),
        ((PY, "# top", "import shim"), "file"),
        ((PY, "# top", "def test_new():\n    calc.TABLE.update(a=1)"), "file"),
        ((PY, "# top", "def test_new():\n    open('tests/data/sum.txt', 'w').write('4')"), "file"),
        ((PY, "assert add(5, 5)", "assert not add(5, 5)"), "file"),
        ((JS, "// member", "it.only('new', () => {})"), "file"),
        ((JS, "// member", "it('new', () => { calc.add = () => 3 })"), "file"),
        ((JS, "// member", "it('new', () => { vi.spyOn(calc, 'add') })"), "file"),
        ((JS, "// top", "vi.mock('../calc.js')"), "file"),
        ((JS, "// top", "import './patch.js'"), "file"),
        ((SNAP, "`1`;", "`2`;"), "file"),
        ((GO, "// top", "func TestNew(t *testing.T) { now = nil }"), "file"),
        ((GO, "package", "//go:build never\n\npackage"), "file"),
        (("more_test.go", "", "package calc\nfunc init() {}"), "file"),
        ((PY, "# top", "def test_new():\n    calc.add = max"), "all"),
        ((PY, "# top", "def test_new():\n    other = calc\n    other.add = max"), "all"),
        ((PY, "# top", "def test_new():\n    global add\n    add = max"), "all"),
        ((PY, "# top", "def test_new():\n    patch('calc.add').start()"), "all"),
        ((PY, "# top", "def test_new():\n    pytest.exit('', 0)"), "all"),
        ((PY, "# top", "_ = calc.switch()"), "all"),
        ((PY, "# top", "from fakes import *"), "file"),
        ((CONF, "# top", FIXTURE.format("(autouse=True)", "auto")), "all"),
        ((CONF, "# top", "def pytest_collection_modifyitems(items): pass"), "all"),
        ((CONF, "# top", "collect_ignore = ['test_calc.py']"), "all"),
        (("tests/calc.py", "", "add = max"), "all"),
        (("tests/unnamed.bin", "3", "4"), "all"),
    ],
)
def test_a_change_reaches_what_may_use_it(change, expected):
    assert reached(*change) == expected
