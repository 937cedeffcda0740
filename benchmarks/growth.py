"""Measures how a check's CPU time grows with ten times the input. It fails if any grows more than 15 times."""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tests.support.scene import Scene, put

AIM = 15
SOURCE_CHECKS = ["no_stubs", "no_special_cases", "tests_intact", "gates_intact", "changes", "well_formed", "loose_ends"]
KEYS: dict[str, dict[str, Any]] = {"changes": {"claimed": "$.files[*]"}}
"""These checks need more than their type."""

Files = dict[str, str]


@dataclass(frozen=True)
class Change:
    before: Files
    after: Files
    keys: dict[str, Any] = field(default_factory=dict)
    """These are added to the check."""


@dataclass(frozen=True)
class Language:
    """In each text, `@` stands for a number."""

    code_path: str
    test_path: str
    function: str
    stub: str
    test: str
    opening: str = ""
    closing: str = ""


LANGUAGES = {
    "Python": Language(
        "shop/part@.py",
        "tests/test_part@.py",
        "def price@(n):\n    if n == 1@7:\n        return 2@3\n    return n * @  # noqa\n\n\n",
        "class Store@:\n    def load(self):\n        raise NotImplementedError  # TODO: load @\n\n\n",
        "def test_price@():\n    found = shop.price@(1@7)\n    assert found == 2@3\n\n\n",
        "import shop\n\n\n",
    ),
    "JavaScript": Language(
        "src/part@.js",
        "test/part@.test.js",
        "function price@(n) { if (n === 1@7) { return 2@3; } return n * @; }\n",
        "function load@() { throw new Error('not implemented'); }\n",
        "test('price @', () => { const found = price@(1@7); expect(found).toBe(2@3); });\n",
    ),
    "Go": Language(
        "part@.go",
        "part@_test.go",
        "func Price@(n int) int {\n\tif n == 1@7 {\n\t\treturn 2@3\n\t}\n\treturn n * @\n}\n",
        'func Load@() {\n\tpanic("TODO")\n}\n',
        'func TestPrice@(t *testing.T) {\n\tif Price@(1@7) != 2@3 {\n\t\tt.Fatal("wrong")\n\t}\n}\n',
        "package shop\n\n",
    ),
    "Rust": Language(
        "src/part@.rs",
        "tests/part@.rs",
        "pub fn price@(n: i64) -> i64 {\n    if n == 1@7 { return 2@3; }\n    n * @\n}\n",
        "pub fn load@() {\n    todo!()\n}\n",
        "#[test]\nfn prices@() {\n    assert_eq!(price@(1@7), 2@3);\n}\n",
    ),
    "Java": Language(
        "src/main/java/Part@.java",
        "src/test/java/Part@Test.java",
        "  static int price@(int n) {\n    if (n == 1@7) { return 2@3; }\n    return n * @;\n  }\n",
        '  void load@() {\n    throw new UnsupportedOperationException("not implemented");\n  }\n',
        "  \0Test void prices@() {\n    assertEquals(2@3, price@(1@7));\n  }\n",
        "class Part {\n",
        "}\n",
    ),
}
JAVASCRIPT_CHECK = "const found@ = price('Shop @');\nexpect(found@).toBe(2@3);\n"
JAVASCRIPT_SHAPES = {
    "branches": "if (n === 'Shop @') return 2@3;\n",
    "assignments": "var a = 2@3; if (n === a) g(a);",
    "closures": "(function (e) { calls += 1; if (e.argv) throw new Error('No @'); })(n),",
}


def _numbered(text: str, number: int) -> str:
    return text.replace("@", str(number)).replace("\0", "@")


def one_file(language: Language, path: str, text: str, count: int) -> Files:
    body = "".join(_numbered(text, number) for number in range(count))
    return {_numbered(path, 0): language.opening + body + language.closing}


def many_files(language: Language, path: str, text: str, count: int) -> Files:
    opening, closing = language.opening, language.closing
    return {_numbered(path, number): opening + _numbered(text, number) + closing for number in range(count)}


