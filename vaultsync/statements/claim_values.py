"""Compares the values of two claims: "3 May" is "May 3rd", differs from "4 May", and is no name."""

import re
from dataclasses import dataclass

from vaultsync.clock import MONTHS, WEEKDAYS
from vaultsync.language.english import NUMBERS, PREPOSITIONS, PROVINCES, REGIONS, TITLES, word_set
from vaultsync.statements.stated_relations import is_name

_SPELLINGS = {
    **{month[:3]: month for month in MONTHS},
    **{f"{day}s": day for day in WEEKDAYS},
    **{word: str(number) for number, word in enumerate(NUMBERS)},
    "sept": "september",
    "noon": "0:00",
    "midnight": "0:00",
    "nyc": "york",
    "us": "usa",
    "states": "usa",
    "america": "usa",
    "holland": "netherlands",
    **dict.fromkeys(("britain", "england", "scotland", "wales", "kingdom"), "uk"),
}
_SILENT = TITLES | word_set("a an the of on in at about around united year years old o'clock")
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b")
_CLOCK = re.compile(r"\b(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\b|\b(\d\d?):(\d\d)\b(?!:)")
_DECORATION = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\d),(?=\d{3}\b)|\b0(?=\d\b)(?<![:.]0)")
_PIECE = re.compile(r"\d++(?:[.:]\d++)*+|[^\W\d][\w+#@./-]*+|[/~][\w./-]++")
_DESCRIPTIONS = word_set("""
    slow fast quick good bad great fine nice old new big small long short high low cheap expensive
    free busy late early easy hard wrong right ready open down dead full empty private public secret
    very too so really quite pretty still just only always usually often unknown different same
    awful terrible important stable unstable buggy flaky heavy loud quiet safe secure weird rare
    common unique home work night weekend town general person silence fear scratch least most
""")
_DESCRIBING_ENDS = ("ing", "ed", "ful", "able", "ible", "ous", "ive", "less", "ly")


@dataclass(frozen=True)
class Value:
    """`kind` is date, day, time, number, mail, country, province, name, word or description."""

    kind: str
    pieces: frozenset[str]


def value_of(tokens: list[str], *, loose: bool = False) -> Value:
    """`loose` lets a word such as "running" be a thing, as after "favourite sport is"."""
    text = " ".join(tokens).lower()
    if any(map(str.isdigit, text)):
        text = _ISO_DATE.sub(lambda iso: f"{iso[3]} {MONTHS[int(iso[2]) - 1]} {iso[1]}", text)
        text = re.sub(r"^at (\d\d?)$", r"\1:00", text)
        text = _DECORATION.sub("", _CLOCK.sub(_twelve_hour_time, text))
        text = re.sub(r"(?<=\d)k\b", "000", text)
    pieces = frozenset(
        _SPELLINGS.get(piece, piece) for piece in _PIECE.findall(text) if piece not in _SILENT
    )
    return Value(_kind(tokens, pieces, loose), pieces)


def differ(new: Value, old: Value) -> bool:
    """Are these of one kind, with neither just a fuller form of the other?"""
    kinds = {new.kind, old.kind}
    if "description" in kinds or (len(kinds) > 1 and kinds != {"name", "word"}):
        return False
    if new.pieces <= old.pieces or old.pieces <= new.pieces:
        return False
    if kinds == {"number"}:
        ours, theirs = _digits(new), _digits(old)
        return not (ours <= theirs or theirs <= ours)
    return True


def _digits(value: Value) -> set[str]:
    return {piece for piece in value.pieces if any(map(str.isdigit, piece))}


def _twelve_hour_time(match: re.Match[str]) -> str:
    """Writes a time without am or pm, since "at 3" may be either."""
    hour, minute = match[1] or match[4], match[2] or match[5] or "00"
    return f"{int(hour) % 12}:{minute}"


def _kind(tokens: list[str], pieces: frozenset[str], loose: bool) -> str:
    numbers = [piece for piece in pieces if piece[0].isdigit()]
    if not pieces:
        return "description"
    if any("@" in piece for piece in pieces):
        return "mail"
    if not pieces.isdisjoint(MONTHS) and (numbers or tokens[0] in ("in", "on")):
        return "date"
    if any(re.fullmatch(r"\d\d?:\d\d", number) for number in numbers):
        return "time"
    if not pieces.isdisjoint(WEEKDAYS):
        return "day"
    if numbers:
        return "number"
    if len(pieces) <= 2 and (pieces <= REGIONS | {"new", "south"}):
        return "country"
    if len(pieces) <= 2 and (pieces <= PROVINCES | {"new", "north", "south", "west"}):
        return "province"
    first = tokens[0].lower()
    if first.endswith("'s") and len(tokens) > 1:
        return "description"
    rest = tokens[1:] if first in ("a", "an", "the") else tokens
    if first in TITLES or (rest and is_name(rest[0]) and is_name(rest[-1])):
        return "name"
    if len(rest) > 3 or first in PREPOSITIONS or first in _DESCRIPTIONS:
        return "description"
    if not loose and (first in ("a", "an", "the") or any(map(_describes, rest))):
        return "description"
    return "word"


def _describes(word: str) -> bool:
    return word in _DESCRIPTIONS or (len(word) > 5 and word.endswith(_DESCRIBING_ENDS))
