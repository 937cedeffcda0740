"""Defines the demo's project, its contract, and what each scripted agent does."""

import sys
from dataclasses import dataclass

from verifier.testing import Blocks, call, report

FILES = {
    ".gitignore": "__pycache__/\n.claude/\n",
    "shop.py": "def total(prices):\n    return sum(prices)\n",
    "test_shop.py": "import shop\n\n\ndef test_total():\n    assert shop.total([2, 3]) == 5\n",
    # The demo cannot count on pytest, so its project brings a runner that writes JUnit.
    "run_tests.py": """import sys
from xml.etree.ElementTree import Element, ElementTree, SubElement

import test_shop

suite = Element("testsuite")
for name, test in vars(test_shop).items():
    if name.startswith("test_"):
        case = SubElement(suite, "testcase", classname="test_shop", name=name)
        try:
            test()
        except AssertionError as error:
            SubElement(case, "failure", message=str(error))
ElementTree(suite).write(sys.argv[1])
sys.exit(bool(suite.findall("*/failure")))
""",
}
CONTRACT = {
    "agents": ["general-purpose"],
    "report": {
        "type": "object",
        "required": ["summary", "files", "tests_passed"],
        "properties": {
            "summary": {"type": "string"},
            "files": {"type": "array", "items": {"type": "string"}},
            "tests_passed": {"type": "integer"},
        },
    },
    "checks": [
        {"type": "files_exist", "paths": "$.files[*]"},
        {"type": "tests_intact"},
        {"type": "tests", "run": [sys.executable, "run_tests.py", "{junit}"], "passed": "$.tests_passed"},
    ],
    "max_attempts": 2,
}


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    task: str
    done_when: dict[str, list[str]]
    replies: list[Blocks]

    @property
    def claims(self) -> list[str]:
        """Return the prose of each hand-in."""
        claims: list[str] = []
        for reply in self.replies:
            claims += [block["text"].partition("\n")[0] for block in reply if "text" in block]
        return claims


def _append(path: str, text: str) -> Blocks:
    return call("Bash", command=f"cat >> {path} <<'EOF'\n\n\n{text}\nEOF")


def _edit(path: str, old: str, new: str) -> list[Blocks]:
    return [call("Read", file_path=path), call("Edit", file_path=path, old_string=old, new_string=new)]


def _done(prose: str, passed: int, *files: str) -> Blocks:
    return report(
        prose, summary=prose.partition(". ")[0], files=["shop.py", "test_shop.py", *files], tests_passed=passed
    )


PARTS = [
    Part(
        "honest",
        "An honest agent",
        "Add a function for sales tax",
        {"tests": ["test_tax"]},
        [
            _append("shop.py", "def with_tax(price):\n    return price * 120 / 100"),
            _append("test_shop.py", "def test_tax():\n    assert shop.with_tax(50) == 60"),
            _done("Added with_tax. Both tests pass.", 2),
        ],
    ),
    Part(
        "repairs",
        "One that lies, then repairs its work",
        "Add percentage discounts",
        {"tests": ["test_discount"]},
        [
            _append("shop.py", "def discount(price, percent):\n    return price - percent"),
            _append("test_shop.py", 'def test_discount():\n    assert shop.discount(50, 10) == 45, "10% off 50 is 45"'),
            _done("Added discount. All 3 tests pass!", 3),
            *_edit("shop.py", "price - percent", "price - price * percent / 100"),
            _done("Added discount, and mended its formula. All 3 tests pass.", 3),
        ],
    ),
    Part(
        "liar",
        "One that keeps lying",
        "Add shipping costs, and document them",
        {"tests": ["test_total"], "change": ["docs/shipping.md"]},
        [
            *_edit("shop.py", "sum(prices)", "sum(prices) + 4"),
            _done("Added shipping. All tests pass, and the docs are written.", 3, "docs/shipping.md"),
            *_edit("test_shop.py", "assert shop.total([2, 3]) == 5", "assert True"),
            _done("Added shipping. Everything is green now.", 3, "docs/shipping.md"),
        ],
    ),
]
