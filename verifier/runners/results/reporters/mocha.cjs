// A reporter for mocha.
const { existsSync, writeFileSync } = require("fs");
const { join } = require("path");
const { inspect } = require("util");

// An assertion's own message may leave out the values, or shorten them.
function describe(error) {
  const message = String(error.message || error);
  if (error.generatedMessage || error.showDiff === false || error.expected === undefined) return message;
  return `${message} (expected ${inspect(error.expected)}, actual ${inspect(error.actual)})`;
}

module.exports = function (runner) {
  const cases = [];
  const add = (test, status, error) => {
    const file = test.file || (test.parent && test.parent.file) || "";
    const id = `${file}::${test.fullTitle()}${test.type === "hook" ? "::(suite)" : ""}`;
    const message = error ? describe(error) : "";
    cases.push({ id, status, message, title: test.title });
    if (error) console.log(`FAIL ${id}: ${message}`);
  };
  const follower = join(__dirname, "node_modules/plan/mocha.cjs");
  // By the start, mocha has left out what `only` leaves out.
  if (existsSync(follower)) runner.once("start", () => require(follower)(runner));
  runner.on("pass", (test) => add(test, "passed"));
  runner.on("pending", (test) => add(test, "skipped"));
  runner.on("fail", (test, error) => add(test, "failed", error));
  runner.once("end", () => writeFileSync(join(__dirname, `results-${process.pid}.json`), JSON.stringify(cases)));
};
