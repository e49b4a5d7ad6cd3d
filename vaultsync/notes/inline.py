"""What stands inside a line: links, tags, attributes and anchors. Code spans hold none."""

import re
from dataclasses import dataclass, field
from typing import Any

import mistune

from vaultsync.notes.links import WIKILINK, Link, markdown_link, wikilink

_TAG = r"(?<![^\s(\[*_~=,;|（，。、])#(?:<(?P<tag_words>[^<>\n]{1,80})>|(?P<tag_word>[\w/\u0300-\u036f-]+))"
_ATTRIBUTE = (
    r"\[(?P<attribute_key>[^\W\d][\w -]{0,40})::?(?!//)[ \t]*"
    r"(?P<attribute_value>(?:[^\[\]\n]|\[{1,2}[^\[\]\n]{0,200}\]{1,2}){1,400})\](?![(\[])"
)
_ANCHOR = r"(?<!\S)\$(?P<anchor_name>[A-Za-z_][\w/:-]*)"
_FIELD = re.compile(r"^[ \t]*([^\W\d][\w -]{0,40}):: +(.+)$", re.MULTILINE)
_DEFINITION = re.compile(r"^ {0,3}\[(?!\^)[^\[\]\n]{1,200}\]: +<?(\S+?\.md(?:#\S*?)?)>?$", re.M)
_WORTH_PARSING = re.compile(r"[\[#$]|::")
_EXPRESSION = re.compile(r"\$\{(?:[^{}]|\{[^{}]{0,500}\}){0,2000}\}")


@dataclass(slots=True)
class Inline:
    links: list[Link] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    attributes: list[tuple[str, str]] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)


def _emit(parser: mistune.InlineParser, match: re.Match[str], state: mistune.InlineState) -> int:
    state.append_token({"type": match.lastgroup, "match": match})
    return match.end()


# Emphasis would only split text, and HTML would hide the links inside comments.
_PARSER = mistune.InlineParser()
_PARSER.rules = ["escape", "codespan", "link", "link_close", "auto_link"]
for _name, _pattern in {
    "lua_query": r"query\[\[",
    "wikilink": WIKILINK,
    "attribute": _ATTRIBUTE,
    "tag": _TAG,
    "anchor": _ANCHOR,
}.items():
    _PARSER.register(_name, _pattern, _emit, before="link")


def read_inline(text: str) -> Inline:
    found = Inline()
    if _WORTH_PARSING.search(text):
        text = _EXPRESSION.sub(" ", text)
        _collect(_PARSER(text, {"ref_links": {}}), found)
        found.attributes += [(key.strip(), value.strip()) for key, value in _FIELD.findall(text)]
        found.links += filter(None, map(markdown_link, _DEFINITION.findall(text)))
    return found


def _collect(tokens: list[dict[str, Any]], found: Inline) -> None:
    for token in tokens:
        kind, match = token["type"], token.get("match", {})
        if kind == "wikilink":
            found.links.append(wikilink(match["wiki_target"]))
        elif kind == "tag":
            tag = match["tag_words"] or match["tag_word"].rstrip("/-_")
            if tag and not tag.isdigit():
                found.tags.append(tag)
        elif kind == "anchor":
            found.anchors.append(match["anchor_name"])
        elif kind == "attribute":
            value = match["attribute_value"].strip()
            found.attributes.append((match["attribute_key"].strip(), value.strip("\"'")))
            inside = read_inline(value)
            found.links += inside.links
            found.tags += inside.tags
        elif kind in ("link", "image") and (link := markdown_link(token["attrs"]["url"])):
            found.links.append(link)
        _collect(token.get("children", []), found)
