// Who speaks, and where. OpenClaw tells it in pieces: the kind of chat and the bare text when a
// message arrives, the owner when it builds the turn's tools, and the ids before the prompt.

const KEPT = { sessions: 500, chats: 5000, heard: 50, messages: 200 };
const HEARTBEAT = { platform: "openclaw", id: "heartbeat" };
const BACKGROUND = { platform: "openclaw", id: "background" };

// OpenClaw loads the plugin once for the channels and once for the agent, in one process.
const known = (globalThis[Symbol.for("vaultsync.openclaw")] ??= {
  sessions: new Map(),
  chats: new Map(),
});

function keep(map, key, value, limit) {
  map.delete(key);
  map.set(key, value);
  if (map.size > limit) map.delete(map.keys().next().value);
  return value;
}

export function sessionOf(ctx) {
  const key = ctx.sessionKey ?? ctx.sessionId;
  const fresh = { heard: [], caller: null, run: null, conversations: new Map() };
  return keep(known.sessions, key, known.sessions.get(key) ?? fresh, KEPT.sessions);
}

export const isIncognito = (ctx) => /:incognito-[^:]+$/i.test(ctx.sessionKey ?? "");
export const isGroupSession = (ctx) => /:(group|channel):/.test(ctx.sessionKey ?? "");
export const isDelegated = (ctx) => /^(agent:[^:]+:)?(subagent|cron):/i.test(ctx.sessionKey ?? "");

/** A message has arrived. `isGroup` of other hooks is false for a group that has no title. */
export function hear({ sessionKey, ctx: message }) {
  const platform = message.OriginatingChannel ?? message.Provider;
  const group = { direct: false, group: true, channel: true }[message.ChatType] ?? null;
  const chat = { name: message.GroupSubject ?? message.GroupChannel ?? null, group };
  const to = message.OriginatingTo ?? message.To;
  for (const id of [message.NativeChannelId, message.ChatId, to, to?.replace(/^[^:]+:/, "")]) {
    if (id) keep(known.chats, `${platform}:${id}`, chat, KEPT.chats);
  }
  const { heard } = sessionOf({ sessionKey });
  heard.push({
    sender: `${platform}:${message.SenderId ?? ""}`,
    name: message.SenderName,
    text: (message.Transcript ?? message.RawBody ?? "").trim(),
    isForwarded: Boolean(message.ForwardedFrom),
  });
  heard.splice(0, heard.length - KEPT.heard);
}

const callerIn = (ctx) => `${ctx.messageChannel ?? ""}:${ctx.requesterSenderId ?? ""}`;

/** The turn's tools are being built. */
export function noteCaller(ctx) {
  sessionOf(ctx).caller = { sender: callerIn(ctx), owner: ctx.senderIsOwner };
}

/** The run that this prompt is for. A retry builds the prompt of the same run again. */
export function begin(config, event, ctx) {
  const session = sessionOf(ctx);
  const { caller } = session;
  session.caller = null;
  if (ctx.runId && session.run?.id === ctx.runId) return session.run;

  const origin = ctx.inputProvenance?.kind ?? "external_user";
  const isSpoken = ctx.trigger === "user" && origin === "external_user" && !isDelegated(ctx);
  const sender = `${ctx.channel ?? ""}:${ctx.senderId ?? ""}`;
  const isListed = ctx.senderId && config?.commands?.ownerAllowFrom?.includes(sender);
  const told = caller?.sender === sender ? caller.owner : undefined;
  const isHeartbeat = ctx.trigger === "heartbeat" && /^agent:[^:]+:main\b/.test(ctx.sessionKey);
  // Anyone may have started a job or a sub-agent. With `false`, no setting makes it the owner's.
  const unspoken = {
    chat: isHeartbeat ? HEARTBEAT : BACKGROUND,
    owner: isHeartbeat ? null : false,
  };
  const owner = isSpoken ? (told ?? (isListed ? true : null)) : unspoken.owner;
  const chat = isSpoken ? chatOf(ctx, owner) : unspoken.chat;
  const name = session.heard.findLast((it) => it.sender === sender)?.name;
  const place = {
    // One session of OpenClaw can serve many chats, and each has an audience of its own.
    session: [ctx.sessionKey ?? ctx.sessionId, chat.platform, chat.id].join("|"),
    chat: { name: null, group: null, ...chat },
    sender: { id: (isSpoken && ctx.senderId) || null, name: (isSpoken && name) || null, owner },
  };
  const prompt = event.currentUserMessage ?? event.prompt ?? "";
  const heard = isSpoken ? take(session, sender, prompt) : [];
  const id = ctx.runId ?? crypto.randomUUID();
  return (session.run = { id, place, sender, isSpoken, prompt, heard });
}

function chatOf(ctx, owner) {
  const id = ctx.chatId ?? ctx.channelId ?? ctx.sessionKey;
  const seen = [id, ctx.channelId].map((it) => known.chats.get(`${ctx.channel}:${it}`));
  const { name = null, group = null } = seen.find(Boolean) ?? {};
  const platform = ctx.channel ?? "openclaw";
  if (group || isGroupSession(ctx)) return { platform, id, name, group: true };
  const isDirect = ctx.sessionKey?.includes(":direct:");
  if (platform === ctx.channel && platform !== "webchat") {
    return { platform, id, group: group === false || isDirect ? false : null };
  }
  // From the terminal or the web chat, the owner can also write into a session of someone else's.
  return owner && !isDirect ? { platform: "cli", group: false } : { platform, id, group: null };
}

/** Takes this sender's waiting messages that `text` holds. */
export function take(session, sender, text) {
  const found = session.heard.filter((it) => it.sender === sender && text.includes(it.text));
  session.heard = session.heard.filter((it) => !found.includes(it));
  return found;
}

/** In a chat, the prompt may also hold system events, quotes and other people's messages. */
export function ownWords(run) {
  const { chat, sender } = run.place;
  if (!run.heard.length) return sender.id && chat.group !== false ? "" : run.prompt;
  const written = run.heard.filter((it) => it.text && !it.isForwarded);
  return written.map((it) => it.text).join("\n");
}

/** Where a tool is called from. One that no prompt led up to is called by nobody known. */
export function placeOfCall(ctx) {
  const { run } = sessionOf(ctx);
  if (run?.sender === callerIn(ctx)) return run.place;
  return { session: `${ctx.sessionKey}|tools`, chat: BACKGROUND, sender: { owner: false } };
}

/** Compaction is seldom given the messages, and never the chat of each, so they are kept here. */
export function record(session, run, message, reply) {
  const earlier = session.conversations.get(run.place.session)?.messages ?? [];
  const time = new Date().toISOString();
  const messages = [
    ...earlier.filter((known) => known.id !== run.id),
    { role: "user", content: message, id: run.id, time },
    { role: "assistant", content: reply, id: run.id, time },
  ].slice(-KEPT.messages);
  session.conversations.set(run.place.session, { place: run.place, messages });
}
