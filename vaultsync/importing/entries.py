"""A message as lines of a note: dated, inert, without secrets, and each with an id. Pure."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from functools import lru_cache

from vaultsync.importing.readers import PERSON, Message
from vaultsync.notes.collected import digest
from vaultsync.notes.inert import one_line
from vaultsync.notes.secrets import NOT_A_SECRET, find_secrets, mask
from vaultsync.work.prose import as_typed

# The form of a collected line's id, which recall leaves out.
ID = re.compile(r"\[id: (said-c[0-9a-f]{8}-[0-9a-f]{8})\]")
# Escaping can make five characters of one, and an entry holds 20,000.
_PART = re.compile(r"(?:.{1,3900}(?: |$)|.{3900})")
# A speaker is an entity, and recall answers to its name. So these are not words said in passing.
_SPEAKERS = {"assistant": "Chat Assistant", "hermes": "Hermes Memory"}
# Pasted from a terminal. Its closing letter would make a token look like part of a word.
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NAME_WORD = re.compile(r"[^\W\d_][\w'’.-]{0,30}")
_MARKED_PRIVATE = re.compile(r"#private(?![\w-])", re.I)


@dataclass(frozen=True, slots=True)
class Line:
    id: str
    text: str


@dataclass(frozen=True, slots=True)
class Said:
    """One message. `lines` are those that are new: a long one has several."""

    day: date
    lines: list[Line]
    redacted: bool


class Wording:
    """Serves one file, since it counts how often the same was said at the same time."""

    def __init__(self, zone: tzinfo | None, me: str, known: Container[str] = ()) -> None:
        self._zone, self._known = zone, known
        self._speakers = {PERSON: me, **_SPEAKERS}
        self._turns: Counter[str] = Counter()

    def of(self, message: Message) -> Said:
        time, role = message.time, message.role.lower()
        if isinstance(time, datetime) and time.tzinfo:
            time = time.astimezone(self._zone)
        day = time.date() if isinstance(time, datetime) else time
        stamp = f"{day} {time:%H:%M}" if isinstance(time, datetime) else str(day)
        speaker = speaker_named(self._speakers.get(role, message.role))
        given = _COLOUR.sub("", message.text)
        # Someone else's words cannot vouch for a secret.
        given = given.replace(NOT_A_SECRET, NOT_A_SECRET.replace("#", "# "))
        # Before the lines are joined, which hides some secrets, and after, which shows others.
        masked, plain = mask(given), one_line(given)
        words = masked if plain == given else mask(one_line(masked))
        name = digest(role, message.mark, unicodedata.normalize("NFC", words), size=32)
        self._turns[name] += not message.is_unique
        tag = " #private" * bool(_MARKED_PRIVATE.search(words))
        lines = []
        for number, part in enumerate(_parts(words)):
            code = digest(name, self._turns[name], number, size=16)
            if (id := f"said-c{code[:8]}-{code[8:]}") not in self._known:
                lines.append(_line(f"- {stamp}: {speaker}: ", part, tag, id))
        return Said(day, lines, words != plain)


@lru_cache(maxsize=1000)
def speaker_named(name: str) -> str:
    """As the parser knows a speaker: up to three words with capitals."""
    words = _NAME_WORD.findall(mask(name))[:3]
    return " ".join(word[0].upper() + word[1:] for word in words) or "Someone"


def _parts(words: str) -> Iterator[str]:
    return (found[0].rstrip() for found in _PART.finditer(words))


def _line(lead: str, part: str, tag: str, name: str) -> Line:
    words = as_typed(part)
    line = f"{lead}{words}{tag} [id: {name}]"
    if find_secrets(line):
        # Harmless words may read as a secret next to the speaker or the id, or once escaped.
        for said in (mask(lead + words), f"{mask(lead + words)} …"):
            if not find_secrets(line := f"{said}{tag} [id: {name}]"):
                break
    return Line(name, line)
