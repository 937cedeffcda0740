"""What the real JavaScript runners are seen to reach.

In a source, `«ran»`, `«missed»` or `«unknown»` stands before each probe, and says what the run must show of it.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import replace

import pytest

from tests.support.scene import environment, put, shell
from tests.support.tools import MODULES, from_npm
from verifier import hosts
from verifier.execution.execute import execute
from verifier.execution.model import Confinement, Program
from verifier.model.permissions import Sandbox
from verifier.runners.coverage.model import Probe
from verifier.runners.registry import runner_named

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")

MARK = re.compile("«(ran|missed|unknown)»")
CODE = """«ran»const label = 'naïve 🙂'; const twice = (n) => «ran»n * 2; const half = (n) => «missed»n / 2;
«ran»const curried = (a) => «ran»(b) => «missed»a + b;
function fail() {
  «ran»throw new Error(label);
}
function clamp(n, options = {}) {
  «ran»const { limit = fail() } = options;
  «ran»for (const item of []) {
    «missed»console.log(item);
  }
  «ran»if (n > limit) «missed»return limit;
  «ran»try {
    «ran»fail();
    «missed»n += 1;
  } catch {
    «ran»curried(n);
  }
  «ran»return twice(n);
}
class Counter {
  async add() {
    «ran»await null;
    «ran»return clamp(1, { limit: 9 });
  }
  reset() {
    «missed»this.count = half(0);
  }
}
"""
COMMONJS = CODE + "«ran»module.exports = { Counter };\n"
MODULE = CODE + "export { Counter };\n"
TYPESCRIPT = "interface Options {\n  limit?: number;\n}\n" + MODULE.replace(
    "(n, options = {})", "(n: number, options: Options = {})"
).replace("(n) =>", "(n: number): number =>")
CHECK = "async () => { if (await new Counter().add() !== 2) throw new Error('wrong'); }"
UNUSED = {"src/unused.js": "«missed»module.exports = (a, b) => «missed»a + b;\n"}
NODE_TEST = "const { test } = require('node:test');\n"
SUM = "const total = (first, second) => «{}»first + second;\nmodule.exports = { total };\n"


def requiring(start="", name="test"):
    return f"{start}const {{ Counter }} = require('../src/code');\n{name}('adds', {CHECK});\n"


def importing(path, runner):
    return f"import {{ test }} from '{runner}';\nimport {{ Counter }} from '{path}';\ntest('adds', {CHECK});\n"


def sum_that_is(answer):
    return SUM.replace("{}", answer)


def node_test(body):
    return {"test/a.test.js": f"{NODE_TEST}const child = require('child_process');\ntest('a', async () => {{{body}}});"}


def measure(folder, files, line, runner=None, modules=MODULES, **settings):
    """Run the tests, check each marked probe, and return the run."""
    root, expected = folder / "the café", {}
    for path, text in files.items():
        for number, row in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
            for mark in MARK.finditer(row):
                expected[Probe(path, number, len(MARK.sub("", row[: mark.start()]).encode()))] = mark[1]
    put(root, {"package.json": "{}"} | {path: MARK.sub("", text) for path, text in files.items()})
    argv = shlex.split(line)
    if runner is None and settings.get("runs_tests", True):
        runner_of_line = runner_named("node --test" if "--test" in argv else argv[0])
        argv = runner_of_line.naming_tests(argv)
    if "--test" not in line or modules != MODULES:
        (root / "node_modules").mkdir(exist_ok=True)
        for package in modules.glob("[!.]*"):
            (root / "node_modules" / package.name).symlink_to(package)
    env = {"PATH": f"{modules / '.bin'}{os.pathsep}{environment()['PATH']}"}
    program = Program(tuple(argv), 300, env=env, runs_tests=True, runner=runner, probes=tuple(expected))
    run = execute(replace(program, **settings), root, environment())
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


def test_jest_is_followed_again_after_test_files_that_do_not_load_the_change(tmp_path):
    from_npm("jest")
    # Jest starts with the largest file.
    bodies = ["", "require('../sum');", "", "", "require('../sum').total(1, 2);"]
    files = {f"test/{at}.test.js": f"test('a', () => {{{body}}});".ljust(99 - at) for at, body in enumerate(bodies)}
    measure(tmp_path, files | {"sum.js": sum_that_is("ran")} | UNUSED, "jest --runInBand")


HOT = """exports.step = (n) => {
  if (n < 0) «%s»throw new RangeError(n);
  %sreturn n + 1;
};
exports.count = (n) => {
  while (n--) { if (n < 0) «%s»return n; }
};
exports.never = () => «missed»0;
"""
CALLS = "const hot = require('../hot'); for (let n = 0; n < 999; n++) hot.step(n); hot.count(999);"


@pytest.mark.parametrize(("start", "line"), [(NODE_TEST, "node --test"), ("", "jest")])
@pytest.mark.parametrize(("mark", "answer"), [("«ran»", "unknown"), ("", "missed")])
def test_a_hot_function_is_given_up_only_once_something_has_run(tmp_path, start, line, mark, answer):
    from_npm("jest")
    files = {"hot.js": HOT % (answer, mark, answer), "test/a.test.js": f"{start}test('a', () => {{{CALLS}}});"}
    measure(tmp_path, files, line)


def test_after_many_processes_only_functions_that_were_not_entered_are_followed(tmp_path):
    files = {"hot.js": HOT % ("unknown", "«ran»", "missed"), "main.js": "require('./hot').step(1);"}
    measure(tmp_path, files | node_test("for (let n = 0; n < 11; n++) child.execSync('node main.js');"), "node --test")


def test_a_test_that_times_out_only_when_measured_passes(tmp_path):
    from_npm("mocha")
    test = "it('a', (done) => { require('../sum').total(1, 2); if (!process.env.NODE_OPTIONS) done(); }).timeout(500);"
    measure(tmp_path, {"sum.js": sum_that_is("ran"), "test/a.test.js": test}, "mocha")


def test_a_run_in_the_sandbox_is_measured(tmp_path):
    files = {"allowWrite": [], "denyWrite": [], "allowRead": [], "denyRead": []}
    rules = {"filesystem": files, "network": {"allowedDomains": [], "deniedDomains": []}}
    sandbox = Sandbox(host=hosts.ALL[0].name, tool=str(from_npm(".bin/srt")), rules=rules)
    confinement = Confinement(sandbox, (str(tmp_path / "the café"),), str(tmp_path / "cache"))
    measure(tmp_path, NODE | UNUSED, "node --test", confinement=confinement)


def test_a_script_keeps_the_users_options_and_a_link_is_followed(tmp_path):
    scripts = {"test": 'ln -s src linked && NODE_OPTIONS="$NODE_OPTIONS --no-warnings" node --test'}
    files = NODE | {"package.json": json.dumps({"scripts": scripts})}
    files["test/a.test.js"] = files["test/a.test.js"].replace("../src/", "../linked/")
    measure(tmp_path, files | UNUSED, "npm test", "node --test")


def test_a_script_with_a_runner_that_is_not_known_is_measured(tmp_path):
    script = {"package.json": json.dumps({"scripts": {"test": "node test/a.test.js"}})}
    measure(tmp_path, NODE | UNUSED | script, "npm test", runs_tests=False)


def test_a_stray_word_in_the_users_options_does_not_hide_the_meter(tmp_path):
    from_npm("mocha")
    env = {"PATH": f"{MODULES / '.bin'}{os.pathsep}{environment()['PATH']}", "NODE_OPTIONS": "no-warnings"}
    measure(tmp_path, MOCHA | UNUSED, "mocha", env=env)


def test_a_program_is_followed_until_it_exits_or_is_killed(tmp_path):
    files = {
        "exits.js": "«ran»process.exit(0);\n«missed»console.log('later');\n",
        "serves.js": "«ran»console.log('up');\n«ran»process.kill(process.pid, 9);\n«missed»console.log('down');\n",
        "thread.js": "«ran»require('worker_threads').parentPort.postMessage(1);\n",
    }
    body = """
    const { stdout, stderr } = child.spawnSync(process.execPath, ['serves.js'], { encoding: 'utf8' });
    require('assert').deepEqual([stdout, stderr], ['up\\n', '']);
    await require('util').promisify(child.exec)('node exits.js');
    await require('events').once(new (require('worker_threads').Worker)('./thread.js'), 'message');
    """
    measure(tmp_path, files | node_test(body) | UNUSED, "node --test")


@pytest.mark.parametrize(
    "body",
    [
        "child.execFileSync(process.execPath, ['main.js'], { env: {} });",
        "await require('events').once(child.fork('main.js', { env: {} }), 'exit');",
        "child.execSync('NODE_OPTIONS= node main.js');",
        "await require('events').once(new (require('worker_threads').Worker)('./main.js', { env: {} }), 'exit');",
        "child.spawnSync('deno', ['run', 'main.js']);",
        "require('playwright-core');",
        "require('../dist/app').t(1, 2);",
        "require('../lib/sum').total(1, 2);",
        "new Function('module', require('fs').readFileSync('sum.js', 'utf8'))({});",
        "const { _compile } = module.constructor.prototype;"
        "require.extensions['.js'] = (m, file) => _compile.call(m, 'exports.total = 3', file); require('../sum');",
    ],
)
def test_nothing_is_missed_that_may_have_run_out_of_sight(tmp_path, body):
    files = {
        "sum.js": sum_that_is("unknown"),
        "main.js": "require('./sum').total(1, 2);",
        "dist/app.js": "exports.t=(a,b)=>a+b",
        "lib/sum.js": f"'use strict';\n{MARK.sub('', sum_that_is('ran'))}",
        "node_modules/playwright-core/index.js": "",
    }
    measure(tmp_path, files | node_test(body), "node --test")


@pytest.mark.parametrize("built", ["lib/sum.js", "ignored/all.js"])
def test_a_compiled_file_with_no_map_leaves_its_source_unknown(tmp_path, built):
    put(tmp_path / "the café", {".gitignore": "ignored/\n", built: "exports.t=(a,b)=>a+b"})
    shell(tmp_path / "the café", "git init -q")
    measure(tmp_path, {"src/sum.ts": sum_that_is("unknown")} | node_test(f"require('../{built}');"), "node --test")


@pytest.mark.parametrize(("line", "answer"), [("git init -q && git add build", "missed"), ("git init -q", "unknown")])
def test_a_tracked_script_in_a_folder_named_build_is_no_build(tmp_path, line, answer):
    put(tmp_path / "the café", {"build/version.js": "exports.version = 1;"})
    shell(tmp_path / "the café", line)
    measure(tmp_path, {"sum.js": sum_that_is(answer)} | node_test("require('../build/version');"), "node --test")


def test_a_file_that_is_only_loaded_is_missed_whatever_else_the_tests_start(tmp_path):
    body = "require('../sum'); child.execSync('git --version', { env: {} }); child.execSync('node -v'); eval('1 + 1');"
    measure(tmp_path, {"sum.js": sum_that_is("missed")} | node_test(body), "node --test")


def test_nothing_is_missed_when_the_tests_were_not_seen(tmp_path):
    files = {"Makefile": "check:\n\tnode -e 0\n\tNODE_OPTIONS= node --test\n", "sum.js": sum_that_is("unknown")}
    measure(tmp_path, files | node_test("require('../sum').total(1, 2);"), "make check", "node --test")


@pytest.mark.parametrize(("built_from", "answer"), [(sum_that_is("ran"), "ran"), ("an older version", "unknown")])
def test_a_build_counts_through_its_map_if_it_is_of_this_source(tmp_path, built_from, answer):
    # It maps `a+b`, at column 21, to column 33 of the source.
    mapping = {"sources": ["../sum.js"], "sourcesContent": [MARK.sub("", built_from)], "mappings": "AAAA,qBAAiC"}
    files = {
        "sum.js": sum_that_is(answer),
        "dist/sum.js": "exports.total=(a,b)=>a+b\n//# sourceMappingURL=sum.js.map\n",
        "dist/sum.js.map": json.dumps({"version": 3, "names": []} | mapping),
    }
    measure(tmp_path, files | node_test("require('../dist/sum').total(1, 2);") | UNUSED, "node --test")


def test_the_projects_own_coverage_has_the_same_numbers(tmp_path):
    from_npm("jest")
    settings = {"collectCoverage": True, "coverageProvider": "v8", "coverageReporters": ["json-summary"]}
    settings["maxWorkers"] = 1
    measure(tmp_path, JEST | {"jest.config.json": json.dumps(settings)}, "jest")
    summary = tmp_path / "the café/coverage/coverage-summary.json"
    measured = summary.read_text()
    summary.unlink()
    subprocess.run([MODULES / ".bin/jest"], cwd=summary.parents[1], env=environment(), capture_output=True, check=True)
    assert summary.read_text() == measured


def test_nodes_own_coverage_has_the_same_numbers(tmp_path):
    reporter = """export default async function* (events) {
      for await (const { type, data } of events) if (type === 'test:coverage')
        yield JSON.stringify(data.summary.totals);
    }"""
    line = "node --test --experimental-test-coverage --test-reporter=./totals.mjs --test-reporter-destination=totals"
    measure(tmp_path, NODE | {"totals.mjs": reporter}, line, runs_tests=False)
    totals = tmp_path / "the café/totals"
    measured = totals.read_text()
    shell(totals.parent, line)
    assert "totalBranchCount" in measured
    assert totals.read_text() == measured


def test_a_broken_record_fails_nothing_and_shows_nothing(tmp_path):
    body = """const folder = process.env.NODE_OPTIONS.match(/"([^"]*)preload.cjs"/)[1];
    require('fs').appendFileSync(folder + 'record', '[1');
    require('fs').writeFileSync(folder + 'plan.json', '{');
    child.execSync('node sum.js');"""
    measure(tmp_path, {"sum.js": sum_that_is("unknown")} | node_test(body), "node --test")
