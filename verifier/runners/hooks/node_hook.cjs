// Hands the command line of a test runner to verifier's relay, which starts it again with more options.
const { command, sign } = require("./relay.json");

const [program, ...rest] = process.argv;
const isRunner = [...process.execArgv, rest[0]].some((word) => new RegExp(sign).test(word));

if (process.env.VERIFIER_DECLINED) {
  delete process.env.VERIFIER_DECLINED;
  // A process with a channel to its parent would lose it.
} else if (isRunner && require("worker_threads").isMainThread && !process.channel) {
  const words = [...command.slice(1), program, ...process.execArgv, ...rest];
  const { status, error } = require("child_process").spawnSync(command[0], words, { stdio: "inherit" });
  if (error) throw error;
  process.exit(status === null ? 1 : status);
}
