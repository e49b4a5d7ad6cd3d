"""The templates, and how they word days, counts and text from notes."""

import datetime
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from vaultsync.app.differences import with_differences
from vaultsync.app.snippets import marked, snippet
from vaultsync.language.wording import count_of
from vaultsync.notes.inert import display_text
from vaultsync.notes.links import name_of, without_ending

STATIC = Path(__file__).with_name("static")
_ADDRESS = re.compile(r"(https?://[^\s<>`\"]*[^\s<>`\".,:;!?')\]])")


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
    "marked": marked,
    "moment": _moment,
    "name": name_of,
    "page_name": without_ending,
    "percent": "{:.0%}".format,
    "shown": display_text,
    "snippet": snippet,
    "thousands": "{:,}".format,
    "with_differences": with_differences,
}
