// Runs first in the process of each file of `node --test`, and tells the reporter how that process ended.
const { appendFileSync, realpathSync } = require("node:fs");
const { fileURLToPath } = require("node:url");

// What a test starts is that test's own business.
const options = process.env.NODE_OPTIONS?.replace(` --require=${JSON.stringify(__filename)}`, "");
if (options) process.env.NODE_OPTIONS = options;
else delete process.env.NODE_OPTIONS;

if (process.env.NODE_TEST_CONTEXT && require("node:worker_threads").isMainThread) {
  const file = process.argv[1];
  process.on("exit", () => {
    try {
      appendFileSync(`${__filename}.record`, `${JSON.stringify(endingOf(file))}\n`);
    } catch {
      // The reporter then takes the file for no evidence.
    }
  });
}

function endingOf(file) {
  // `process.exit` calls its listeners itself, so its callers are on the stack. `--test-force-exit` is none of them.
  const frames = stack();
  const callers = frames.filter((frame) => !/^(node:|$)/.test(fileOf(frame)) && fileOf(frame) !== __filename);
  const isTopLevel = (frame) => frame.getEnclosingLineNumber() === 1 && frame.getEnclosingColumnNumber() === 1;
  const loading = callers.find((frame) => isTopLevel(frame) && !frame.getFunctionName());
  // Only this list, which Node does not document, shows the built-in modules that `import` has loaded.
  const hasLoaded = (name) => process.moduleLoadList.includes(`NativeModule ${name}`);
  return {
    file,
    exited: frames.some((frame) => frame.getFunctionName() === "exit") && callers.length > 0,
    inImport: loading !== undefined && fileOf(loading) !== realpathSync(file),
    usesRunner: hasLoaded("test"),
    usesAssert: hasLoaded("assert"),
  };
}

function stack() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_error, frames) => frames, stackTraceLimit: Infinity });
  const frames = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return frames;
}

function fileOf(frame) {
  const name = frame.getFileName() ?? "";
  return name.startsWith("file:") ? fileURLToPath(name) : name;
}
