"""A note's Markdown as HTML in which nothing runs, and nothing is fetched from another site."""

import html
import re
from collections.abc import Callable, Iterable
from typing import Any

import mistune
from markupsafe import Markup, escape
from mistune import BlockState, HTMLRenderer
from mistune.util import striptags

from vaultsync.app import note_syntax
from vaultsync.app.note_syntax import PIPE
from vaultsync.notes.links import WIKILINK, Link, markdown_link, readable, wikilink

# It returns the address within the app that a link leads to, if anything is there.
Locate = Callable[[Link], str | None]
_IMAGE_TYPES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg")
_OUTSIDE = re.compile(r"(?:https?://|mailto:|tel:)", re.I)
_CALLOUT = re.compile(r"\A<p>\[!([\w-]+)\][+-]?")
_LINE_START = re.compile(
    r"(?:[ \t>|]|[-*+] |\d+[.)] |\[[ xX]\] |#{1,6} |\[\^[^\s\]]+\]: |\*\*|%%|<!--)*+"
    r"(?=[^\W_]|\[\[|`(?!``))"
)
# While the text is parsed, a noncharacter stands for the wanted line.
_HERE = "\ufdd0"
_MOMENT = re.compile(r"(?:(\d{4}-\d\d-\d\d)T)?(\d\d:\d\d):\d\d(?:\.\d+)?[+-]\d\d:\d\d")
_LONGEST_VALUE = 80
_MESSAGE_ID = re.compile(r"said-[\w-]+")
_SIZE = re.compile(r"(?:^|\|) *(?=x?\d)(?P<width>\d{1,4})?(?:x(?P<height>\d{1,4}))? *$")
_HTML_TAG = re.compile(r"<(?P<closes>/?)(?P<name>[A-Za-z]+)(?:[\s/][^<>]*)?>")
_HTML_ATTRIBUTE = re.compile(r"""\s([\w-]+)=(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
# A note's own tag is never passed on. One of these is written anew, with no attributes.
_ELEMENTS = (
    "b strong i em u s del ins mark kbd code sub sup small span font summary figcaption"
).split()


def render(
    text: str, locate: Locate, tag_url: Callable[[str], str], line: int | None = None
) -> Markup:
    """The given `line`, counted from 1, gets the HTML id `line`."""
    lines = text.replace(_HERE, "").split("\n")
    if line and 0 < line <= len(lines) and (start := _LINE_START.match(lines[line - 1])):
        lines[line - 1] = f"{start[0]}{_HERE}{lines[line - 1][start.end() :]}"
    # Obsidian and SilverBullet both keep a line break within a paragraph.
    markdown = mistune.create_markdown(
        renderer=_Renderer(locate, tag_url),
        hard_wrap=True,
        plugins=["strikethrough", "mark", "task_lists", "url"],
    )
    note_syntax.all_footnotes(markdown)
    note_syntax.links_and_tags(markdown)
    note_syntax.uneven_tables(markdown)
    note_syntax.comments_and_html(markdown)
    return Markup(str(markdown("\n".join(lines))).replace(_HERE, "").replace(PIPE, "|"))


class _Renderer(HTMLRenderer):
    """Like an editor, it hides comments, and follows the HTML that only formats."""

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
        words = _SIZE.sub("", words)
        return self.link(f"Picture: {words}" if words else "Picture", url)

    def wiki(self, inside: str, embedded: str = "") -> str:
        inside = inside.replace(PIPE, "|")
        link, label = wikilink(inside), str(escape(readable(f"[[{inside}]]")))
        label = "conversation" if _MESSAGE_ID.fullmatch(label) else label
        return self._embedded(label, link) if embedded else self._vault_link(label, link)

    def attribute(self, value: str, key: str) -> str:
        if key == "id" and _MESSAGE_ID.fullmatch(value):
            return ""
        parts = re.split(WIKILINK, value.strip())
        words = (
            self.wiki(part) if at % 2 else self.text(_shortened(part))
            for at, part in enumerate(parts)
        )
        return f'<span class="attribute"><b>{escape(key)}</b> {"".join(words)}</span>'

    def aside(self, text: str) -> str:
        return f" <small>({text})</small>"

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
        """A label may end in a size: `300`, `300x200` or `x200`."""
        size, label = _SIZE.search(label), _SIZE.sub("", label) or str(escape(link.name))
        if link.target.lower().endswith(_IMAGE_TYPES) and (address := self._locate(link)):
            sides = size.groupdict().items() if size else ()
            sized = "".join(f' {side}="{pixels}"' for side, pixels in sides if pixels)
            return f'<img src="{escape(address)}" alt="{label}"{sized} loading="lazy">'
        return self._vault_link(label, link)

    def render_tokens(self, tokens: Iterable[dict[str, Any]], state: BlockState) -> str:
        """A tag with no partner stays text, so it cannot reach past its paragraph."""
        tokens, opened = list(tokens), list[tuple[str, dict[str, Any]]]()
        for token in tokens:
            tag = _HTML_TAG.fullmatch(token["raw"]) if token["type"] == "inline_html" else None
            if not tag or (name := tag["name"].lower()) not in _ELEMENTS:
                continue
            if not tag["closes"]:
                opened.append((name, token))
            elif opened and opened[-1][0] == name:
                opened.pop()[1].update(type="element", raw=name)
                token.update(type="element", raw=f"/{name}")
        return super().render_tokens(tokens, state)

    def element(self, name: str) -> str:
        return f"<{name}>"

    def container(self, text: str, name: str) -> str:
        return f"<{name}>{text}</{name}>\n"

    def comment(self, text: str) -> str:
        """A search can find words in a comment, so the one that a link points at is shown."""
        return f'<span class="comment">{self.text(text)}</span>' if _HERE in text else ""

    def inline_html(self, html: str) -> str:
        if html.startswith("<!--"):
            return self.comment(html)
        tag = _HTML_TAG.fullmatch(html)
        name = tag["name"].lower() if tag else ""
        given = {key.lower(): "".join(value) for key, *value in _HTML_ATTRIBUTE.findall(html)}
        if name == "img" and given.get("src"):
            width, height = (given.get(side, "").removesuffix("px") for side in ("width", "height"))
            size = f"|{width}x{height}".removesuffix("x")
            return self.image(given.get("alt", "") + size * bool(_SIZE.match(size)), given["src"])
        return "<br>" if name == "br" else super().inline_html(html)


def _shortened(value: str) -> str:
    """A ciphertext says nothing more at full length, nor does a time in a task's log."""
    if moment := _MOMENT.fullmatch(value):
        return " ".join(filter(None, moment.groups()))
    return f"{value[:16]}…" if len(value) > _LONGEST_VALUE and " " not in value else value
