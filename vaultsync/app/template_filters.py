"""The templates, and how they word days, counts and text from notes."""

import datetime
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from vaultsync.language.english import FUNCTION_WORDS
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


def _day(day: datetime.date, today: datetime.date) -> str:
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((day - today).days)
    return near or f"{day.day} {day:%b}" + f" {day.year}" * (day.year != today.year)


def _moment(moment: datetime.datetime, today: datetime.date) -> str:
    return f"{_day(moment.date(), today)}, {moment:%H:%M}"


def _counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _advice(text: object) -> Markup:
    """A message from the vault, in which backticks enclose a command."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def _inline(text: str) -> Markup:
    """An action is to be followed to the letter, so only its web addresses become anything."""
    parts = _ADDRESS.split(display_text(text))
    link = Markup('<a class="outside" href="{0}" rel="noreferrer noopener">{0}</a>')
    return Markup().join(link.format(it) if at % 2 else it for at, it in enumerate(parts))


def _plain(text: str) -> str:
    line = _MARKUP.sub(lambda it: it["label"] or it["strong"] or "", plain_words(text)) or text
    if line.startswith("|"):
        return " · ".join(cell.strip() for cell in line.strip("|").split("|"))
    return _BOX.sub(lambda box: "☐" if box[1] == " " else "☑", line)


def _snippet(text: str, query: str = "") -> Markup:
    """An entry as plain words, cut around the query's, which are marked."""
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
    """In a file's address, so that no browser keeps it past an upgrade."""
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
    "counted": _counted,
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
