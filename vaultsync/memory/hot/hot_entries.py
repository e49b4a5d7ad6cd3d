"""Hot memory as one audience may see it."""

import datetime
import re
from dataclasses import dataclass

from vaultsync.errors import VaultError
from vaultsync.memory.hot.destinations import is_instruction
from vaultsync.memory.hot.hot_file import BULLET, HotFile, Unit, has_pin, read_hot
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import inert
from vaultsync.notes.parse import Entry
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.privacy.secrets import mask
from vaultsync.settings.config import Settings
from vaultsync.store.files import readable_text
from vaultsync.store.line_diff import line_similarity
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class HotEntry:
    """`text` has the entry's children, lacks its bullet, and has its secrets masked. `headings`
    are those above it, without the file's title."""

    path: str
    line: int
    end_line: int
    text: str
    date: datetime.date | None
    pinned: bool
    standing: bool
    pointer: bool
    headings: tuple[str, ...] = ()


class VisibleFile:
    """What an audience sees of one hot file."""

    def __init__(self, file: HotFile, audience: Audience) -> None:
        self.file = file
        self.hidden = frozenset() if audience.is_owner else file.hidden
        self.is_whole = audience.is_owner
        self.lines = mask(file.text).split("\n")
        self.units = [unit for unit in file.units if self.parts(unit)]

    @property
    def size(self) -> int:
        """The lines between entries would tell of private ones, so only the owner counts them."""
        if self.is_whole:
            return len(self.file.text)
        shown = (line for n, line in enumerate(self.lines, 1) if n not in self.hidden)
        return sum(len(line) + 1 for line in shown if line.strip() not in ("", HERMES_SEPARATOR))

    def parts(self, unit: Unit) -> list[Entry]:
        return [part for part in unit.parts if part.line not in self.hidden]

    def text(self, span: range) -> str:
        text = "\n".join(self.lines[n - 1] for n in span if n not in self.hidden).rstrip()
        bullet = BULLET.match(text)
        return text[bullet.end() :] if bullet else text

    def entry(self, unit: Unit) -> HotEntry:
        parts = self.parts(unit)
        headings = tuple(mask(it.head.text) for it in unit.above if not it.is_title)
        shown = [n for n in unit.span if n not in self.hidden and self.lines[n - 1].strip()]
        return HotEntry(
            unit.path,
            shown[0],
            shown[-1],
            self.text(unit.span),
            parts[0].date if parts[0].is_event else None,
            unit.has_pinned_heading or any(map(has_pin, parts)),
            is_instruction("\n".join(part.sentence for part in parts), headings),
            unit.points_at is not None,
            headings,
        )


def hot_files(repo: Repository, settings: Settings, audience: Audience) -> list[VisibleFile]:
    """Those that the audience may read. One that is missing or unreadable is empty."""
    paths = filter(audience.sees, dict.fromkeys(settings.layout.hot))
    files = (read_hot(path, readable_text(repo.root, path) or "") for path in paths)
    return [VisibleFile(file, audience) for file in files if audience.sees(file.path, file.private)]


def read_hot_entries(repo: Repository, settings: Settings, audience: Audience) -> list[HotEntry]:
    """In the order of the files. It reads the working files and does not ask git."""
    return [seen.entry(unit) for seen in hot_files(repo, settings, audience) for unit in seen.units]


def total_size(repo: Repository, settings: Settings) -> int:
    """What the cap is measured against."""
    return sum(len(readable_text(repo.root, path) or "") for path in settings.layout.hot)


_QUOTED_CHARACTERS = 70


def quote_entry(path: str, line: int, text: str) -> str:
    words = one_line(text)
    return f"{path}:{line}  {words[:_QUOTED_CHARACTERS]}{'…' * (len(words) > _QUOTED_CHARACTERS)}"


_PLACE = re.compile(r"(.+\.md):(\d{1,9})", re.I)
_LISTED = 10
_SUGGESTED = 3


@dataclass(frozen=True)
class Match:
    """`part` is the paragraph, item, row or code block that holds the text; None for all of it."""

    seen: VisibleFile
    unit: Unit
    part: Entry | None

    @property
    def span(self) -> range:
        return range(self.part.line, self.part.end_line + 1) if self.part else self.unit.span

    def __str__(self) -> str:
        line = next(number for number in self.span if number not in self.seen.hidden)
        return f"  {quote_entry(self.unit.path, line, self.seen.text(self.span))}"

    def found_in(self, file: HotFile) -> tuple[Unit, Entry | None]:
        """The same entry in another version of its file."""
        twins = [unit for unit in self.seen.file.units if unit.key == self.unit.key]
        there = [unit for unit in file.units if unit.key == self.unit.key]
        if len(there) != len(twins):
            raise VaultError(f"That entry of {file.path} has just been changed. Try again.")
        unit = there[twins.index(self.unit)]
        return unit, unit.parts[self.unit.parts.index(self.part)] if self.part else None


def folded(text: str) -> str:
    return path_key(one_line(text))


def find(files: list[VisibleFile], piece: str) -> Match:
    """`piece` is some of the entry's text, in any case and spacing, or its place: `NOW.md:3`."""
    piece = one_line(piece)
    if not piece:
        raise VaultError("The text to look for is empty. Give a few words of the entry.")
    every = [Match(seen, unit, None) for seen in files for unit in seen.units if not unit.points_at]
    found = _at_place(every, piece) or [it for whole in every for it in _holding(whole, piece)]
    if len(found) == 1:
        return found[0]
    if found:
        more = [f"  and {len(found) - _LISTED:,} more"] * (len(found) > _LISTED)
        opening = (
            f"{len(found):,} entries of hot memory match, so nothing was changed. "
            "Give more of the text, or the place as it is shown here:"
        )
        raise VaultError("\n".join([opening, *map(str, found[:_LISTED]), *more]))
    opening = "No entry of hot memory has that text. `vaultsync hot` lists them."
    near = sorted(every, key=lambda it: -line_similarity(piece, it.seen.text(it.span)))[:_SUGGESTED]
    raise VaultError("\n".join([opening + " The nearest are:" * bool(near), *map(str, near)]))


def _parts(whole: Match) -> list[Match]:
    """Between two `§` there is one entry, whatever it holds."""
    if whole.seen.file.is_separated:
        return []
    return [Match(whole.seen, whole.unit, part) for part in whole.seen.parts(whole.unit)]


def _at_place(every: list[Match], piece: str) -> list[Match]:
    if not (place := _PLACE.fullmatch(piece)):
        return []
    line = int(place[2])
    return [
        it
        for whole in every
        if path_key(whole.unit.path) == path_key(place[1]) and line not in whole.seen.hidden
        for it in (_parts(whole) or [whole] if line in whole.span else [])
        if line in it.span
    ]


def _holding(whole: Match, piece: str) -> list[Match]:
    bare = piece[bullet.end() :] if (bullet := BULLET.match(piece)) else piece
    wanted = {folded(bare), folded(inert(bare))}

    def holds(match: Match) -> bool:
        texts = [match.seen.text(match.span)]
        if match.seen.is_whole:
            # The owner may name a secret to be rid of it. Nobody else may guess at one.
            texts.append(match.part.text if match.part else match.unit.text)
        return any(words in folded(text) for text in texts for words in wanted)

    return (list(filter(holds, _parts(whole))) or [whole]) if holds(whole) else []
