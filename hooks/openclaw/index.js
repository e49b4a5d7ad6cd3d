// vaultsync in OpenClaw: memory before each turn, learning after it, saving before compaction,
// and tools that know which chat they are called from.

import { readFileSync } from "node:fs";

import { ask } from "./bridge.js";
import * as talk from "./conversations.js";
import { injected } from "./injected.js";

const PREFIX = "vaultsync_";
const MCP_PREFIX = "vaultsync__";
const SILENCE = /^(NO_REPLY|HEARTBEAT_OK)$/;
const ENDINGS = ["new", "reset", "idle", "daily", "deleted"];

function textOf({ content }) {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((it) => (it.type === "text" ? [it.text] : [])).join("\n");
}

function register(api) {
  const warn = (cause) => api.logger.warn(`vaultsync: ${cause}`);

  /** A session's events go in order, so that a prompt knows what the turn before it taught. */
  function send(session, event) {
    const before = session.sending;
    const wait = event.event === "prompt" ? Promise.race([before, pause(3000)]) : before;
    session.sending = Promise.resolve(wait).then(async () => {
      const answer = await ask(api.pluginConfig, event);
      if (answer.error && event.event !== "tool") warn(answer.error);
      return answer;
    });
    return session.sending;
  }

  function on(hook, handle) {
    api.on(hook, async (event, ctx) => {
      try {
        const where = { sessionKey: event?.sessionKey, ...ctx };
        if (talk.isIncognito(where)) return undefined;
        return await handle(event, where, talk.sessionOf(where));
      } catch (error) {
        warn(`${hook}: ${error}`);
        return undefined;
      }
    });
  }

  on("reply_dispatch", (event) => talk.hear(event));

  on("before_prompt_build", async (event, ctx, session) => {
    const run = talk.begin(api.config, event, ctx);
    // The harnesses that name the message, such as Codex, may leave MEMORY.md to a tool.
    const isGroup = run.place.chat.group || talk.isGroupSession(ctx);
    const withMemory = !isGroup && event.currentUserMessage === undefined;
    const { text } = await send(session, {
      event: "prompt",
      ...run.place,
      id: run.id,
      message: talk.ownWords(run) || run.prompt,
      injected: talk.isDelegated(ctx) ? [] : await injected(api.config, ctx, { withMemory }),
      keeps: false,
    });
    return text ? { prependContext: text } : undefined;
  });

  on("agent_end", async (event, ctx, session) => {
    const { run } = session;
    if (!run?.isSpoken || !event.success || (ctx.runId && ctx.runId !== run.id)) return;
    const at = event.messages.findLastIndex((it) => it.role === "user");
    // A message that came while the model was at work has no prompt of its own.
    if (at >= 0) run.heard.push(...talk.take(session, run.sender, textOf(event.messages[at])));
    const answers = event.messages.slice(at + 1).filter((it) => it.role === "assistant");
    const said = answers.map((it) => textOf(it).trim()).filter((it) => it && !SILENCE.test(it));
    const [message, reply] = [talk.ownWords(run), said.join("\n\n")];
    talk.record(session, run, message, reply);
    await send(session, { event: "turn", ...run.place, id: run.id, message, reply });
  });

  on("before_compaction", async (_event, _ctx, session) => {
    for (const { place, messages } of session.conversations.values()) {
      await send(session, { event: "compact", ...place, messages });
    }
  });

  on("session_end", async (event, _ctx, session) => {
    if (!ENDINGS.includes(event.reason)) return;
    const ended = [...session.conversations.values()];
    session.conversations.clear();
    await Promise.all(ended.map(({ place }) => send(session, { event: "end", ...place })));
  });

  // Not through `on`: if this throws, OpenClaw blocks the call, which is the safe side.
  api.on("before_tool_call", ({ toolName }, ctx) => {
    if (!toolName?.startsWith(MCP_PREFIX)) return undefined;
    if (api.config?.mcp?.servers?.vaultsync?.args?.includes("--audience=shared")) return undefined;
    const { chat, sender } = talk.sessionOf(ctx).run?.place ?? {};
    if (sender?.owner && chat.group === false) return undefined;
    const instead = toolName.replace(MCP_PREFIX, PREFIX);
    return { block: true, blockReason: `That server is the owner's alone. Use ${instead} here.` };
  });

  const tools = JSON.parse(readFileSync(new URL("./tools.json", import.meta.url), "utf8"));
  const offer = (ctx) => {
    if (talk.isIncognito(ctx)) return null;
    talk.noteCaller(ctx);
    const session = talk.sessionOf(ctx);
    return tools.map(({ name, description, parameters }) => ({
      name: PREFIX + name,
      label: name,
      description,
      parameters,
      async execute(_id, given) {
        const place = talk.placeOfCall(ctx);
        const answer = await send(session, { event: "tool", ...place, name, arguments: given });
        const text = answer.error ?? JSON.stringify(answer.result);
        const details = { status: answer.error ? "error" : "ok" };
        return { content: [{ type: "text", text }], details };
      },
    }));
  };
  api.registerTool(offer, { names: tools.map((it) => PREFIX + it.name) });
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds).unref());
}

export default { id: "vaultsync", name: "vaultsync", register };
