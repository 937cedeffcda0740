// Follows the plan for our reporter of `node --test`, before any file has started. node sorts its files itself, so it
// is started again for those of the plan, and each start passes over the files of the other.
const { ChildProcess, spawnSync } = require("child_process");
const { existsSync, readFileSync, rmSync, writeFileSync } = require("fs");
const { resolve } = require("path");
const plan = require("./plan.cjs");

const IS_FIRST_START = "VERIFIER_FIRST_START";
const leftOutBy = (pid) => `${__dirname}/left-out-${pid}`;
// A threshold or a set-up is for the whole suite.
const NEEDS_ONE_START = /--test-(coverage-(lines|branches|functions)|global-setup|rerun)|-config-file/;

// node has no option that leaves a file out, and only it knows which files a command means.
function passOver(isLeftOut) {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    const isTest = options.envPairs.some((pair) => pair.startsWith("NODE_TEST_CONTEXT="));
    if (!isTest || !isLeftOut(resolve(options.args.at(-1)))) return spawn.call(this, options);
    writeFileSync(leftOutBy(process.pid), "");
    return spawn.call(this, { ...options, file: "/bin/sh", args: ["sh", "-c", ":"] });
  };
}

// Return the cases of the first start. Exit if no other is needed.
module.exports = (resultsOf) => {
  if (process.env[IS_FIRST_START]) {
    delete process.env[IS_FIRST_START];
    passOver((file) => !plan.has(file));
    return [];
  }
  const isSplittable = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
  if (!isSplittable || NEEDS_ONE_START.test([...process.execArgv, process.env.NODE_OPTIONS].join())) return [];
  const words = [...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, [IS_FIRST_START]: "1" };
  const { pid, status } = spawnSync(process.execPath, words, { env, stdio: "inherit" });
  if (!existsSync(resultsOf(pid))) return [];
  if (!existsSync(leftOutBy(pid))) process.exit(status ?? 1);
  const cases = JSON.parse(readFileSync(resultsOf(pid), "utf8"));
  const hasFailed = cases.some((found) => found.status === "failed");
  if (plan.isSelection ? plan.isCoveredBy(cases.map((found) => found.id.split("::")[0])) : hasFailed) {
    if (!plan.isSelection) plan.note("stopped");
    process.exit(status ?? 1);
  }
  rmSync(resultsOf(pid));
  if (status !== 0) return [];
  passOver(plan.has);
  return cases;
};
