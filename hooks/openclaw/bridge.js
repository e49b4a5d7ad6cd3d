// One event to `vaultsync hook openclaw`, and its answer.

import { execFile } from "node:child_process";

// The hook gives up by itself. These are for one that cannot, and end before OpenClaw's own.
const SECONDS = { prompt: 14, tool: 120 };
const OTHERWISE = 29;

/** Never rejects: any failure is `{error}`. */
export function ask(config, event) {
  return new Promise((resolve) => {
    const [program, ...args] = config.command;
    const options = {
      env: { ...process.env, ...config.env },
      timeout: 1000 * (SECONDS[event.event] ?? OTHERWISE),
      killSignal: "SIGKILL",
      maxBuffer: 16 << 20,
    };
    const child = execFile(program, args, options, (error, output) => {
      resolve(error ? failure(error.killed ? "it took too long" : error.message) : read(output));
    });
    child.stdin.on("error", () => {});
    // A message that was cut in the middle of an emoji cannot be saved as UTF-8.
    child.stdin.end(JSON.stringify(event, (_, it) => it?.toWellFormed?.() ?? it));
  }).catch((error) => failure(error.message));
}

function read(output) {
  try {
    const answer = JSON.parse(output);
    return answer?.constructor === Object ? answer : failure("its answer is not an object");
  } catch {
    return failure("its answer is not JSON");
  }
}

function failure(cause) {
  const remedy = "Run `vaultsync status`, and `vaultsync install openclaw` again.";
  return { error: `vaultsync did not answer: ${cause.trim()}. ${remedy}` };
}
