"""Lists the entries of hot memory that an audience may see, and finds one by its text."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest

from vaultsync.errors import VaultError
from vaultsync.hashing import short_hash
from vaultsync.memory.hot.destinations import is_instruction
from vaultsync.memory.hot.hot_file import (
    BULLET,
    HotFile,
    Unit,
    has_pin,
    is_table_or_code,
    parse_hot_file,
)
from vaultsync.memory.scope import EVERYWHERE, holds_here, scope_of, without_scope
from vaultsync.notes.blocks import is_blank_or_separator
from vaultsync.notes.encoding import one_line
from vaultsync.notes.encrypted_text import Decrypt, opened_text
from vaultsync.notes.fact_lines import guessed_category
from vaultsync.notes.forgotten import Forgotten
from vaultsync.notes.inert import inert
from vaultsync.notes.parse import Entry
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import PERSONAL
from vaultsync.session.call import Call
from vaultsync.session.decrypter import Decrypter
from vaultsync.store.files import readable_text
from vaultsync.store.forgotten_record import as_remembered, load_forgotten
from vaultsync.store.line_diff import line_similarity

PLACE = re.compile(r"\s*(.+\.md):(\d{1,9})\s*", re.I)
"""Names an entry by its file and line: `NOW.md:3`."""
_OWN_TAG = re.compile(r"(?<!\S)#(?:pinned|pin|private)(?![\w/-])", re.I)
_QUOTED_CHARACTERS = 70
_MATCHES_LISTED = 10
_NEAREST_LISTED = 3


@dataclass(frozen=True)
class HotEntry:
    """`text` has the entry's children, lacks its bullet, and has its secrets masked. `standing`
    marks an instruction to the assistant. `headings` are those above it, without the title.

    `words` are what `replace` would rewrite, without date and marks. A table or code has none.
    """

    path: str
    line: int
    end_line: int
    text: str
    date: datetime.date | None
    pinned: bool
    standing: bool
    pointer: bool
    headings: tuple[str, ...] = ()
    scope: str = EVERYWHERE
    words: str = ""

    @property
    def revision(self) -> str:
        """Changes with all that is shown of the entry, but not with its line."""
        return short_hash(self.path, self.text, self.pinned, self.scope, size=16)


class VisibleFile:
    """What an audience sees of one hot file."""

    def __init__(
        self, file: HotFile, audience: Audience, decrypt: Decrypt, forgotten: Forgotten
    ) -> None:
        self.file, self._decrypt, self._forgotten = file, decrypt, forgotten
        self.is_for_owner = audience.is_owner
        self.hidden_lines = frozenset() if audience.is_owner else file.private_lines
        self.lines = mask(opened_text(as_remembered(forgotten, file.text), decrypt)).split("\n")
        self.units = [unit for unit in file.units if self.parts(unit)]

    @property
    def size(self) -> int:
        """Blank lines would give private entries away, so they count only for the owner."""
        if self.is_for_owner:
            return len(self.file.text)
        lines = (line for n, line in enumerate(self.lines, 1) if n not in self.hidden_lines)
        return sum(len(line) + 1 for line in lines if not is_blank_or_separator(line))

    def parts(self, unit: Unit) -> list[Entry]:
        return [part for part in unit.parts if part.line not in self.hidden_lines]

    def text(self, span: range) -> str:
        lines = (self.lines[n - 1] for n in span if n not in self.hidden_lines)
        return _without_bullet("\n".join(lines).rstrip())

    def entry(self, unit: Unit) -> HotEntry:
        parts = self.parts(unit)
        sentences = "\n".join(part.sentence for part in parts)
        headings = tuple(map(mask, unit.headings))
        numbers = [n for n in unit.span if n not in self.hidden_lines and self.lines[n - 1].strip()]
        return HotEntry(
            unit.path,
            numbers[0],
            numbers[-1],
            self.text(unit.span),
            parts[0].date if parts[0].is_event else None,
            unit.has_pinned_heading or any(map(has_pin, parts)),
            is_instruction(opened_text(sentences, self._decrypt), headings),
            unit.pointer_target is not None,
            headings,
            scope_of(parts[0].text),
            self._words(parts if self.file.has_separators else parts[:1]),
        )

    def _words(self, parts: list[Entry]) -> str:
        if is_table_or_code(*parts):
            return ""
        stored = as_remembered(self._forgotten, " ".join(part.sentence for part in parts))
        text = mask(opened_text(stored, self._decrypt))
        return one_line(_OWN_TAG.sub("", without_scope(text)))


def visible_files(call: Call) -> list[VisibleFile]:
    """The hot files that the audience may read. A missing or unreadable one is empty."""
    audience, root = call.audience, call.session.repo.root
    paths = filter(audience.sees, dict.fromkeys(call.settings.layout.hot))
    files = (parse_hot_file(path, readable_text(root, path) or "") for path in paths)
    decrypt, forgotten = Decrypter(call.session.repo), load_forgotten(root)
    return [
        VisibleFile(file, audience, decrypt, forgotten)
        for file in files
        if audience.sees(file.path, file.private)
    ]


def read_hot_entries(call: Call) -> list[HotEntry]:
    """The entries in the order of the files. This reads the working files and does not run git."""
    return [visible.entry(unit) for visible in visible_files(call) for unit in visible.units]


def hot_entries_here(call: Call) -> list[HotEntry]:
    """Those that hold where the call is. In a project, one on the user's private life is left to
    recall, unless it is pinned or an instruction."""
    holds = holds_here(call)

    def is_private_life(entry: HotEntry) -> bool:
        is_general = entry.scope == EVERYWHERE and not (entry.pinned or entry.standing)
        return is_general and guessed_category(entry.text) in PERSONAL

    entries = (entry for entry in read_hot_entries(call) if holds(entry.scope))
    return [entry for entry in entries if not (call.project and is_private_life(entry))]


def quote_entry(path: str, line: int, text: str) -> str:
    """An entry's place and the start of its text, for a message."""
    words = one_line(text)
    return f"{path}:{line}  {words[:_QUOTED_CHARACTERS]}{'…' * (len(words) > _QUOTED_CHARACTERS)}"


