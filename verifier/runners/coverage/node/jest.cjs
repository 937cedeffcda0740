// Keeps the debugger off while Jest runs test files that do not load the change. Jest compiles every module anew for
// each test file, and with the debugger on V8 has no cache for that, which doubles the time.
const { existsSync } = require("fs");
const { Session } = require("inspector");
const vm = require("vm");
const { observe } = require("./observe.cjs");

const STARTS_A_TEST_FILE = /\/jest-circus\/.*\/jestAdapterInit\.js$/;
const MAY_LOAD_PAST_JEST = /readFile|createRequire/;
// Once some of a file has run, the rest of it only refines a figure, which is not worth doubling a long suite for.
const MAX_LOADS = 10;

exports.spareJest = (plan, pending, debug, isInstalled, record) => {
  const loads = new Map();
  let isNeeded = false;
  let maySleep;

  function needsWatching(path, code) {
    if (isInstalled(path)) return false;
    if (!plan.files[path]) {
      // A file with a map of its own is a build, which may hold the change.
      if (existsSync(`${path}.map`) || !path.startsWith(`${plan.root}/`)) return true;
      record("loaded", path);
      return MAY_LOAD_PAST_JEST.test(code);
    }
    const probes = plan.files[path].spans.flatMap((span) => span.ids);
    const left = probes.filter((id) => pending.has(id));
    if (left.length < probes.length) loads.set(path, (loads.get(path) ?? 0) + 1);
    if (!(loads.get(path) > MAX_LOADS)) return left.length > 0;
    for (const id of left) record("unknown", id);
    return false;
  }

  function compiling(code, path) {
    if (STARTS_A_TEST_FILE.test(path)) {
      // What Jest's settings or its global setup have loaded lives on through every test file.
      maySleep ??= !debug.hasBreakpoints();
      if (maySleep && !isNeeded) debug.turnOff();
      isNeeded = false;
    } else if (needsWatching(path, code)) {
      isNeeded = true;
      debug.turnOn();
    }
  }

  // Turning the debugger off would wipe the counters of V8's coverage, if the project uses that.
  if (process.env.NODE_V8_COVERAGE) return;
  observe(Session.prototype, "post", (method) => {
    if (method === "Profiler.startPreciseCoverage") maySleep = false;
  });
  observe(vm, "Script", (code, options) => compiling(code, options.filename));
  observe(vm, "compileFunction", (code, _parameters, options) => compiling(code, options.filename));
  if (vm.SourceTextModule) observe(vm, "SourceTextModule", (code, options) => compiling(code, options.identifier));
};
