"""Recall tells of each thing once."""

from datetime import datetime

import numpy as np

from vaultsync.index.query import Query
from vaultsync.index.storage.pieces import NoteRecord
from vaultsync.index.view import View
from vaultsync.language.rarity import rarity
from vaultsync.language.words import stem, terms, words
from vaultsync.notes.daily import collected_item_in

# A sentence is a repeat if less than this share of its words, weighed by rarity, is new. So is
# one this alike in meaning to an earlier one, unless it has a new word that is rare.
_LEAST_NEW = 0.2
_ALIKE, _RARE = 0.85, 0.75


class Told:
    """What a block has so far. People say a thing many times, and assistants say it back."""

    def __init__(self) -> None:
        self._lines: list[tuple[set[str], np.ndarray | None, bool]] = []

    def add(self, text: str, vector: np.ndarray | None, is_said: bool = False) -> None:
        self._lines.append((set(map(stem, words(text))), vector, is_said))

    def has(self, text: str, vector: np.ndarray | None) -> bool:
        return any(_repeats(text, vector, *line[:2]) for line in self._lines)

    def has_heard(self, text: str, vector: np.ndarray | None) -> bool:
        """In an episode. Two entries of notes were written on purpose, and both are told."""
        return any(_repeats(text, vector, *line[:2]) for line in self._lines if line[2])


def _repeats(
    text: str, vector: np.ndarray | None, stems: set[str], earlier: np.ndarray | None
) -> bool:
    """Another number always makes another thing."""
    weights = {word: rarity(word) for word in words(text)}
    new = {word: weight for word, weight in weights.items() if stem(word) not in stems}
    if any(character.isdigit() for word in new for character in word):
        return False
    if sum(new.values()) <= _LEAST_NEW * sum(weights.values()):
        return True
    is_alike = vector is not None and earlier is not None and vector @ earlier >= _ALIKE
    return bool(is_alike) and max(new.values()) < _RARE


def rows_under_way(view: View, conversation: str, compacted: datetime | None) -> np.ndarray:
    """What a conversation's model still has in view. A compaction takes the earlier part away."""
    own = view.picked(_conversation_of, None)
    rows = view.rows_of([number for number, name in own.items() if name == conversation])
    if compacted:
        day, minute = compacted.toordinal(), 60 * compacted.hour + compacted.minute
        rows &= (view["day"] > day) | ((view["day"] == day) & (view["minute"] >= minute))
    return rows


def _conversation_of(note: NoteRecord, _: None) -> str:
    return note.conversation


def superseded_rows(view: View, query: Query, rows: np.ndarray) -> list[int]:
    """A task that stays overdue is collected again each day. Of such an item's lines only the
    latest counts, or the latest within the days asked about. These are the others."""
    items = filter(
        None, {collected_item_in(view.text(row)) for row in rows[~view.episodes[rows]].tolist()}
    )
    return [row for item in items for row in _earlier(view, item, query)]


def _earlier(view: View, item: str, query: Query) -> list[int]:
    rows = [
        row
        for row in view.holding(terms(item)).tolist()
        if collected_item_in(view.text(row)) == item
    ]

    def lateness(row: int) -> tuple[bool, int]:
        day, period = view.day(row), query.period
        return bool(day and period and day in period), int(view["day"][row])

    return sorted(rows, key=lateness)[:-1]
