// Runs first in each Node process and thread of a measured run, and records which probes are reached.
//
// It sets a breakpoint for each probe, and removes it at the first hit. V8's counters would not do: there is one set of
// them, which the project's own coverage resets, they are lost when a runner kills its worker, and they count the
// statements after a call that throws or exits.
const { openSync, readFileSync, writeSync } = require("fs");

// Tests replace globals, and the functions of `fs`.
const { parse, stringify } = JSON;
const PACKAGE_MANAGER = /\/(npm|npx|pnpm|yarn|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/;

function start() {
  const plan = parse(readFileSync(`${__dirname}/plan.json`, "utf8"));
  const record = recorder(`${__dirname}/record`);
  const pending = new Set(Object.values(plan.files).flatMap((file) => file.probes.map((probe) => probe.id)));
  for (const id of recorded("ran")) pending.delete(id);
  if (pending.size === 0) return;
  try {
    require("./children.cjs").watchChildren(record);
    require("./own_coverage.cjs").keepOwnCoverage(recorded);
    if (!isPackageManager(process.argv[1] ?? "", plan.root)) watchScripts(plan, pending, record);
  } catch {
    // The process of `node --test` that only starts the others has no debugger.
    if (!process.execArgv.includes("--test")) record("lost", "the meter did not start");
  }
}

// Return the facts of one kind that any process has recorded so far.
function recorded(kind) {
  const lines = readFileSync(`${__dirname}/record`, "utf8").split("\n").slice(0, -1);
  return lines.filter((line) => line.startsWith(`["${kind}"`)).map((line) => parse(line)[1]);
}

function isPackageManager(script, root) {
  return PACKAGE_MANAGER.test(script) && (!script.startsWith(root) || /\/(node_modules|\.yarn)\//.test(script));
}

// Each fact is written at once, so that it outlives a process that is killed.
function recorder(path) {
  const descriptor = openSync(path, "a");
  const said = new Set();
  let unwritten = "";
  const flush = () => {
    try {
      writeSync(descriptor, unwritten);
      unwritten = "";
    } catch {
      // A mock of the whole file system may be gone by the next fact, or by the end.
      if (!process.listeners("exit").includes(flush)) process.on("exit", flush);
    }
  };
  return (kind, value) => {
    const line = `${stringify([kind, value])}\n`;
    if (said.has(line)) return;
    said.add(line);
    unwritten += line;
    flush();
  };
}

function watchScripts(plan, pending, record) {
  const session = new (require("inspector").Session)();
  // A session on its own thread answers before `post` returns.
  const ask = (method, parameters) => {
    let answer;
    session.post(`Debugger.${method}`, parameters, (_error, result) => (answer = result));
    return answer;
  };
  const { placesIn, isInstalled } = require("./scripts.cjs").placeFinder(plan, ask, record);
  const breakpoints = new Map();

  function arm(script) {
    for (const { location, ids } of placesIn(script)) {
      if (!ids.some((id) => pending.has(id))) continue;
      const { breakpointId, actualLocation } = ask("setBreakpoint", { location }) ?? {};
      if (actualLocation?.lineNumber === location.lineNumber && actualLocation.columnNumber === location.columnNumber) {
        breakpoints.set(breakpointId, ids);
      } else {
        ask("removeBreakpoint", { breakpointId });
        for (const id of ids) record("unknown", id);
      }
    }
  }

  function hit({ hitBreakpoints = [] }) {
    for (const id of hitBreakpoints.flatMap((breakpointId) => breakpoints.get(breakpointId) ?? [])) {
      pending.delete(id);
      record("ran", id);
    }
    // Jest loads a file anew for each test file, so a probe may have many breakpoints.
    for (const [breakpointId, ids] of breakpoints) {
      if (ids.some((id) => pending.has(id))) continue;
      ask("removeBreakpoint", { breakpointId });
      breakpoints.delete(breakpointId);
    }
  }

  for (const [event, handle] of Object.entries({ scriptParsed: arm, paused: hit })) {
    session.on(`Debugger.${event}`, ({ params }) => {
      try {
        handle(params);
      } catch (error) {
        record("lost", `a fault in the meter: ${error?.stack}`);
      }
    });
  }
  const debug = {
    turnOn: () => ask("enable", { maxScriptsCacheSize: 0 }),
    turnOff: () => {
      ask("disable");
      breakpoints.clear();
    },
    hasBreakpoints: () => breakpoints.size > 0,
  };
  session.connect();
  if (!debug.turnOn()) throw new Error("there is no debugger");
  if (/jest|react-scripts/.test(process.argv[1])) {
    require("./jest.cjs").spareJest(plan, pending, debug, isInstalled, record);
  }
}

try {
  start();
} catch {
  // The folder is out of reach, or gone because the process has outlived the run.
}
