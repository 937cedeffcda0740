// Keeps the numbers of the project's own V8 coverage as they would be. A breakpoint has V8 compile a function that may
// never be called. V8 then says that it has counted that function's blocks, and reporters count one more branch.
const { ChildProcess } = require("child_process");
const { readFileSync, readdirSync, writeFileSync } = require("fs");
const { observe } = require("./observe.cjs");

const { parse, stringify } = JSON;

exports.keepOwnCoverage = (recorded) => {
  function mend({ result }) {
    const searched = recorded("searched");
    const scripts = result.filter((script) => searched.includes(script.url));
    for (const counted of scripts.flatMap((script) => script.functions)) {
      if (counted.ranges[0].count === 0) counted.isBlockCoverage = false;
    }
    return scripts.length > 0;
  }

  // c8 and `node --test` name a folder, and read it once their children have exited.
  const inherited = process.env.NODE_V8_COVERAGE;
  const mended = new Set();
  observe(ChildProcess.prototype, "spawn", function ({ envPairs }) {
    const folder = envPairs.find((pair) => pair.startsWith("NODE_V8_COVERAGE="))?.replace(/.*?=/, "");
    if (!folder || folder === inherited) return;
    this.once("exit", () => {
      for (const file of filesIn(folder).filter((path) => !mended.has(path))) {
        try {
          const coverage = parse(readFileSync(file, "utf8"));
          if (mend(coverage)) writeFileSync(file, stringify(coverage));
          mended.add(file);
        } catch {
          // Another child is still writing it, and has yet to exit.
        }
      }
    });
  });

  // Jest and Vitest ask V8 themselves.
  observe(require("inspector").Session.prototype, "post", function (method, ...rest) {
    if (method !== "Profiler.takePreciseCoverage") return undefined;
    const callback = rest.pop();
    const mending = (error, answer) => {
      try {
        mend(answer);
      } catch {
        // The numbers are then the same but for those branches.
      }
      callback(error, answer);
    };
    return typeof callback === "function" ? [method, ...rest, mending] : undefined;
  });
};

function filesIn(folder) {
  try {
    return readdirSync(folder).map((name) => `${folder}/${name}`);
  } catch {
    return [];
  }
}
