"""The templates, and how they word days, counts and text from notes."""

import datetime
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from vaultsync.language.english import FUNCTION_WORDS
from vaultsync.language.wording import count_of
from vaultsync.language.words import stem, words
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.notes.inert import display_text
from vaultsync.notes.links import name_of, without_ending

STATIC = Path(__file__).with_name("static")
_MARKUP = re.compile(
    r"!?\[(?P<label>[^\[\]]+)\]\([^()]*\)|\*\*(?P<strong>[^*]+)\*\*| #pinned\b"
    r"| ?\[(?:id|category|personal|confidence|source|verified|by|about|news): [^\[\]]*\]"
)
_BOX = re.compile(r"^\[([ xX])\]")
_ADDRESS = re.compile(r"(https?://[^\s<>`\"]*[^\s<>`\".,:;!?')\]])")
_SNIPPET = 320


@pass_context
def _day(context: Context, day: datetime.date) -> str:
    today = context["request"].today
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((day - today).days)
    return near or f"{day.day} {day:%b}" + f" {day.year}" * (day.year != today.year)


@pass_context
def _moment(context: Context, moment: datetime.datetime) -> str:
    return f"{_day(context, moment.date())}, {moment:%H:%M}"


def _advice(text: object) -> Markup:
    """Formats a message from the vault, in which backticks enclose a command."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def _inline(text: str) -> Markup:
    """An action must be shown exactly as written, so only its web addresses become links."""
    parts = _ADDRESS.split(display_text(text))
    link = Markup('<a class="outside" href="{0}" rel="noreferrer noopener">{0}</a>')
    return Markup().join(link.format(part) if at % 2 else part for at, part in enumerate(parts))


def _plain(text: str) -> str:
    line = (
        _MARKUP.sub(lambda match: match["label"] or match["strong"] or "", plain_words(text))
        or text
    )
    if line.startswith("|"):
        return " · ".join(cell.strip() for cell in line.strip("|").split("|"))
    return _BOX.sub(lambda box: "☐" if box[1] == " " else "☑", line)


def _snippet(text: str, query: str = "") -> Markup:
    """Returns an entry as plain text, cut around the query's words, which are marked."""
    wanted = {stem(word) for word in words(query) if word not in FUNCTION_WORDS}
    parts = re.split(r"(\w+)", _plain(text))
    marked = [any(stem(word) in wanted for word in words(part)) for part in parts]
    is_long = len(text) > _SNIPPET and any(marked)
    start = max(0, marked.index(True) - 24) if is_long else 0
    pieces, size = [Markup("…" * bool(start))], 0
    for part, is_marked in zip(parts[start:], marked[start:], strict=True):
        if size > _SNIPPET:
            return Markup().join([*pieces, "…"])
        size += len(part)
        pieces.append(Markup("<mark>{}</mark>").format(part) if is_marked else escape(part))
    return Markup().join(pieces)


@cache
def _fingerprint(name: str) -> str:
    """This goes in a static file's address, so that no browser keeps it past an upgrade."""
    return hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:8]


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {
    "advice": _advice,
    "capitalize_first": lambda text: text[:1].upper() + text[1:],
    "counted": count_of,
    "day": _day,
    "fingerprint": _fingerprint,
    "inline": _inline,
    "moment": _moment,
    "name": name_of,
    "page_name": without_ending,
    "percent": "{:.0%}".format,
    "shown": display_text,
    "snippet": _snippet,
    "thousands": "{:,}".format,
}
