// A reporter for `node --test`.
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

// A test that a filter leaves out may not be reported at all.
const IS_FILTERED = /--test-(name-pattern|skip-pattern|only)/.test(
  [...process.execArgv, process.env.NODE_OPTIONS].join(),
);
const EXITED = "its process exited before its tests had finished";
const ERROR = /^\w*Error\b.*: .*/m;
const NAMED_AS_TEST = /([/._-]test|\/test-[^/]*|\.spec)\.\w+$/;

const resultsOf = (pid) => new URL(`results-${pid}.json`, import.meta.url);
const follower = fileURLToPath(new URL("node_modules/plan/node.cjs", import.meta.url));
const earlier = existsSync(follower) ? createRequire(import.meta.url)(follower)(resultsOf) : [];

// node starts the process of each file after it has loaded its reporters.
// Its own coverage reports every file that is outside node_modules.
const watcher = fileURLToPath(new URL(`node_modules/ending-${process.pid}.cjs`, import.meta.url));
mkdirSync(dirname(watcher), { recursive: true });
copyFileSync(new URL("node_ending.cjs", import.meta.url), watcher);
process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --require=${JSON.stringify(watcher)}`;

export default async function* report(events) {
  const cases = [...earlier];
  const groups = [];
  const unfinished = [];
  const silent = new Set();
  const errors = new Map();
  for await (const { type, data } of events) {
    if (type === "test:enqueue" && !isFile(data)) {
      unfinished.push(data);
    } else if (type === "test:start") {
      groups.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:stderr" || type === "test:stdout") {
      if (ERROR.test(data.message)) errors.set(resolve(fileOf(data)), data.message.match(ERROR)[0]);
      yield data.message;
    } else if (type === "test:pass" && isFile(data)) {
      silent.add(fileOf(data));
    } else if (type === "test:pass" || type === "test:fail") {
      const at = unfinished.findIndex((test) => test.name === data.name && test.file === data.file);
      if (at >= 0) unfinished.splice(at, 1);
      const found = caseOf(data, groups.slice(0, data.nesting), type === "test:fail");
      // Of a file that fails outside its tests, node says only "test failed".
      if (found && isFile(data)) found.message = errors.get(fileOf(data)) ?? found.message;
      if (found) cases.push(found);
      if (found?.status === "failed") yield `FAIL ${found.id}: ${found.message}\n`;
    }
  }
  // node passes a file whose process exits with status 0, whatever it had left to run.
  const exited = new Set(IS_FILTERED ? [] : unfinished.map(fileOf));
  for (const ending of endings()) {
    const isSilent = silent.has(ending.file);
    if (ending.exited && (ending.inImport || (isSilent && ending.usesRunner))) exited.add(ending.file);
    else if (isSilent && isPlainTest(ending)) cases.push({ id: `${ending.file}::(run)`, status: "passed" });
  }
  for (const file of exited) {
    const id = `${file}::(file)`;
    if (!cases.some((known) => known.id === id)) cases.push({ id, status: "failed", message: EXITED });
  }
  writeFileSync(resultsOf(process.pid), JSON.stringify(cases));
  yield `${cases.length} tests reported\n`;
}

function fileOf(data) {
  return data.file?.replace(/^file:\/\/.*/, (url) => decodeURIComponent(new URL(url).pathname)) ?? "";
}

function isFile(data) {
  return data.nesting === 0 && resolve(data.name) === fileOf(data);
}

function endings() {
  const record = `${watcher}.record`;
  if (!existsSync(record)) return [];
  const lines = readFileSync(record, "utf8").trimEnd().split("\n");
  // The order in which processes end is a matter of chance.
  return lines.sort().map((line) => JSON.parse(line));
}

// node runs every file in a folder of tests, and passes an empty one or a helper too.
function isPlainTest({ file, usesRunner, usesAssert }) {
  const code = readFileSync(file, "utf8").replace(/^\s*(\/\*[^]*?\*\/|\/\/.*)/gm, "");
  if (usesRunner || code.trim() === "") return false;
  if (NAMED_AS_TEST.test(file)) return true;
  const isHelper = /^export [^{]|^export \{\s*\w|\bexports(\.\w+)? =/m.test(code);
  return !isHelper && (usesAssert || /\b(assert|expect|should|throw|exit|exitCode)\b/.test(code));
}

function caseOf(data, groups, failed) {
  const file = fileOf(data);
  const error = data.details?.error;
  const message = String(error?.cause?.message ?? error?.message ?? "");
  // A file stands for itself if it fails outside its tests.
  if (isFile(data)) return { id: `${file}::(file)`, status: "failed", message };
  const id = `${file}::${[...groups, data.name].join(" ")}`;
  if (data.details?.type === "suite") {
    const failedByItself = failed && error?.failureType !== "subtestsFailed";
    return failedByItself ? { id: `${id}::(suite)`, status: "failed", message } : null;
  }
  const status = data.skip || data.todo ? "skipped" : failed ? "failed" : "passed";
  return { id, status, message, title: data.name };
}
