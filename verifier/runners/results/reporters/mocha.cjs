// A reporter for mocha.
const { writeFileSync } = require("fs");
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
  runner.on("pass", (test) => add(test, "passed"));
  runner.on("pending", (test) => add(test, "skipped"));
  runner.on("fail", (test, error) => add(test, "failed", error));
  runner.once("end", () => writeFileSync(join(__dirname, `results-${process.pid}.json`), JSON.stringify(cases)));
};