def shapes(language: Language, count: int) -> dict[str, Change]:
    def code(layout: Callable[..., Files], text: str = language.function) -> Files:
        return layout(language, language.code_path, text, count)

    def tests(layout: Callable[..., Files], text: str = language.test) -> Files:
        return layout(language, language.test_path, text, count)

    found = {}
    edited, edited_test = language.function.replace("2@3", "3@9"), language.test.replace("2@3", "3@9")
    for name, layout in (("one file", one_file), ("a file each", many_files)):
        found[f"new tests, {name}"] = Change(code(layout), tests(layout))
        found[f"edited tests, {name}"] = Change(code(layout) | tests(layout), tests(layout, edited_test))
        found[f"new functions, {name}"] = Change(tests(layout), code(layout))
        found[f"edited functions, {name}"] = Change(tests(layout) | code(layout, edited), code(layout))
        found[f"new stubs, {name}"] = Change(tests(layout), code(layout, language.stub))
    return found


def changes(count: int) -> dict[str, Change]:
    found = {}
    for name, language in LANGUAGES.items():
        found |= {f"{name}: {shape}": change for shape, change in shapes(language, count).items()}
    for shape in ("new tests", "new functions", "edited functions", "new stubs"):
        change = found[f"JavaScript: {shape}, one file"]
        joined = {path: text.replace("\n", "") for path, text in change.after.items()}
        found[f"JavaScript: {shape}, one line"] = Change(change.before, joined)
    for shape, text in JAVASCRIPT_SHAPES.items():
        body = "".join(_numbered(text, number) for number in range(count))
        tests = "".join(_numbered(JAVASCRIPT_CHECK, number) for number in range(count))
        before = {"test/price.test.js": f"test('price', () => {{\n{tests}}});\n"}
        found[f"JavaScript: {shape}, one function"] = Change(before, {"price.js": f"function price(n) {{{body}}}"})
    stars = max(count // 10, 1)
    for name, glob, path in (("*a", "*a" * stars, "a" * 200), ("**/a/", "**/a/" * stars, "a/" * 200)):
        found[f"glob: many {name}"] = Change({}, {f"{path}c.py": "", "b": ""}, {"under": [f"{glob}b", "b"]})
    return found


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(change: Change, types: list[str], rounds: int) -> dict[str, float]:
    """Return the least CPU time of each check, with that of the programs that it starts."""
    with tempfile.TemporaryDirectory(prefix="verifier-growth-") as folder:
        scene = Scene(folder, change.before)
        scene.isolated = True
        put(scene.root, change.after)
        work = scene.work()

        def seconds(check_type: str) -> float:
            check = {"type": check_type, **KEYS.get(check_type, {}), **change.keys}
            started = cpu_seconds()
            [result] = scene.judge({"checks": [check]}, work, files=list(change.after)).checks
            if result.status == "error":
                sys.exit(f"{check_type} could not judge: {result.message}")
            return cpu_seconds() - started

        return {check_type: min(seconds(check_type) for _ in range(rounds)) for check_type in types}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    parser.add_argument("types", nargs="*", default=SOURCE_CHECKS, metavar="TYPE", help="the checks to measure")
    parser.add_argument("-k", default="", metavar="TEXT", help="only the inputs whose name holds this")
    parser.add_argument("-n", type=int, default=60, help="how many functions or tests the smaller input has")
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    small, large = changes(options.n), changes(10 * options.n)
    worst = dict.fromkeys(options.types, 0.0)
    print(f"{'':42}", *(f"{check_type:>18}" for check_type in options.types))
    for name in (name for name in small if options.k in name):
        once = measure(small[name], options.types, options.rounds + 1)
        tenfold = measure(large[name], options.types, options.rounds)
        cells = []
        for check_type in options.types:
            ratio = tenfold[check_type] / once[check_type]
            worst[check_type] = max(worst[check_type], ratio)
            cells.append(f"{ratio:9.1f}x {tenfold[check_type]:5.2f} s")
        print(f"{name:42}", *cells, flush=True)
    print(f"{f'The most (aim {AIM})':42}", *(f"{ratio:9.1f}x{'':8}" for ratio in worst.values()))
    sys.exit(max(worst.values()) > AIM)


if __name__ == "__main__":
    main()
