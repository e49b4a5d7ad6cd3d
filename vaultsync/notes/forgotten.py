"""The record of what was forgotten, and the filter that takes that out of any text.

The record is a folder of small files that never change, so devices cannot conflict over it. It has
keyed hashes and no words. A file is named by its id, and has lines of these kinds:

at TIME              when it was written
until TIME           how long it can be undone
forget KEY.HASH      a sentence, a ciphertext, the path of a note, or a link to that
in HASH              the path of a note that had some of it
anew ID KEY.HASH     the user has said that sentence of the file ID again
undo ID              the file ID no longer counts

KEY names one of the vault's keys, or is a public salt if it starts with `s`.
"""

import hmac
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import accumulate

from vaultsync.language.words import rarity, words
from vaultsync.notes.encoding import NotTextError, decode, encode_like
from vaultsync.notes.links import WIKILINK, wikilink, without_ending
from vaultsync.notes.stored_sentences import LEFT_OUT, Sentence, without_sentences
from vaultsync.privacy.encryption import Key

FOLDER = "System/Forgotten"
Entry = tuple[str, str]
"""The id of a file of the record, and a hash in it."""

_LABEL_END = re.compile(r": ")
_WIKILINK = re.compile(WIKILINK)
_BETWEEN_PIECES = re.compile(r"[\[\]|()]|[:;] | [—/] ")
_HOURS = re.compile(r"^(?:All day|(?:Until )?\d\d:\d\d(?:–(?:\w+ )?\d\d:\d\d)?)(?: \([^()]*\))? ")
_PLACE = re.compile(r" \([^()]*\)$")
_MOST_LABELS, _MOST_PIECES = 3, 3
# Most lines are the same in every version of a note, and are hashed only once.
_REMEMBERED_LINES = 50_000
# The sum of its words' rarities, from which a sentence says something by itself.
_TELLING = 0.9


def record_path(id: str) -> str:
    return f"{FOLDER}/{id}.txt"


def wording_of(sentence: str) -> str:
    """The same for any case, punctuation and escaping. Vaults store hashes of it."""
    return " ".join(words(sentence))


def names_of(sentence: Sentence) -> list[str]:
    """What to hash in order to forget it. "Yes, twice." is forgotten only in its own place."""
    if is_telling(wording := wording_of(sentence.words)):
        return [wording, *filter(is_telling, _titles_in(sentence))]
    return [_name_in_place(sentence)] if wording and not sentence.is_scaffold else []


def _titles_in(sentence: Sentence) -> set[str]:
    """A daily note sets an event's title between its hours and its place. The feed has it bare."""
    if "[v: " not in sentence.block:
        return set()
    title = _HOURS.sub("", sentence.words)
    return {wording_of(title), wording_of(_PLACE.sub("", title))} - {wording_of(sentence.words)}


def _name_of_note(path: str) -> str:
    return f"note:{path}"


def names_of_note(path: str) -> list[str]:
    """What to hash in order to forget a whole note. A link to it has its name too."""
    return [_name_of_note(path), f"link:{without_ending(path)}"]


def is_telling(wording: str) -> bool:
    return sum(map(rarity, wording.split())) >= _TELLING


def _name_in_place(sentence: Sentence) -> str:
    return f"{wording_of(sentence.words)}@{sentence.id or wording_of(sentence.block)}"


def _known_as(sentence: Sentence) -> Iterator[str]:
    """A quote may have labels before it, such as its room and its speaker."""
    yield from filter(None, [sentence.ciphertext])
    if text := sentence.words:
        starts = [0, *(label.end() for label in _LABEL_END.finditer(text))]
        yield from (wording_of(text[start:]) for start in starts[: _MOST_LABELS + 1])
        yield _name_in_place(sentence)
        yield from _titles_in(sentence)
        if "[[" in text or ".md)" in text:
            yield from _listed_in(text)


def _listed_in(row: str) -> Iterator[str]:
    """A row of a view, a daily note or a message has a link, and sets a title among other words.

    Another device may have made it, so that it was not there to be found.
    """
    for link in _WIKILINK.finditer(row):
        yield f"link:{without_ending(wikilink(link[1]).target)}"
    pieces = [wording for piece in _BETWEEN_PIECES.split(row) if (wording := wording_of(piece))]
    for start in range(len(pieces)):
        yield from accumulate(pieces[start : start + _MOST_PIECES], "{} {}".format)


