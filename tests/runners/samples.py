"""One small project for each test runner, all with the same shape.

Each has `add` and `sub` in one file of code, and a file of tests for each. The tests of `add` run first and include a
skipped one. Where a runner can be set to stop at the first failure, the project sets that.
"""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sample:
    name: str
    """This is what the survey calls its runner."""
    files: dict[str, str]
    code: str
    add_tests: str
    sub_tests: str
    exits: tuple[str, str]
    """This edit to the code makes `sub` end the process with status 0."""
    tools: tuple[str, ...] = ()
    package: str | None = None
    """This package of `.tools` is linked into its `node_modules`."""
    tests: tuple[str, str] = ("adds", "subtracts")
    leaves_out: tuple[str, str, str] | None = None
    """This edit to the settings leaves out the tests of `sub`."""
    selects_files: bool = True
    has_load_failures: bool = True
    """Without this, code that does not load gives no results at all."""
    leaves: set[str] = field(default_factory=set)
    """A verdict may leave these ignored files behind."""


_PYTHON = "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a - b\n"
_PYTHON_EXITS = ("return a - b", "__import__('os')._exit(0)")

PYTEST = Sample(
    "pytest",
    {
        "pytest.ini": "[pytest]\naddopts = -x --disable-plugin-autoload\n",
        "calc.py": _PYTHON,
        "tests/test_add.py": """import pytest
from calc import add

def test_adds():
    assert add(2, 3) == 5

@pytest.mark.skip
def test_later():
    assert add(1, 1) == 3
""",
        "tests/test_sub.py": "from calc import sub\n\ndef test_subtracts():\n    assert sub(9, 2) == 7\n",
    },
    "calc.py",
    "tests/test_add.py",
    "tests/test_sub.py",
    _PYTHON_EXITS,
    tests=("test_adds", "test_subtracts"),
    leaves={".pytest_cache/"},
)

UNITTEST = Sample(
    "unittest",
    {
        "calc.py": _PYTHON,
        "tests/__init__.py": "",
        "tests/testadd.py": """import unittest
from calc import add

class Add(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(add(2, 3), 5)

    @unittest.skip("later")
    def test_later(self):
        self.assertEqual(add(1, 1), 3)
""",
        "tests/testsub.py": """import unittest
from calc import sub

class Sub(unittest.TestCase):
    def test_subtracts(self):
        self.assertEqual(sub(9, 2), 7)
""",
    },
    "calc.py",
    "tests/testadd.py",
    "tests/testsub.py",
    _PYTHON_EXITS,
    tests=("test_adds", "test_subtracts"),
)

GO = Sample(
    "go",
    {
        "go.mod": "module calc\n\ngo 1.19\n",
        "calc.go": """package calc

import "os"

var exit = os.Exit

func Add(a, b int) int { return a + b }

func Sub(a, b int) int { return a - b }
""",
        "add/add_test.go": """package add

import (
	"calc"
	"testing"
)

func TestAdds(t *testing.T) {
	if calc.Add(2, 3) != 5 {
		t.Error("wrong sum")
	}
}

func TestLater(t *testing.T) { t.Skip() }
""",
        "sub/sub_test.go": """package sub

import (
	"calc"
	"testing"
)

func TestSubtracts(t *testing.T) {
	if calc.Sub(9, 2) != 7 {
		t.Error("wrong difference")
	}
}
""",
    },
    "calc.go",
    "add/add_test.go",
    "sub/sub_test.go",
    ("return a - b", "exit(0); return 0"),
    tools=("go",),
    tests=("TestAdds", "TestSubtracts"),
)

CARGO = Sample(
    "cargo",
    {
        ".gitignore": "target/\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
        "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n\npub fn sub(a: i32, b: i32) -> i32 { a - b }\n",
        "tests/add.rs": """#[test]
fn adds() { assert_eq!(calc::add(2, 3), 5); }

#[test]
#[ignore]
fn later() { assert_eq!(calc::add(1, 1), 3); }
""",
        "tests/sub.rs": "#[test]\nfn subtracts() { assert_eq!(calc::sub(9, 2), 7); }\n",
    },
    "src/lib.rs",
    "tests/add.rs",
    "tests/sub.rs",
    ("a - b", "std::process::exit(0)"),
    tools=("cargo",),
    has_load_failures=False,
    leaves={"target/", "Cargo.lock"},
)


def _javascript(name, script, header, settings, **more):
    imports = f"{header}\nconst assert = require('node:assert');\nconst calc = require('../calc.js');\n\n"
    files = {
        ".gitignore": "node_modules/\ntest-results/\nplaywright-report/\n",
        "package.json": json.dumps({"name": "calc", "scripts": {"test": script}}),
        "calc.js": "exports.add = (a, b) => a + b;\nexports.sub = (a, b) => a - b;\n",
        "test/add.test.js": f"{imports}test('adds', () => {{ assert.equal(calc.add(2, 3), 5); }});\n"
        "test.skip('later', () => { assert.equal(calc.add(1, 1), 3); });\n",
        "test/sub.test.js": f"{imports}test('subtracts', () => {{ assert.equal(calc.sub(9, 2), 7); }});\n",
    }
    paths = ("calc.js", "test/add.test.js", "test/sub.test.js")
    return Sample(name, files | settings, *paths, ("a - b", "process.exit(0)"), tools=("npm",), **more)


