// A reporter for `node --test`.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

// A test that a filter leaves out may not be reported at all.
const IS_FILTERED = /--test-(name-pattern|skip-pattern|only)/.test(
  [...process.execArgv, process.env.NODE_OPTIONS].join(),
);
const EXITED = "its process exited before its tests had finished";

export default async function* report(events) {
  const cases = [];
  const groups = [];
  const unfinished = [];
  for await (const { type, data } of events) {
    if (type === "test:enqueue" && !isFile(data)) {
      unfinished.push(data);
    } else if (type === "test:start") {
      groups.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:stderr" || type === "test:stdout") {
      yield data.message;
    } else if (type === "test:pass" || type === "test:fail") {
      const at = unfinished.findIndex((test) => test.name === data.name && test.file === data.file);
      if (at >= 0) unfinished.splice(at, 1);
      const found = caseOf(data, groups.slice(0, data.nesting), type === "test:fail");
      if (found) cases.push(found);
      if (found?.status === "failed") yield `FAIL ${found.id}: ${found.message}\n`;
    }
  }
  // node passes a file whose process exits with status 0, whatever it had left to run.
  for (const file of new Set(IS_FILTERED ? [] : unfinished.map(fileOf))) {
    cases.push({ id: `${file}::(file)`, status: "failed", message: EXITED });
  }
  writeFileSync(new URL(`results-${process.pid}.json`, import.meta.url), JSON.stringify(cases));
  yield `${cases.length} tests reported\n`;
}

function fileOf(data) {
  return data.file?.replace(/^file:\/\/.*/, (url) => decodeURIComponent(new URL(url).pathname)) ?? "";
}

function isFile(data) {
  return data.nesting === 0 && resolve(data.name) === fileOf(data);
}

function definesTests(file) {
  const source = readFileSync(file, "utf8").replace(/\/\*.*?\*\/|`[^`]*`/gs, "");
  return /["']node:test["']/.test(source) && /^(await )?(test|it|describe|suite)\(/m.test(source);
}

function caseOf(data, groups, failed) {
  const file = fileOf(data);
  const error = data.details?.error;
  const message = String(error?.cause?.message ?? error?.message ?? "");
  // A file stands for itself if it defines no test or fails outside its tests.
  if (isFile(data)) {
    // A process that exits in its first moments has reported none of its tests.
    if (!failed && !IS_FILTERED && definesTests(file))
      return { id: `${file}::(file)`, status: "failed", message: EXITED };
    return failed ? { id: `${file}::(file)`, status: "failed", message } : { id: `${file}::(run)`, status: "passed" };
  }
  const id = `${file}::${[...groups, data.name].join(" ")}`;
  if (data.details?.type === "suite") {
    const failedByItself = failed && error?.failureType !== "subtestsFailed";
    return failedByItself ? { id: `${id}::(suite)`, status: "failed", message } : null;
  }
  const status = data.skip || data.todo ? "skipped" : failed ? "failed" : "passed";
  return { id, status, message, title: data.name };
}
