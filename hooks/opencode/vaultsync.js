// vaultsync in OpenCode. `vaultsync install opencode` writes this file, with the command filled in.
// It sends the events that Claude Code would. Nothing here may throw, since that fails the turn.

import { spawn } from "node:child_process";

const COMMAND = "";
// The hook gives up by itself before this.
const LONGEST_MS = 60_000;

function run(event) {
  return new Promise((resolve) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: LONGEST_MS };
    const child = spawn("/bin/sh", ["-c", COMMAND], options);
    const chunks = [];
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.on("error", () => resolve(""));
    child.on("close", () => resolve(Buffer.concat(chunks).toString()));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  });
}

/** Leaves out what tools have read and written, which is most of a session. */
function brief({ type, text, synthetic, ignored, metadata, tool, state }) {
  if (type === "text") return { type, text, synthetic, ignored, metadata };
  const edits = state?.metadata?.files;
  const files = Array.isArray(edits) ? edits.map((edit) => ({ filePath: edit?.filePath })) : [];
  const input = { filePath: state?.input?.filePath };
  return { type, tool, state: { status: state?.status, input, metadata: { files } } };
}

export const Vaultsync = async ({ client, directory }) => {
  const spokenIn = new Set();
  let saving = Promise.resolve();

  async function send(name, id, fields) {
    const { data: info } = await client.session.get({ path: { id } });
    // A session with a parent is a sub-agent's. One that is shared can be read on the web.
    if (info.parentID || (info.share?.url && name === "UserPromptSubmit")) return "";
    spokenIn.add(id);
    const where = { session_id: id, cwd: info.directory ?? directory };
    return run({ hook_event_name: name, ...where, info, ...fields });
  }

  async function save(name, id) {
    const { data } = await client.session.messages({ path: { id } });
    const messages = data
      .filter(({ info }) => info.role === "user" || info.time.completed)
      .map(({ info: { id, role, time, summary }, parts }) => ({
        info: { id, role, time, summary: summary === true },
        parts: parts.map(brief),
      }));
    await send(name, id, { messages });
  }

  async function recall({ sessionID }, { message, parts }) {
    // After a compaction, the vault must first know that the context is gone.
    await saving;
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const own = typed.filter((part) => !part.metadata?.vaultsync);
    const prompt = own.map((part) => part.text).join("\n\n");
    const answer = await send("UserPromptSubmit", sessionID, { prompt });
    const text = answer && JSON.parse(answer).hookSpecificOutput.additionalContext;
    if (!text) return;
    // Parts are sorted by id, and this one goes last.
    const id = `${parts.at(-1).id}m`;
    parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  }

  return {
    "chat.message": (input, output) => recall(input, output).catch(() => {}),
    "command.execute.before": async (_, output) => {
      for (const part of output?.parts ?? []) {
        if (part.type === "text") part.metadata = { ...part.metadata, vaultsync: "command" };
      }
    },
    event: async ({ event }) => {
      const name = { "session.idle": "Stop", "session.compacted": "PreCompact" }[event.type];
      if (!name) return;
      const saved = save(name, event.properties.sessionID).catch(() => {});
      saving = Promise.all([saving, saved]);
    },
    // OpenCode waits for this as it ends, but not for `event`.
    dispose: async () => {
      await saving;
      const end = (id) => run({ hook_event_name: "SessionEnd", session_id: id, cwd: directory });
      await Promise.all([...spokenIn].map(end)).catch(() => {});
    },
  };
};
