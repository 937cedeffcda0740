"""What the real JavaScript runners are seen to reach.

In a source, `‹ran›`, `‹missed›` or `‹unknown›` stands before each probe, and says what the run must show of it.
"""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests.support.scene import environment, put
from tests.support.tools import MODULES, from_npm
from verifier.execution.execute import execute
from verifier.execution.model import Program
from verifier.runners.coverage.model import Probe
from verifier.runners.registry import runner_named

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")

MARK = re.compile("‹(ran|missed|unknown)›")
CODE = """‹ran›const label = 'naïve 🙂'; const twice = (n) => ‹ran›n * 2; const half = (n) => ‹missed›n / 2;
‹ran›const curried = (a) => ‹ran›(b) => ‹missed›a + b;
function fail() {
  ‹ran›throw new Error(label);
}
function clamp(n, options = {}) {
  ‹ran›const { limit = fail() } = options;
  ‹ran›for (const item of []) {
    ‹missed›console.log(item);
  }
  ‹ran›if (n > limit) ‹missed›return limit;
  ‹ran›try {
    ‹ran›fail();
    ‹missed›n += 1;
  } catch {
    ‹ran›curried(n);
  }
  ‹ran›return twice(n);
}
class Counter {
  async add() {
    ‹ran›await null;
    ‹ran›return clamp(1, { limit: 9 });
  }
  reset() {
    ‹missed›this.count = half(0);
  }
}
"""
COMMONJS = CODE + "‹ran›module.exports = { Counter };\n"
MODULE = CODE + "export { Counter };\n"
TYPESCRIPT = "interface Options {\n  limit?: number;\n}\n" + MODULE.replace(
    "(n, options = {})", "(n: number, options: Options = {})"
).replace("(n) =>", "(n: number): number =>")
CHECK = "async () => { if (await new Counter().add() !== 2) throw new Error('wrong'); }"
UNUSED = {"src/unused.js": "‹missed›module.exports = (a, b) => ‹missed›a + b;\n"}
NODE_TEST = "const { test } = require('node:test');\n"
SUM = "const total = (first, second) => ‹{}›first + second;\nmodule.exports = { total };\n"


def requiring(start="", name="test"):
    return f"{start}const {{ Counter }} = require('../src/code');\n{name}('adds', {CHECK});\n"


def importing(path, runner):
    return f"import {{ test }} from '{runner}';\nimport {{ Counter }} from '{path}';\ntest('adds', {CHECK});\n"


def sum_that_is(answer):
    return SUM.replace("{}", answer)


def node_test(body):
    return {"test/a.test.js": f"{NODE_TEST}const child = require('child_process');\ntest('a', async () => {{{body}}});"}


def measure(folder, files, line, runner=None, modules=MODULES):
    """Run the tests, check each marked probe, and return the run."""
    root, expected = folder / "the café", {}
    for path, text in files.items():
        for number, row in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
            for mark in MARK.finditer(row):
                expected[Probe(path, number, len(MARK.sub("", row[: mark.start()]).encode()))] = mark[1]
    put(root, {"package.json": "{}"} | {path: MARK.sub("", text) for path, text in files.items()})
    argv = shlex.split(line)
    if runner is None:
        runner_of_line = runner_named("node --test" if "--test" in argv else argv[0])
        argv = runner_of_line.naming_tests(argv)
    if "--test" not in line or modules != MODULES:
        (root / "node_modules").mkdir(exist_ok=True)
        for package in modules.glob("[!.]*"):
            (root / "node_modules" / package.name).symlink_to(package)
    env = {"PATH": f"{modules / '.bin'}{os.pathsep}{environment()['PATH']}"}
    program = Program(tuple(argv), 300, env=env, runs_tests=True, runner=runner, probes=tuple(expected))
    run = execute(program, root, environment())
    assert run.succeeded, run.output
    found = dict.fromkeys(expected, "unknown") | dict.fromkeys(run.coverage.ran, "ran")
    found |= dict.fromkeys(run.coverage.missed, "missed")
    assert [(*probe, answer) for probe, answer in found.items() if answer != expected[probe]] == []
    return run


NODE = {"src/code.js": COMMONJS, "test/a.test.js": requiring(NODE_TEST)}
MOCHA = {"src/code.js": COMMONJS, "test/a.test.js": requiring(name="it")}
JEST = {"src/code.js": COMMONJS, "test/a.test.js": requiring(), "test/b.test.js": "test('b', () => {});"}
VITEST = {"src/code.ts": TYPESCRIPT, "test/a.test.ts": importing("../src/code", "vitest")}


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (NODE, "node --test"),
        ({"src/code.mjs": MODULE, "test/a.test.mjs": importing("../src/code.mjs", "node:test")}, "node --test"),
        (MOCHA, "mocha"),
        (MOCHA, "mocha --parallel --jobs 2"),
        (JEST, "jest --runInBand"),
        (JEST, "jest --maxWorkers=2 --no-cache"),
        (JEST | {"jest.config.js": "module.exports = { transform: {} };"}, "jest"),
        (VITEST, "vitest --pool=forks"),
        (VITEST, "vitest --pool=threads"),
        (VITEST, "vitest --pool=vmThreads"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_runner_shows_what_ran_and_what_did_not(tmp_path, files, line):
    if not line.startswith("node"):
        from_npm(line.split()[0])
    measure(tmp_path, files | UNUSED, line)


@pytest.mark.parametrize(("files", "line"), [(NODE, "node --test"), (JEST, "jest"), (VITEST, "vitest")])
def test_a_byte_order_mark_a_shebang_and_crlf_change_nothing(tmp_path, files, line):
    from_npm("jest")
    path, code = next(iter(files.items()))
    measure(tmp_path / "mark", files | {path: "\ufeff" + code.replace("\n", "\r\n")}, line)
    measure(tmp_path / "shebang", files | {path: "#!/usr/bin/env node\n" + code}, line)
