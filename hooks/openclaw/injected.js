// The workspace files that OpenClaw puts in the prompt itself. No hook tells them in time, so this
// follows its rules, and leaves out what is in doubt: better twice than not at all.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

const FILES = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md"];
const USER_CHARACTERS = 4000;

export async function injected(config, ctx, { withMemory }) {
  const agent = { ...config?.agents?.defaults, ...config?.agents?.entries?.[ctx.agentId] };
  if (!ctx.workspaceDir || (agent.contextInjection ?? "always") !== "always") return [];
  const texts = [];
  let left = agent.bootstrapTotalMaxChars ?? 60000;
  for (const name of FILES.filter((it) => withMemory || it !== "MEMORY.md")) {
    const text = (await readFile(join(ctx.workspaceDir, name), "utf8").catch(() => "")).trimEnd();
    const own = name === "USER.md" ? USER_CHARACTERS : Infinity;
    const limit = Math.min(own, agent.bootstrapMaxChars ?? 20000, left);
    left -= Math.min(text.length, limit);
    // OpenClaw reads UTF-8 alone, and of AGENTS.md keeps a digest, not the two ends.
    if (text.includes("\0") || (text.length > limit && name === "AGENTS.md")) continue;
    texts.push(...(text.length <= limit ? [text] : ends(text, limit)));
  }
  return texts.filter(Boolean);
}

/** The whole lines that surely survive the cut, which also makes room for a notice. */
function ends(text, limit) {
  const room = Math.max(0, limit - 200);
  const head = text.slice(0, Math.floor(room * 0.75));
  const tail = text.slice(text.length - Math.floor(room * 0.25));
  return [head.slice(0, head.lastIndexOf("\n") + 1), tail.replace(/^[^\n]*\n?/, "")];
}
