// Runs first in Jest's process, and follows the plan there. Jest's options for a sequencer, a reporter or a filter
// would each replace the project's own, so this wraps `runTests` of its default runner.
const { realpathSync } = require("fs");
const { createRequire } = require("module");
const plan = require("./plan.cjs");

function follow(script) {
  // What a test starts is that test's own business.
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(` --require=${JSON.stringify(__filename)}`, "");
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  const path = ["jest", "@jest/core", "jest-runner"].reduce((from, name) => createRequire(from).resolve(name), script);
  const { prototype } = require(path).default ?? require(path);
  const { runTests } = prototype;

  prototype.runTests = function (tests, watcher, ...rest) {
    const wanted = tests.filter((test) => plan.has(test.path));
    if (plan.isSelection) return runTests.call(this, wanted, watcher, ...rest);
    if (wanted.length === 0 || wanted.length === tests.length || !this.on) {
      return runTests.call(this, tests, watcher, ...rest);
    }
    if (!/@jest.test-sequencer/.test(this._globalConfig?.testSequencer)) plan.note("changed");
    let [left, likelyLeft, hasFailed] = [tests.length, wanted.length, false];
    const ended = (test, isFailure) => {
      left -= 1;
      if (!plan.has(test.path)) return;
      hasFailed ||= isFailure;
      likelyLeft -= 1;
      if (likelyLeft > 0 || left === 0 || !hasFailed) return;
      plan.note("stopped");
      watcher.setState({ interrupted: true });
    };
    this.on("test-file-success", ([test, result]) => ended(test, result.numFailingTests > 0 || !!result.testExecError));
    this.on("test-file-failure", ([test]) => ended(test, true));
    const sorted = plan.sorted(tests, (test) => test.path);
    return runTests.call(this, sorted, watcher, ...rest);
  };
}

try {
  const script = realpathSync(process.argv[1]);
  if (/\/(bin\/jest|react-scripts\/scripts\/test)\.js$/.test(script)) follow(script);
} catch {
  // Jest then runs its whole suite in its usual order.
}
