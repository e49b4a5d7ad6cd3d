"""The lines of a list of facts, and edits to one of them."""

import datetime
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from vaultsync.notes.dates import split_dated
from vaultsync.notes.links import readable
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.topics import PERSONAL, category_of

_KEYS = (
    "sealed|category|personal|confidence|source|references|repeated|verified|restores"
    "|hash|successor|id"
)
_ATTRIBUTE = re.compile(rf"(?<![\\\[])\[({_KEYS})::?+[ \t]*+([^\[\]\n]*+)\](?![(\]])", re.I)
_LOOKALIKE = re.compile(rf"(?<!\[)\[(?=(?:{_KEYS}):)", re.I)
_ESCAPED = re.compile(rf"\\\[(?=(?:{_KEYS}):)", re.I)
_MARK = re.compile(r"(?<!\S)#(?:private|conflict)(?![\w/-])", re.I)
_CONFLICT = re.compile(r" ?(?<!\S)#conflict(?![\w/-])")
_BULLET = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t\xa0]++)?")
_NO_FACT = re.compile(r"<!--|%%|\$\{|!\[|\W*+\Z|(?:#\S++\s*+)++\Z|.*:\Z")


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

    @property
    def is_exposed(self) -> bool:
        """Does it hold personal words in the clear?"""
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


# One write reads the same text to plan, to judge and to report.
@lru_cache(maxsize=6)
def read_facts(path: str, text: str) -> tuple[FactLine, ...]:
    """Every line of a list or paragraph is a fact. An indented line goes on with the one above."""
    note, lines = parse_note(path, text), text.split("\n")
    found = []
    for entry in note.entries:
        if entry.kind in ("item", "paragraph"):
            for start, end in _spans(entry, lines):
                raw = "\n".join(lines[start - 1 : end])
                day, words, attributes = split_fact(raw.removeprefix(bullet_of(raw)))
                if attributes or not _NO_FACT.match(words):
                    day = day or (entry.date if entry.is_event and start == entry.line else None)
                    private = entry.private or note.private
                    found.append(FactLine(path, start, raw, day, words, attributes, private))
    return tuple(found)


def split_fact(text: str) -> tuple[datetime.date | None, str, dict[str, str]]:
    """The date, words and attributes of a fact's text."""
    day, rest = split_dated(" ".join(text.split()))
    attributes = {key.lower(): value.strip(" \"'") for key, value in _ATTRIBUTE.findall(rest)}
    words = " ".join(_MARK.sub("", _ATTRIBUTE.sub("", rest)).split())
    return day, _ESCAPED.sub("[", words), attributes


def _spans(entry: Entry, lines: list[str]) -> Iterator[tuple[int, int]]:
    start = entry.line
    for number in range(entry.line + 1, entry.end_line + 1):
        if not lines[number - 1][:1].isspace():
            yield start, number - 1
            start = number
    yield start, entry.end_line


def bullet_of(raw: str) -> str:
    """The indentation and the bullet."""
    found = _BULLET.match(raw)
    return found[0] if found else ""


def fact_line(
    day: datetime.date, words: str, attributes: Mapping[str, str], private: bool = False
) -> str:
    """What only looks like bookkeeping in `words` stays text."""
    data = (f"[{key}: {value}]" for key, value in attributes.items() if value)
    parts = [f"- {day}:", _LOOKALIKE.sub(r"\\[", words), "#private" * private, *data]
    return " ".join(filter(None, parts))


def with_attributes(raw: str, attributes: Mapping[str, str]) -> str:
    """Sets each where it stands. A new one goes before the id, which stays last."""
    for key, value in attributes.items():
        present = {found[1].lower(): found for found in _ATTRIBUTE.finditer(raw)}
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
    return raw if "#private" in map(str.lower, _MARK.findall(raw)) else f"{raw} #private"


def without_conflict(raw: str) -> str:
    return _CONFLICT.sub("", raw)


def without_marks(words: str) -> tuple[str, bool]:
    """Given words without the tags that are bookkeeping here, and whether one was #private."""
    marks = {mark.lower() for mark in _MARK.findall(words)}
    return " ".join(_MARK.sub("", words).split()), "#private" in marks
