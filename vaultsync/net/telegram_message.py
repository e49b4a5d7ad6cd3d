"""Builds a Telegram message from plain text, and turns it into HTML within Telegram's limits.

A message is a list of lines. What `bold`, `link` and `block` return is a line by itself, or a part
of a `line`. No text that is given here is read as markup.
"""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

LONGEST = 4096
"""The limit on the text that one message shows, in UTF-16 units. Markup does not count."""
# Telegram shows any further styled spans as plain text, so a link would be lost.
_MOST_STYLED = 100
# It refuses a message whose styled spans, with their addresses, take about 9,500 bytes.
_STYLE_BYTES, _BYTES_PER_STYLE = 9000, 24
_WEB_ADDRESS = re.compile(r"https?://(?:[^\s/?#]*@)?(?P<host>[^\s/?#]+)\S*", re.I)
_UNSENDABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")
_JOINER = "\u200d"


@dataclass(frozen=True)
class Span:
    text: str
    style: Literal["", "b", "a", "pre"] = ""
    url: str = ""


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...] = ()


Message = Sequence[Line]


@dataclass(frozen=True)
class Button:
    """`data`, of up to 64 bytes, goes to whoever polls the bot."""

    label: str
    data: str


Prompt = tuple[Button, ...] | Literal["reply"]
"""What a message asks for: a press of one of its buttons, or that the next message reply to it."""


def line(*parts: str | Line) -> Line:
    """Joins the parts. With none, it returns an empty line."""
    nested = ((Span(part),) if isinstance(part, str) else part.spans for part in parts)
    return Line(tuple(span for spans in nested for span in spans))


def bold(text: str) -> Line:
    return Line((Span(text, "b"),))


def link(label: str, url: str | None) -> Line:
    """Only a web address becomes a link in Telegram. Any other, or none, leaves the label alone.

    One that Telegram would not take, such as `http://nas:8420`, is written after the label.
    """
    return Line((Span(label or url, "a", url) if url else Span(label),))


def block(text: str) -> Line:
    """Returns monospace text, whose line breaks and spaces are kept."""
    return Line((Span(text, "pre"),))


def as_plain_text(message: Message) -> str:
    """Formats a message for a terminal, where a link's address follows its label."""
    return "\n".join("".join(map(_plain, line.spans)) for line in message)


def _plain(span: Span) -> str:
    return f"{span.text} ({span.url})" if span.url not in ("", span.text) else span.text


def html_parts(message: Message) -> list[str]:
    """Splits a message, between lines where it can. No part is blank: Telegram refuses those."""
    parts: list[list[Span]] = [[]]
    room = LONGEST
    for row in (row for line in message for row in _rows(line)):
        for at, piece in enumerate(_pieces(row)):
            size = sum(_utf16_length(span.text) for span in piece)
            last = parts[-1][-1] if parts[-1] else None
            continues_block = bool(last and piece and last.style == piece[0].style == "pre")
            if last and (at or size + 1 > room or not _styles_fit([*parts[-1], *piece])):
                parts.append([])
                room = LONGEST
            elif last:
                parts[-1].append(Span("\n", "pre" if continues_block else ""))
                room -= 1
            parts[-1] += piece
            room -= size
    return [_html(part) for part in parts if any(span.text.strip() for span in part)]


def _styles_fit(spans: list[Span]) -> bool:
    """Monospace spans that follow each other are sent as one."""
    styled = [
        span
        for before, span in pairwise([Span(""), *spans])
        if span.style and not before.style == span.style == "pre"
    ]
    size = sum(_BYTES_PER_STYLE + len(span.url.encode(errors="replace")) for span in styled)
    return len(styled) <= _MOST_STYLED and size <= _STYLE_BYTES


def _as_telegram_takes(span: Span) -> Span:
    if span.style != "a":
        return span
    if not (address := _WEB_ADDRESS.fullmatch(span.url)):
        return Span(span.text)
    # Telegram silently drops a link whose host has no dot, unless that is an IPv6 address.
    has_good_host = "." in address["host"] or address["host"].startswith("[")
    return span if has_good_host and _styles_fit([span]) else Span(_plain(span))


def _rows(line: Line) -> list[list[Span]]:
    """Splits a line at the line breaks inside its spans."""
    rows: list[list[Span]] = [[]]
    for span in map(_as_telegram_takes, line.spans):
        for at, text in enumerate(re.split(r"\r\n?|\n", span.text)):
            rows += [[]] if at else []
            if text or span.style == "pre":
                rows[-1].append(replace(span, text=_UNSENDABLE.sub("\ufffd", text)))
    return rows


def _pieces(row: list[Span]) -> Iterator[list[Span]]:
    """Yields the row whole, or in pieces if it is too much for one message."""
    piece: list[Span] = []
    room = LONGEST
    for span in row:
        text = span.text
        if span.style and not _styles_fit([*piece, span]):
            yield piece
            piece, room = [], LONGEST
        while _utf16_length(text[: room + 1]) > room:
            end = _break_in(text, room, must=not piece)
            yield [*piece, *([replace(span, text=text[:end])] if end else [])]
            piece, room, text = [], LONGEST, text[end:]
        piece.append(replace(span, text=text))
        room -= _utf16_length(text)
    yield piece


def _break_in(text: str, room: int, must: bool) -> int:
    """Finds where to cut: after a nearby space, else not inside an accented letter or an emoji."""
    fitting = text[:room].encode("utf-16-le")[: 2 * room].decode("utf-16-le", "ignore")
    if (space := fitting.rfind(" ")) > len(fitting) * 3 // 4:
        return space + 1
    ends = range(len(fitting), max(0, len(fitting) - 32), -1)
    return next((end for end in ends if not _is_joined(text, end)), len(fitting) if must else 0)


def _is_joined(text: str, at: int) -> bool:
    is_skin_tone = "\U0001f3fb" <= text[at] <= "\U0001f3ff"
    return _JOINER in text[at - 1 : at + 1] or is_skin_tone or "M" in unicodedata.category(text[at])


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _html(spans: list[Span]) -> str:
    # Text is escaped, so these tags can only be our own.
    return "".join(map(_tagged, spans)).replace("</pre><pre>", "")


def _tagged(span: Span) -> str:
    text = html.escape(span.text, quote=False)
    if span.style == "a":
        return f'<a href="{html.escape(_UNSENDABLE.sub("", span.url))}">{text}</a>'
    return f"<{span.style}>{text}</{span.style}>" if span.style else text
