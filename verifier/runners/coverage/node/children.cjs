// Records when a process or a thread is started in which the project's JavaScript could run unmeasured.
const childProcess = require("child_process");
const { syncBuiltinESMExports } = require("module");
const { threadId } = require("worker_threads");
const { observe } = require("./observe.cjs");

const OTHER_ENGINE = /(^|[\s/"'])(bunx?|deno|electron|workerd|(google-)?chrom(e|ium)|firefox|docker|podman)([\s"']|$)/;
const DROPS_THE_METER = /\benv (-i?|--ignore-environment) |\bNODE_OPTIONS\b/;
const KEEPS_THE_METER = /\$\{?NODE_OPTIONS/;
const RUNS_NO_SCRIPT = /^(\S*\/)?git /;

exports.watchChildren = (record) => {
  function check(words, variables) {
    const line = words.join(" ");
    const hasMeter = variables.some((pair) => pair.startsWith("NODE_OPTIONS=") && pair.includes(__dirname));
    const dropsMeter = !hasMeter || (DROPS_THE_METER.test(line) && !KEEPS_THE_METER.test(line));
    if (OTHER_ENGINE.test(line) || (dropsMeter && !RUNS_NO_SCRIPT.test(line))) record("lost", "a child process");
  }

  observe(childProcess.ChildProcess.prototype, "spawn", (options) => check(options.args, options.envPairs));
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    observe(childProcess, name, (command, ...rest) => {
      const variables = rest.find((argument) => argument?.env)?.env ?? process.env;
      check([command, ...(rest.find(Array.isArray) ?? [])], [`NODE_OPTIONS=${variables.NODE_OPTIONS}`]);
    });
  }
  syncBuiltinESMExports();

  if (threadId) record("watched thread", `${process.pid}.${threadId}`);
  process.on("worker", (worker) => {
    const name = `${process.pid}.${worker.threadId}`;
    worker.once("online", () => record("thread", name));
  });
};
