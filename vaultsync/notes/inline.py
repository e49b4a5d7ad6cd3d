"""Reads the links, tags, attributes and anchors inside a line. Code spans hold none.

It has a scanner of its own, because mistune's inline parser knows only the Markdown link, and is
many times slower on brackets.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from vaultsync.disk.file_kinds import is_markdown
from vaultsync.notes.links import WIKILINK, Link, markdown_link, wikilink

# Letters, digits, combining marks and emoji.
TAG_WORD = (
    r"[\w/\u0300-\u036f\u0900-\u0963\u0981-\u0e4e\u200d\u2600-\u27bf\u2b00-\u2bff\ufe0f"
    r"\U0001f000-\U0001faff-]++"
)
_PLAIN = r"[^\[\]\n]"
_CODE = r"\\[!-/:-@\[-`{-~]|`(?P<ticks>`*+)"
# Every form starts with a fixed character, which lets the scan skip prose at C speed.
_FORMS = (
    _CODE,
    r"\$\{(?:[^{}]++|\{[^{}]*+\})*+\}",
    r"<[A-Za-z][A-Za-z0-9.+-]{1,31}+:[^<>\s]*+>",
    r"\[(?<=query\[)\[",
    WIKILINK,
    r"\[(?P<key>[^\W\d][\w -]{0,40}+)::?+(?!//)[ \t]*+"
    rf"(?P<value>(?:{_PLAIN}++|\[\[{_PLAIN}*+\]\]|\[{_PLAIN}*+\])++)\](?!\(|\[[^\[\]:\n]*+\])",
    r"\]\(\s*+(?P<url><[^<>\n]*+>|(?:[^\s()]++|\([^\s()]*+\))++)"
    r"""(?:\s++(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'))?\s*+\)""",
    rf"#(?<![^\s(\[*_~=,;|（，。、]#)(?P<tag><[^<>\n]{{1,80}}+>|{TAG_WORD})",
    r"\$(?<!\S\$)(?P<anchor>[A-Za-z_][\w/:-]*+)",
)
_MARKUP = re.compile("|".join(_FORMS))
_ONLY_CODE = re.compile(_CODE)
_TICKS = re.compile("`+")
_FIELD = re.compile(r"^[ \t]*+([^\W\d][\w -]{0,40}+):: ++(.+)$", re.MULTILINE)
_DEFINITION = re.compile(r"^ {0,3}\[(?!\^)[^\[\]\n]{1,200}+\]: ++<?([^\s<>]++)>?$", re.MULTILINE)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


@dataclass(slots=True)
class Inline:
    links: list[Link] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    attributes: list[tuple[str, str]] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)


def _scan(pattern: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each match outside code, with its end: for opening backticks, the end of their span."""
    last_run = {len(run[0]): run.start() for run in _TICKS.finditer(text)} if "`" in text else {}
    at = 0
    while match := pattern.search(text, at):
        at = match.end()
        if match.lastgroup == "ticks":
            size = len(match[0])
            if last_run.get(size, -1) < at:
                continue
            at = next(run.end() for run in _TICKS.finditer(text, at) if len(run[0]) == size)
        yield match, at


def without_code(text: str) -> str:
    """`text` with a space for each code span."""
    parts, kept_from = [], 0
    for match, end in _scan(_ONLY_CODE, text):
        if match.lastgroup == "ticks":
            parts.append(text[kept_from : match.start()])
            kept_from = end
    return " ".join([*parts, text[kept_from:]])


def read_inline(text: str) -> Inline:
    inline = Inline()
    labels = counted_to = 0
    for match, _ in _scan(_MARKUP, text):
        kind = match.lastgroup
        if kind == "wiki_target":
            inline.links.append(wikilink(match[kind]))
        elif kind == "tag":
            tag = match[kind].strip("<>").rstrip("/-_")
            if tag and not tag.isdigit():
                inline.tags.append(tag)
        elif kind == "anchor":
            inline.anchors.append(match[kind])
        elif kind == "value":
            value = match[kind].strip()
            inline.attributes.append((match["key"].strip(), value.strip("\"'")))
            if "[" in value or "#" in value:
                inside = read_inline(value)
                inline.links += inside.links
                inline.tags += inside.tags
        elif kind == "url":
            # The scan sees only the end of a Markdown link, so each end must have had a start.
            labels += text.count("[", counted_to, match.start())
            counted_to = match.end()
            if labels:
                labels -= 1
                if link := markdown_link(_ESCAPE.sub(r"\1", match[kind].strip("<>"))):
                    inline.links.append(link)
    if "::" in text:
        inline.attributes += [(key.strip(), value.strip()) for key, value in _FIELD.findall(text)]
    if "]:" in text:
        defined = filter(None, map(markdown_link, _DEFINITION.findall(text)))
        inline.links += (link for link in defined if is_markdown(link.target))
    return inline
