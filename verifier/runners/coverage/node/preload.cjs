// Runs first in each Node process and thread of a measured run, and records which probes are reached.
//
// It sets a breakpoint for each probe, and removes it at the first hit. V8's counters would not do: there is one set of
// them, which the project's own coverage resets, they are lost when a runner kills its worker, and they count the
// statements after a call that throws or exits.
const { openSync, readFileSync, writeSync } = require("fs");

// Tests replace globals, and the functions of `fs`.
const { parse, stringify } = JSON;
const PACKAGE_MANAGER = /\/(npm|npx|pnpm|yarn|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/;
// The debugger adds some 50 ms to a process, so a function that has run is followed through only so many.
const MAX_LOADS = 10;
// V8 does not optimise a function that has a breakpoint. This condition, which takes 0.1 ms, holds once one proves hot.
// It counts on an object that no test looks at, and uses no name that the code around it could hide.
const IS_HOT = "((counts) => (counts.ID = (counts.ID ?? 0) + 1) > 300)(function* () {}.constructor)//# sourceURL=node:";

function start() {
  const plan = parse(readFileSync(`${__dirname}/plan.json`, "utf8"));
  const record = recorder(`${__dirname}/record`);
  const spans = Object.values(plan.files).flatMap((file) => file.spans);
  const pending = new Set(spans.flatMap((span) => span.ids));
  const ran = new Set(recorded("ran"));
  // Once something has run, the rest only refines a figure.
  if (ran.size > 0) for (const id of [...ran, ...recorded("unknown")]) pending.delete(id);
  if (recorded("searched").length >= MAX_LOADS * Object.keys(plan.files).length) {
    const entered = spans.filter(({ guarded }) => guarded.some((id) => ran.has(id)));
    for (const id of entered.flatMap((span) => span.guarded)) if (pending.delete(id)) record("unknown", id);
  }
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
  const { placesIn, isInstalled, ownScripts } = require("./scripts.cjs").placeFinder(plan, pending, ask, record);
  const breakpoints = new Map();
  const isPending = (id) => pending.has(id);

  function arm(place) {
    const { location, ids, guarded } = place;
    const awaited = ids.some(isPending) ? ids : guarded;
    if (!awaited.some(isPending)) return;
    const condition = awaited === ids ? "" : IS_HOT.replaceAll("ID", `_${guarded[0]}`);
    const { breakpointId, actualLocation } = ask("setBreakpoint", { location, condition }) ?? {};
    if (actualLocation?.lineNumber === location.lineNumber && actualLocation.columnNumber === location.columnNumber) {
      breakpoints.set(breakpointId, { place, awaited });
    } else {
      ask("removeBreakpoint", { breakpointId });
      for (const id of ids) record("unknown", id);
    }
  }

  // Where the runner does not say which file of tests is running, it is the outermost of the project's on the stack.
  function testFile(callFrames) {
    if (process.env.NODE_TEST_CONTEXT) return process.argv[1];
    const onStack = callFrames.map((frame) => ownScripts.get(frame.location.scriptId)).filter(Boolean);
    return globalThis.__vitest_worker__?.filepath ?? onStack.filter((path) => !plan.files[path]).pop();
  }

  function hit({ hitBreakpoints = [], callFrames = [] }) {
    const witness = testFile(callFrames);
    for (const { place, awaited } of hitBreakpoints.flatMap((breakpointId) => breakpoints.get(breakpointId) ?? [])) {
      const kind = awaited === place.ids ? "ran" : "unknown";
      // While nothing has run, the probes of a hot function stay, and only its guard goes.
      if (kind === "unknown" && recorded("ran").length === 0) awaited.length = 0;
      if (kind === "ran" && witness) record("witness", `${awaited[0]} ${witness}`);
      for (const id of awaited) if (pending.delete(id)) record(kind, id);
    }
    // Jest loads a file anew for each test file, so a probe may have many breakpoints.
    for (const [breakpointId, { place, awaited }] of breakpoints) {
      if (awaited.some(isPending)) continue;
      ask("removeBreakpoint", { breakpointId });
      breakpoints.delete(breakpointId);
      arm(place);
    }
  }

  for (const [event, handle] of Object.entries({ scriptParsed: (it) => placesIn(it).forEach(arm), paused: hit })) {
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