def comparable(text: str) -> str:
    """`text` in one case and spacing."""
    return path_key(one_line(text))


def _without_bullet(text: str) -> str:
    bullet = BULLET.match(text)
    return text[bullet.end() :] if bullet else text


@dataclass(frozen=True)
class Match:
    """`part` is the paragraph, item, row or code block that matched; None for the whole unit."""

    visible: VisibleFile
    unit: Unit
    part: Entry | None = None

    @property
    def span(self) -> range:
        return (self.part or self.unit).span

    @property
    def text(self) -> str:
        return self.visible.text(self.span)

    @property
    def quoted(self) -> str:
        line = next(number for number in self.span if number not in self.visible.hidden_lines)
        return quote_entry(self.unit.path, line, self.text)

    def each_part(self) -> list["Match"]:
        return [Match(self.visible, self.unit, part) for part in self.visible.parts(self.unit)]

    def locate_in(self, text: str) -> tuple[HotFile, Unit, Entry | None]:
        """Parses another version of the file, and finds the same unit and part there."""
        file = parse_hot_file(self.unit.path, text)
        before = [unit for unit in self.visible.file.units if unit.key == self.unit.key]
        now = [unit for unit in file.units if unit.key == self.unit.key]
        if len(now) != len(before):
            raise VaultError(f"That entry of {file.path} has just been changed. Try again.")
        unit = now[before.index(self.unit)]
        return file, unit, unit.parts[self.unit.parts.index(self.part)] if self.part else None


def whole_entries(call: Call) -> list[Match]:
    """Those that a caller can change, which a pointer is not."""
    units = ((visible, unit) for visible in visible_files(call) for unit in visible.units)
    return [Match(visible, unit) for visible, unit in units if not unit.pointer_target]


def find_entry(call: Call, query: str) -> Match | None:
    """`query` is some of the entry's text, in any case and spacing, or its place."""
    if not (query := one_line(query)):
        raise VaultError("The text to look for is empty. Give a few words of the entry.")
    entries = whole_entries(call)
    matches = _at_place(entries, query) or [
        match for entry in entries for match in _containing(entry, query)
    ]
    refuse_several([match.quoted for match in matches])
    return matches[0] if matches else None


def refuse_several(quotes: Sequence[str]) -> None:
    """Takes a quote of each entry that matches."""
    if len(quotes) > 1:
        unlisted = len(quotes) - _MATCHES_LISTED
        more = [f"and {unlisted:,} more"] * (unlisted > 0)
        opening = (
            f"{len(quotes):,} entries of hot memory match, so nothing was changed. "
            "Give more of the text, or the place as it is shown here:"
        )
        raise VaultError("\n  ".join([opening, *quotes[:_MATCHES_LISTED], *more]))


def no_entry_error(call: Call, query: str) -> VaultError:
    entries, query = whole_entries(call), one_line(query)
    nearest = nlargest(_NEAREST_LISTED, entries, lambda entry: line_similarity(query, entry.text))
    opening = "No entry of hot memory has that text. `vaultsync hot` lists them."
    opening += " The nearest are:" * bool(nearest)
    return VaultError("\n  ".join([opening, *(entry.quoted for entry in nearest)]))


def _parts(entry: Match) -> list[Match]:
    """The text between two `§` is one entry whatever it holds, so it has no parts."""
    return [] if entry.visible.file.has_separators else entry.each_part()


def _at_place(entries: list[Match], query: str) -> list[Match]:
    if not (place := PLACE.fullmatch(query)):
        return []
    path, line = path_key(place[1]), int(place[2])
    return [
        match
        for entry in entries
        if path_key(entry.unit.path) == path and line not in entry.visible.hidden_lines
        for match in _parts(entry) or [entry]
        if line in match.span
    ]


def _containing(entry: Match, query: str) -> list[Match]:
    """The parts of `entry` that contain the text, or the whole entry if the text spans several."""
    words = _without_bullet(query)
    spellings = {comparable(words), comparable(inert(words))}

    def contains(match: Match) -> bool:
        # The owner may name a masked secret in order to remove it. Nobody else may guess one.
        unmasked = (match.part or match.unit).text
        texts = [match.text, unmasked] if match.visible.is_for_owner else [match.text]
        return any(spelling in comparable(text) for text in texts for spelling in spellings)

    return (list(filter(contains, _parts(entry))) or [entry]) if contains(entry) else []
