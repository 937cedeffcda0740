// A reporter for `node --test`.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";

export default async function* report(events) {
  const cases = [];
  const groups = [];
  for await (const { type, data } of events) {
    if (type === "test:start") {
      groups.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:stderr" || type === "test:stdout") {
      yield data.message;
    } else if (type === "test:pass" || type === "test:fail") {
      const found = caseOf(data, groups.slice(0, data.nesting), type === "test:fail");
      if (found) cases.push(found);
      if (found?.status === "failed") yield `FAIL ${found.id}: ${found.message}\n`;
    }
  }
  writeFileSync(new URL(`results-${process.pid}.json`, import.meta.url), JSON.stringify(cases));
  yield `${cases.length} tests reported\n`;
}

function caseOf(data, groups, failed) {
  const file = data.file?.replace(/^file:\/\/.*/, (url) => decodeURIComponent(new URL(url).pathname)) ?? "";
  const error = data.details?.error;
  const message = String(error?.cause?.message ?? error?.message ?? "");
  // A file stands for itself if it defines no test or fails outside its tests.
  if (data.nesting === 0 && resolve(data.name) === file) {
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
