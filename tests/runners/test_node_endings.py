"""A JavaScript file passes only if its tests ran, whatever the status of its process."""

import shutil

import pytest

from tests.runners.samples import JEST, MOCHA, NODE, VITEST
from tests.runners.test_wrapped import Wrapped
from tests.support.scene import environment, put
from verifier.execution.execute import execute
from verifier.execution.model import Program

RUNNER = "const { test } = require('node:test');\n"
ASSERT = "const assert = require('node:assert');\n"
CODE = {
    "exits.js": "function main() { process.exit(0); }\nmain();\n",
    "waits.mjs": "await new Promise((resolve) => setTimeout(resolve, 1));\nprocess.exit(0);\n",
    "harness.js": "exports.done = () => process.exit(0);\nexports.same = require('assert').equal;\n",
}
FILES = {
    "exit-after-the-runner.js": (f"{RUNNER}require('../exits');\n[1].forEach(() => test('a', () => {{}}));", "failed"),
    "exit-before-the-runner.js": (f"require('../exits');\n{RUNNER}test('a', () => {{}});", "failed"),
    "exit-before-asserts.js": (f"{ASSERT}require('../exits');\nassert.fail();", "failed"),
    "exit-in-import.mjs": ("import assert from 'assert';\nimport '../exits.js';\nassert.fail();", "failed"),
    "exit-after-await.mjs": ("import assert from 'assert';\nimport '../waits.mjs';\nassert.fail();", "failed"),
    "exit-of-its-own.js": (f"{RUNNER}process.exit(0);\ntest('a', () => {{}});", "failed"),
    "asserts.js": (f"{ASSERT}assert.ok(!process.env.NODE_OPTIONS);", "passed"),
    "asserts.mjs": ("import { ok } from 'node:assert/strict';\nok(1);\nprocess.exit(0);", "passed"),
    "asserts-and-exit.js": (f"{ASSERT}assert.ok(1);\nprocess.exit(0);", "passed"),
    "own-harness.js": ("const { same, done } = require('../harness');\nsame(1, 1);\ndone();", "passed"),
    "throws.js": ("if (1 + 1 !== 2) throw new Error('wrong');", "passed"),
    "empty.test.js": ("", None),
    "comments.test.js": ("// It should assert something.\n", None),
    "no-tests.test.js": (RUNNER + ASSERT, None),
    "helper.js": (f"{ASSERT}exports.same = (a, b) => assert.equal(a, b);", None),
    "setup.js": ("process.env.TZ = 'UTC';", None),
}


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_node_judges_a_file_that_reports_no_test_by_how_it_ended(tmp_path):
    root = tmp_path / "the café"
    put(root, CODE | {f"test/{name}": text for name, (text, _) in FILES.items()})
    variables = {name: value for name, value in environment().items() if name != "NODE_OPTIONS"}
    run = execute(Program(("node", "--test", "--test-reporter={node-reporter}"), 300, runs_tests=True), root, variables)
    expected = [(f"test/{name}", status) for name, (_, status) in FILES.items() if status]
    assert sorted((case.test.file, case.status) for case in run.cases) == sorted(expected), run.output


@pytest.mark.parametrize("sample", [NODE, MOCHA, JEST, VITEST], ids=lambda sample: sample.name)
def test_no_test_passes_when_the_code_exits_as_it_is_imported(tmp_path, sample):
    files = {sample.code: sample.files[sample.code] + "process.exit(0);\n"}
    run = Wrapped(tmp_path, sample, files, "npm test").run()
    assert (run.succeeded, [case for case in run.cases if case.status == "passed"]) == (False, [])
