"""A note's Markdown as HTML in which nothing runs, and nothing is fetched from another site."""

import html
import re
from collections.abc import Callable
from typing import Any

import mistune
from markupsafe import Markup, escape
from mistune import HTMLRenderer, InlineParser, InlineState
from mistune.util import striptags

from vaultsync.notes.inline import TAG_WORD
from vaultsync.notes.links import WIKILINK, Link, markdown_link, readable, wikilink

# It returns the address within the app that a link leads to, if anything is there.
Locate = Callable[[Link], str | None]
_IMAGE_TYPES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg")
_OUTSIDE = re.compile(r"(?:https?://|mailto:|tel:)", re.I)
_ATTRIBUTE = (
    r"\[(?P<attribute_key>[^\W\d][\w -]{0,40}+)::?+(?!//)[ \t]*+"
    r"(?P<attribute_value>(?:[^\[\]\n]++|\[\[[^\[\]\n]*+\]\])++)\](?!\()"
)
_TAG = rf"#(?<![^\s(]#)(?!\d+\b)(?P<tag_name>{TAG_WORD})"
_CALLOUT = re.compile(r"\A<p>\[!([\w-]+)\][+-]?")
_IN_A_ROW = re.compile(r"^[ \t]*\|.*\[\[.*$", re.M)
_LINE_START = re.compile(r"(?:[ \t>|]|[-*+] |\d+[.)] |\[[ xX]\] |#{1,6} )*+(?=[^\W_]|\[\[)")
# While the text is parsed, noncharacters stand for the wanted line and for a pipe in a link.
_HERE, _PIPE = "\ufdd0", "\ufdd1"
_LONGEST_VALUE = 80


def render(
    text: str, locate: Locate, tag_url: Callable[[str], str], line: int | None = None
) -> Markup:
    """The given `line`, counted from 1, gets the HTML id `line`."""
    lines = text.replace(_HERE, "").split("\n")
    if line and 0 < line <= len(lines) and (start := _LINE_START.match(lines[line - 1])):
        lines[line - 1] = f"{start[0]}{_HERE}{lines[line - 1][start.end() :]}"
    plugins = ["strikethrough", "mark", "table", "task_lists", "url"]
    # Obsidian and SilverBullet both keep a line break within a paragraph.
    renderer = _Renderer(locate, tag_url)
    markdown = mistune.create_markdown(renderer=renderer, plugins=plugins, hard_wrap=True)
    markdown.inline.register("wiki", f"!?{WIKILINK}", _parse_wiki, before="link")
    markdown.inline.register("attribute", _ATTRIBUTE, _parse_attribute, before="link")
    markdown.inline.register("tag", _TAG, _parse_tag)
    rendered = markdown(_IN_A_ROW.sub(_with_pipes_hidden, "\n".join(lines)))
    return Markup(str(rendered).replace(_HERE, "").replace(_PIPE, "|"))


def _with_pipes_hidden(row: re.Match[str]) -> str:
    """SilverBullet lets a wikilink's pipe stand unescaped in a table."""
    return re.sub(WIKILINK, lambda link: link[0].replace("|", _PIPE), row[0])


def _parse_wiki(_: InlineParser, match: re.Match[str], state: InlineState) -> int:
    attrs = {"embedded": match[0].startswith("!")}
    state.append_token({"type": "wiki", "raw": match["wiki_target"], "attrs": attrs})
    return match.end()


def _parse_attribute(_: InlineParser, match: re.Match[str], state: InlineState) -> int:
    attrs = {"key": match["attribute_key"]}
    state.append_token({"type": "attribute", "raw": match["attribute_value"], "attrs": attrs})
    return match.end()


def _parse_tag(_: InlineParser, match: re.Match[str], state: InlineState) -> int:
    state.append_token({"type": "tag", "raw": match["tag_name"]})
    return match.end()


class _Renderer(HTMLRenderer):
    def __init__(self, locate: Locate, tag_url: Callable[[str], str]) -> None:
        super().__init__(escape=True)
        self._locate, self._tag_url = locate, tag_url

    def text(self, text: str) -> str:
        words = re.sub(r"&#?\w{1,32};", lambda match: html.unescape(match[0]), text)
        return str(escape(words)).replace(_HERE, '<span id="line"></span>')

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        """The page has the one first-level heading."""
        return super().heading(text, max(level, 2))

    def block_quote(self, text: str) -> str:
        return super().block_quote(_CALLOUT.sub(r'<p><span class="badge">\1</span>', text))

    def link(self, text: str, url: str, title: str | None = None) -> str:
        # A tag or wikilink in the label would end the link early.
        text = re.sub(r"</?a\b[^>]*>", "", text)
        if _OUTSIDE.match(url):
            return f'<a class="outside" href="{escape(url)}" rel="noreferrer noopener">{text}</a>'
        link = markdown_link(url)
        return self._vault_link(text, link) if link else text

    def image(self, text: str, url: str, title: str | None = None) -> str:
        """A remote picture would tell its server who reads the note, and when."""
        words = str(escape(html.unescape(striptags(text))))
        if link := markdown_link(url):
            return self._embedded(words, link)
        return self.link(f"Picture: {words}" if words else "Picture", url)

    def wiki(self, inside: str, embedded: bool) -> str:
        inside = inside.replace(_PIPE, "|")
        link, label = wikilink(inside), str(escape(readable(f"[[{inside}]]")))
        return self._embedded(label, link) if embedded else self._vault_link(label, link)

    def attribute(self, value: str, key: str) -> str:
        parts = re.split(WIKILINK, value.strip())
        words = (
            self.wiki(part, False) if at % 2 else self.text(_shortened(part))
            for at, part in enumerate(parts)
        )
        return f'<span class="attribute"><b>{escape(key)}</b> {"".join(words)}</span>'

    def tag(self, name: str) -> str:
        return f'<a class="tag" href="{escape(self._tag_url(name))}">#{escape(name)}</a>'

    def table(self, text: str) -> str:
        return f'<div class="wide" tabindex="0"><table>\n{text}</table></div>\n'

    def table_cell(self, text: str, align: str | None = None, head: bool = False) -> str:
        """mistune's own has an inline style, which the content security policy forbids."""
        tag = "th" if head else "td"
        return f'<{tag} class="{escape(align or "left")}">{text}</{tag}>\n'

    def _vault_link(self, label: str, link: Link) -> str:
        if (address := self._locate(link)) is None:
            return f'<span class="missing" title="There is no such note">{label}</span>'
        return f'<a href="{escape(address)}">{label}</a>'

    def _embedded(self, label: str, link: Link) -> str:
        if link.target.lower().endswith(_IMAGE_TYPES) and (address := self._locate(link)):
            return f'<img src="{escape(address)}" alt="{label}" loading="lazy">'
        return self._vault_link(label or str(escape(link.name)), link)


def _shortened(value: str) -> str:
    """A ciphertext says nothing more at full length."""
    return f"{value[:16]}…" if len(value) > _LONGEST_VALUE and " " not in value else value
