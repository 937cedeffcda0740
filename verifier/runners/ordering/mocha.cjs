// Follows the plan for our reporter of mocha, which has loaded every file by then.
const plan = require("./plan.cjs");

const fileOf = (item) => item.file;
const isWanted = (item) => plan.has(item.file);

module.exports = (runner) => {
  const root = runner.suite;
  // The tests that are in no group run before the groups.
  const inOrder = () => [...root.tests, ...root.suites];
  const usual = inOrder();
  if (plan.isSelection) {
    if (!plan.isCoveredBy(usual.map(fileOf))) return;
    Object.assign(root, { tests: root.tests.filter(isWanted), suites: root.suites.filter(isWanted) });
    return;
  }
  if (usual.every(isWanted)) return;
  Object.assign(root, { tests: plan.movedUp(root.tests, fileOf), suites: plan.movedUp(root.suites, fileOf) });
  const isMoved = inOrder().some((item, at) => item !== usual[at]);
  if (isMoved) plan.note("changed");
  const last = inOrder().filter(isWanted).pop();
  let mustStop = isMoved && plan.stopsIfMoved;
  const ended = (item) => {
    if (item !== last || !mustStop || last === inOrder().pop()) return;
    plan.note("stopped");
    runner.abort();
  };
  runner.on("fail", (test) => (mustStop ||= plan.has(test.file ?? test.parent?.file)));
  runner.on("test end", ended).on("suite end", ended);
};
