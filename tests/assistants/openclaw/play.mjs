// Plays hooks to an installed plugin, in the shapes that OpenClaw gives them, and prints what each
// returned. `tools` builds a turn's tools, and `call` runs one of them.

import { readFileSync } from "node:fs";

const { plugin, config, steps } = JSON.parse(readFileSync(0, "utf8"));
const [handlers, warnings, results] = [{}, [], []];
let factory, tools;
(await import(plugin)).default.register({
  config,
  pluginConfig: config.plugins.entries.vaultsync.config,
  logger: { warn: (line) => warnings.push(line) },
  on: (hook, handle) => (handlers[hook] = handle),
  registerTool: (given) => (factory = given),
});
handlers.tools = (_, ctx) => void (tools = factory(ctx));
handlers.call = ({ name, args }) => tools.find((it) => it.name === name).execute("1", args);
for (const [hook, event, ctx] of steps) results.push((await handlers[hook](event, ctx)) ?? null);
console.log(JSON.stringify({ results, warnings }));