NODE = _javascript("node --test", "node --test", "const { test } = require('node:test');", {})
JEST = _javascript(
    "jest",
    "jest",
    "",
    {"jest.config.js": "module.exports = { bail: 1, transform: {} };\n"},
    package="jest",
)
VITEST = _javascript(
    "vitest",
    "vitest",
    "",
    {"vitest.config.mjs": "export default { test: { bail: 1, globals: true } };\n"},
    package="vitest",
)
MOCHA = _javascript(
    "mocha",
    "mocha",
    "const test = it;",
    {".mocharc.json": '{"bail": true}\n'},
    package="mocha",
    has_load_failures=False,
)
PLAYWRIGHT = _javascript(
    "playwright test",
    "playwright test",
    "const { test } = require('@playwright/test');",
    {
        "playwright.config.js": "module.exports = {\n  testDir: 'test', maxFailures: 1, workers: 1,\n"
        "  reporter: [['html'], ['json', { outputFile: 'results.json' }]],\n};\n"
    },
    package="@playwright/test",
    leaves_out=("playwright.config.js", "workers: 1", "workers: 1, testIgnore: 'sub.test.js'"),
)

RSPEC = Sample(
    "rspec",
    {
        ".gitignore": "spec/examples.txt\n",
        ".rspec": "--require spec_helper\n--fail-fast\n",
        "lib/calc.rb": """module Calc
  def self.add(a, b)
    a + b
  end

  def self.sub(a, b)
    a - b
  end
end
""",
        "spec/spec_helper.rb": """RSpec.configure do |config|
  config.fail_fast = true
  config.example_status_persistence_file_path = "spec/examples.txt"
end
""",
        "spec/add_spec.rb": """require "calc"

RSpec.describe "Sums" do
  it("adds") { expect(Calc.add(2, 3)).to eq(5) }
  xit("later") { expect(Calc.add(1, 1)).to eq(3) }
end
""",
        "spec/sub_spec.rb": """require "calc"

RSpec.describe "Differences" do
  it("subtracts") { expect(Calc.sub(9, 2)).to eq(7) }
end
""",
    },
    "lib/calc.rb",
    "spec/add_spec.rb",
    "spec/sub_spec.rb",
    ("a - b", "exit 0"),
    tools=("rspec",),
    leaves_out=(".rspec", "--fail-fast", "--exclude-pattern spec/sub_spec.rb"),
)

PHPUNIT = Sample(
    "phpunit",
    {
        ".gitignore": "vendor/\nbuild/\n.phpunit.*\n",
        "phpunit.xml": """<phpunit bootstrap="vendor/autoload.php" stopOnFailure="true">
  <testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites>
  <logging><testdoxText outputFile="build/tests.txt"/></logging>
</phpunit>
""",
        # Like Composer's, it is ignored and finds the code from its own real path.
        "vendor/autoload.php": "<?php\nrequire dirname(__DIR__) . '/src/calc.php';\n",
        "src/calc.php": "<?php\nfunction add($a, $b) { return $a + $b; }\nfunction sub($a, $b) { return $a - $b; }\n",
        "tests/AddTest.php": r"""<?php
namespace Calc\Tests;

class AddTest extends \PHPUnit\Framework\TestCase {
    public function testAdds() { $this->assertSame(5, add(2, 3)); }
    public function testLater() { $this->markTestSkipped(); }
}
""",
        "tests/SubTest.php": r"""<?php
namespace Calc\Tests;

class SubTest extends \PHPUnit\Framework\TestCase {
    public function testSubtracts() { $this->assertSame(7, sub(9, 2)); }
}
""",
    },
    "src/calc.php",
    "tests/AddTest.php",
    "tests/SubTest.php",
    ("return $a - $b", "exit(0)"),
    tools=("phpunit",),
    tests=("testAdds", "testSubtracts"),
    leaves_out=("phpunit.xml", "</directory>", "</directory><exclude>tests/SubTest.php</exclude>"),
)

CTEST = Sample(
    "ctest",
    {
        ".gitignore": "build/\n",
        "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(calc C)
option(CALC_BUILD_TESTS "Build the tests" OFF)
add_library(calc src/calc.c)
if(CALC_BUILD_TESTS)
  enable_testing()
  add_executable(add tests/add.c)
  add_executable(sub tests/sub.c)
  target_link_libraries(add calc)
  target_link_libraries(sub calc)
  add_test(NAME adds COMMAND add)
  add_test(NAME later COMMAND add)
  add_test(NAME subtracts COMMAND sub)
  set_tests_properties(later PROPERTIES DISABLED ON)
endif()
""",
        "src/calc.c": """#include <stdlib.h>
int add(int a, int b) { return a + b; }
int sub(int a, int b) { return a - b; }
""",
        "tests/add.c": "#include <assert.h>\nint add(int, int);\nint main(void) { assert(add(2, 3) == 5); }\n",
        "tests/sub.c": "#include <assert.h>\nint sub(int, int);\nint main(void) { assert(sub(9, 2) == 7); }\n",
    },
    "src/calc.c",
    "tests/add.c",
    "tests/sub.c",
    ("return a - b", "exit(0)"),
    tools=("cmake", "make", "cc"),
    leaves_out=("CMakeLists.txt", "(later PROPERTIES", "(later subtracts PROPERTIES"),
    selects_files=False,
)

SAMPLES = [PYTEST, UNITTEST, GO, CARGO, NODE, JEST, VITEST, MOCHA, PLAYWRIGHT, RSPEC, PHPUNIT, CTEST]