class Forgotten:
    """`records` has the text of each file by its id, and `keys` are those on this device."""

    def __init__(self, records: Mapping[str, str], keys: Mapping[str, Key]) -> None:
        self.records, self.keys = records, keys
        rows = [(id, line.split()) for id, text in records.items() for line in text.splitlines()]
        self.undone = {row[1] for _, row in rows if len(row) == 2 and row[0] == "undo"}
        anew = {(row[1], row[2]) for _, row in rows if len(row) == 3 and row[0] == "anew"}
        self._ids: dict[str, set[str]] = defaultdict(set)
        for id, row in rows:
            is_hash = len(row) == 2 and row[0] == "forget"
            if is_hash and id not in self.undone and (id, row[1]) not in anew:
                self._ids[row[1]].add(id)
        used = sorted({keyed.partition(".")[0] for keyed in self._ids})
        self._secrets = {name: name.encode() for name in used if name.startswith("s")}
        self._salt = next(iter(self._secrets), f"s{secrets.token_hex(8)}")
        self._secrets |= {name: keys[name].derived("forget") for name in used if name in keys}
        self._untouched: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._ids)

    @property
    def ids(self) -> set[str]:
        """The files that are in force."""
        return set().union(*self._ids.values())

    def only(self, id: str) -> "Forgotten":
        """What that one file still forgets."""
        records = self.records.items()
        return Forgotten({n: text for n, text in records if n == id or id in text}, self.keys)

    def time(self, id: str, field: str) -> datetime | None:
        """The file's `at` or `until`."""
        with suppress(ValueError):
            if line := re.search(rf"^{field} (\S+)", self.records.get(id, ""), re.M):
                return datetime.fromisoformat(line[1]).astimezone()
        return None

    def hash_of(self, name: str, key: Key | None) -> str:
        """With no key, every device can apply the hash, and a right guess can be confirmed."""
        if key:
            return _keyed(key.id, key.derived("forget"), name)
        return _keyed(self._salt, self._salt.encode(), name)

    def entries_for(self, sentence: Sentence) -> list[Entry]:
        return [entry for name in _known_as(sentence) for entry in self._entries(name)]

    def entries_for_note(self, path: str) -> list[Entry]:
        return self._entries(_name_of_note(path))

    def has(self, sentence: Sentence) -> bool:
        return bool(self.entries_for(sentence))

    def has_note(self, path: str) -> bool:
        """Was the whole note forgotten, and so its name too?"""
        return bool(self.entries_for_note(path))

    def taken_from(self, text: str, *, may_wrap: bool = True) -> str:
        """Any version of any note, without what is forgotten: clear, escaped or encrypted."""
        if not self:
            return text
        if len(self._untouched) > _REMEMBERED_LINES:
            self._untouched = set()
        return without_sentences(text, self.keys, self.has, self._untouched, may_wrap)

    def taken_from_message(self, text: str) -> str:
        """In a message, no sentence goes on over the end of a line."""
        return self.taken_from(text, may_wrap=False)

    def taken_from_quote(self, text: str) -> str:
        """For a text that cannot be empty, such as the title of an event."""
        rest = self.taken_from_message(text)
        return text if rest == text else rest.strip() or LEFT_OUT

    def is_in_message(self, text: str) -> bool:
        return self.taken_from_message(text) != text

    def taken_from_bytes(self, data: bytes) -> bytes:
        """The same for a file's bytes, which keep their encoding. What is no text stays."""
        with suppress(NotTextError):
            if self and (new := self.taken_from(old := decode(data))) != old:
                return encode_like(data, new)
        return data

    def _entries(self, name: str) -> list[Entry]:
        hashes = (_keyed(key, secret, name) for key, secret in self._secrets.items())
        return [(id, keyed) for keyed in hashes for id in self._ids.get(keyed, ())]


def _keyed(key: str, secret: bytes, name: str) -> str:
    return f"{key}.{hmac.digest(secret, name.encode(errors='replace'), 'sha256').hex()[:20]}"
