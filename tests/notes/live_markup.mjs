// Reads a JSON list of notes, and prints what would be live in each: Lua, HTML or a block that runs.
// The argument is the folder that scripts/silverbullet_env.py fills. The parser is the one that
// SilverBullet extends, with its patterns. The extensions here only mark how far each form reaches.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const lezer = createRequire(`${folder}/`)("@lezer/markdown");
const patterns = await import(pathToFileURL(`${folder}/patterns.mjs`));

const lengthOf = (pattern) => {
  const anchored = new RegExp(`^(?:${pattern.source})`);
  return (text) => anchored.exec(text)?.[0].length;
};

function attributeLength(text) {
  if (!/^\[[\w$]+:/.test(text)) return;
  for (let at = 0, depth = 0; at < text.length; at++) {
    depth += (text[at] === "[") - (text[at] === "]");
    if (!depth) return text[at + 1] === "(" ? undefined : at + 1;
  }
}

const inline = (name, length, after) => ({
  defineNodes: [name],
  parseInline: [{
    name,
    after,
    parse(context, _, at) {
      const size = length(context.slice(at, context.end));
      return size ? context.addElement(context.elt(name, at, at + size)) : -1;
    },
  }],
});

const silverBullet = lezer.parser.configure([
  inline("WikiLink", lengthOf(patterns.wikiLinkRegex), "Emphasis"),
  inline("Attribute", attributeLength, "Emphasis"),
  // Stricter than SilverBullet, which also wants the closing brace.
  inline("Lua", lengthOf(/\$\{/), "Emphasis"),
  inline("NakedURL", lengthOf(patterns.nakedUrlRegex)),
  inline("Hashtag", lengthOf(patterns.tagRegex)),
  lezer.Table, lezer.Strikethrough, lezer.Superscript, lezer.Subscript,
]);
const parsers = [silverBullet, silverBullet.configure(lezer.Autolink)];

function live(note) {
  // The editor takes any of these for the end of a line, and frontmatter for no Markdown.
  const text = note.replace(/\r\n?/g, "\n").replace(/^---\n(?:.*\n)+?---$/m, (all, at) => at ? all : "");
  const found = new Set();
  for (const parser of parsers) {
    parser.parse(text).iterate({
      enter({ name, from, to }) {
        const runs = name === "CodeInfo" && /^(space-lua|query)\b/.test(text.slice(from, to));
        if (runs || /^(Lua|HTML|Comment|ProcessingInstruction)/.test(name)) found.add(name);
      },
    });
  }
  return [...found];
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(live)));
