"""A message is a list of lines, built from plain text. Nothing given here is read as markup.

What `bold`, `link` and `block` give is a line by itself, or a part of a `line`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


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
    """With no parts, an empty line."""
    nested = ((Span(part),) if isinstance(part, str) else part.spans for part in parts)
    return Line(tuple(span for spans in nested for span in spans))


def bold(text: str) -> Line:
    return Line((Span(text, "b"),))


def link(label: str, url: str) -> Line:
    """Only a web address becomes a link in Telegram. Any other leaves the label alone."""
    return Line((Span(label or url, "a", url),))


def block(text: str) -> Line:
    """Monospace, with its line breaks and spaces kept."""
    return Line((Span(text, "pre"),))


def plain(message: Message) -> str:
    """For a terminal: a link's address follows its label."""
    return "\n".join("".join(map(_plain, it.spans)) for it in message)


def _plain(span: Span) -> str:
    return f"{span.text} ({span.url})" if span.url not in ("", span.text) else span.text
