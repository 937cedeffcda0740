// A reporter for Vitest, which follows the plan through the project's sequencer.
import { readFileSync, writeFileSync } from "node:fs";
import plan from "./plan.cjs";

const REPORT = new URL("../../report.json", import.meta.url);
// Up to Vitest 2, a file of tests is a pair of a project and a path.
const fileOf = (spec) => spec.moduleId ?? spec[1];
const hasEnded = (file) => ["pass", "fail", "skip", "todo"].includes(file.result?.state);

export default class {
  onInit(vitest) {
    const counts = { likely: 0, all: 0 };
    Object.assign(this, { vitest, counts });
    const { sequence } = vitest.config;
    const isOwnOrder = !/^(Base|Random)Sequencer$/.test(sequence.sequencer.name);
    sequence.sequencer = class extends sequence.sequencer {
      async sort(given) {
        const specs = await super.sort(given);
        const wanted = specs.filter((spec) => plan.has(fileOf(spec)));
        if (plan.isSelection) return wanted;
        // Types are checked after all the tests, and for all files at once.
        counts.likely += wanted.filter((spec) => spec.pool !== "typescript").length;
        counts.all += specs.length;
        if (wanted.length === 0 || wanted.length === specs.length) return specs;
        if (!isOwnOrder && !specs.some(sharesProcess)) return plan.sorted(specs, fileOf);
        plan.note("changed");
        return plan.movedUp(specs, fileOf);
      }
    };
  }

  // Vitest 3 has a documented event for the end of a file, but only this one is in every version.
  onTaskUpdate() {
    const { vitest, counts } = this;
    if (counts.likely === 0) return;
    const ended = vitest.state.getFiles().filter(hasEnded);
    const likely = ended.filter((file) => plan.has(file.filepath) && !file.meta?.typecheck);
    if (likely.length < counts.likely) return;
    counts.likely = 0;
    if (ended.length >= counts.all || !likely.some((file) => file.result.state === "fail")) return;
    plan.note("stopped");
    process.on("exit", keepLikelyResults);
    // This settles only when the run has ended, which waits for its reporters.
    void vitest.cancelCurrentRun("test-failure");
  }
}

function sharesProcess(spec) {
  const { isolate, poolOptions = {} } = (spec.project ?? spec[0]).config;
  return isolate === false || Object.values(poolOptions).some((pool) => pool?.isolate === false);
}

// The report calls a test that was cancelled skipped.
function keepLikelyResults() {
  const report = JSON.parse(readFileSync(REPORT, "utf8"));
  report.testResults = report.testResults.filter((file) => plan.has(file.name));
  writeFileSync(REPORT, JSON.stringify(report));
}
