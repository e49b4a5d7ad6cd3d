"""Finds the one entry that a piece of text means."""

import re
from dataclasses import dataclass

from vaultsync.errors import VaultError
from vaultsync.memory.hot.listing import Seen
from vaultsync.memory.hot.refusals import quoted
from vaultsync.memory.hot.units import BULLET, HotFile, Unit
from vaultsync.notes.inert import inert, one_line
from vaultsync.notes.note import Entry
from vaultsync.privacy.audience import path_key
from vaultsync.store.lines import likeness

_PLACE = re.compile(r"(.+\.md):(\d{1,9})", re.I)
_LISTED = 10
_SUGGESTED = 3


@dataclass(frozen=True)
class Match:
    """`part` is the paragraph, item, row or code block that holds the text; None for all of it."""

    seen: Seen
    unit: Unit
    part: Entry | None

    @property
    def span(self) -> range:
        return range(self.part.line, self.part.end_line + 1) if self.part else self.unit.span

    def __str__(self) -> str:
        line = next(number for number in self.span if number not in self.seen.hidden)
        return f"  {quoted(self.unit.path, line, self.seen.text(self.span))}"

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


def find(files: list[Seen], piece: str) -> Match:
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
    near = sorted(every, key=lambda it: -likeness(piece, it.seen.text(it.span)))[:_SUGGESTED]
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
