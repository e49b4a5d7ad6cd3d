"""Reads the lines of a file of facts, and edits one line: `- 2026-01-31: Words [id: f1]`."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from vaultsync.notes.conflict_markers import CONFLICT_TAG
from vaultsync.notes.dated_runs import inner_items
from vaultsync.notes.dates import split_dated
from vaultsync.notes.links import readable
from vaultsync.notes.parse import has_private_mark, parse_note
from vaultsync.privacy.topics import PERSONAL, category_of

_KEYS = (
    "sealed|category|personal|confidence|source|references|repeated|verified|restores"
    "|hash|successor|scope|id"
)
_ATTRIBUTE = re.compile(rf"(?<![\\\[])\[({_KEYS})::?+[ \t]*+([^\[\]\n]*+)\](?![(\]])", re.I)
_LOOKALIKE = re.compile(rf"(?<!\[)\[(?=(?:{_KEYS}):)", re.I)
_ESCAPED = re.compile(rf"\\\[(?=(?:{_KEYS}):)", re.I)
_MARK = re.compile(rf"(?<!\S)(?:#private(?![\w/-])|{CONFLICT_TAG})", re.I)
_CONFLICT = re.compile(rf" ?(?<!\S){CONFLICT_TAG}")
_BULLET = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t\xa0]++)?")
_NOT_A_FACT = re.compile(r"<!--|%%|\$\{|!\[|\W*+\Z|(?:#\S++\s*+)++\Z|.*:\Z")


@dataclass(frozen=True)
class FactLine:
    """`raw` is the lines as they stand. `words` is what they say, without date and bookkeeping."""

    path: str
    line: int
    raw: str
    day: datetime.date | None
    words: str
    attributes: Mapping[str, str]
    private: bool

    @cached_property
    def is_exposed(self) -> bool:
        """Whether it holds personal words that are not encrypted."""
        if "sealed" in self.attributes:
            return bool(self.words)
        if choice := self.attributes.get("personal", "").lower():
            return choice not in ("false", "no", "off")
        stated = self.attributes.get("category", "").lower()
        return stated in PERSONAL or guessed_category(self.words) in PERSONAL

    @property
    def has_conflict(self) -> bool:
        return bool(_CONFLICT.search(self.raw))


@lru_cache(maxsize=50_000)
def guessed_category(words: str) -> str:
    return category_of(readable(words))


# One write reads the same text three times: to plan, to check the rules and to report.
@lru_cache(maxsize=6)
def read_facts(path: str, text: str) -> tuple[FactLine, ...]:
    """Every line of a list or paragraph is a fact. An indented line continues the one above."""
    lines, outline = text.split("\n"), text.split("\n")
    runs = {run.start + 1: run for run in inner_items(text)}
    for run in runs.values():
        # This item stands for the whole run, and shows what its lines inherit.
        outline[run.start : run.stop] = ["- x", *[""] * (len(run) - 1)]
    note, facts = parse_note(path, "\n".join(outline)), list[FactLine | None]()
    for entry in (entry for entry in note.entries if entry.kind in ("item", "paragraph")):
        day, private = entry.date if entry.is_event else None, entry.private or note.private
        if entry.line in runs:
            facts += [_fact(path, n + 1, lines[n], day, private or None) for n in runs[entry.line]]
            continue
        starts = (n for n in entry.span if n == entry.line or not lines[n - 1][:1].isspace())
        for start, stop in pairwise([*starts, entry.span.stop]):
            raw = "\n".join(lines[start - 1 : stop - 1])
            facts.append(_fact(path, start, raw, day if start == entry.line else None, private))
    return tuple(filter(None, facts))


@lru_cache(maxsize=20_000)
def _fact(
    path: str, line: int, raw: str, day: datetime.date | None, private: bool | None
) -> FactLine | None:
    """`day` holds if it has no date. With None for `private`, its own marks decide."""
    own_day, words, attributes = split_fact(text := raw.removeprefix(bullet_of(raw)))
    if not attributes and _NOT_A_FACT.match(words):
        return None
    private = has_private_mark(text) if private is None else private
    return FactLine(path, line, raw, own_day or day, words, attributes, private)


def split_fact(text: str) -> tuple[datetime.date | None, str, dict[str, str]]:
    """The date, words and attributes of a fact's text."""
    day, rest = split_dated(" ".join(text.split()))
    attributes = {key.lower(): value.strip(" \"'") for key, value in _ATTRIBUTE.findall(rest)}
    words = " ".join(_MARK.sub("", _ATTRIBUTE.sub("", rest)).split())
    return day, _ESCAPED.sub("[", words), attributes


def bullet_of(raw: str) -> str:
    """The indentation and the bullet."""
    match = _BULLET.match(raw)
    return match[0] if match else ""


def fact_line(
    day: datetime.date, words: str, attributes: Mapping[str, str], private: bool = False
) -> str:
    """Escapes whatever looks like an attribute in `words`, so that it stays text."""
    data = (f"[{key}: {value}]" for key, value in attributes.items() if value)
    parts = [f"- {day}:", _LOOKALIKE.sub(r"\\[", words), "#private" * private, *data]
    return " ".join(filter(None, parts))


def with_attributes(raw: str, attributes: Mapping[str, str]) -> str:
    """Sets each attribute in place. A new one goes before the id, which stays last."""
    for key, value in attributes.items():
        present = {match[1].lower(): match for match in _ATTRIBUTE.finditer(raw)}
        if old := present.get(key):
            raw = f"{raw[: old.start()]}[{key}: {value}]{raw[old.end() :]}"
        elif last := present.get("id"):
            raw = f"{raw[: last.start()]}[{key}: {value}] {raw[last.start() :]}"
        else:
            raw = f"{raw.rstrip()} [{key}: {value}]"
    return raw


def with_date(raw: str, day: datetime.date) -> str:
    at = len(bullet_of(raw))
    return raw if split_dated(raw[at:])[0] else f"{raw[:at] or '- '}{day}: {raw[at:]}"


def as_top_item(raw: str) -> str:
    return f"- {' '.join(raw.removeprefix(bullet_of(raw)).split())}"


def marked_private(raw: str) -> str:
    return raw if "#private" in _marks_in(raw) else f"{raw} #private"


def without_conflict(raw: str) -> str:
    return _CONFLICT.sub("", raw)


def without_marks(words: str) -> tuple[str, bool]:
    """Removes #private and #conflict from the words, and says whether #private was there."""
    return " ".join(_MARK.sub("", words).split()), "#private" in _marks_in(words)


def _marks_in(text: str) -> set[str]:
    return {mark[0].lower() for mark in _MARK.finditer(text)}
