"""Notes that are indexed in memory only, from what a higher layer makes of their files."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from vaultsync.index.storage.lexicon import lexicon_of
from vaultsync.index.storage.pieces import NoteRecord, Piece
from vaultsync.index.storage.references import References
from vaultsync.index.storage.shard import ROW, columns_of, row_of, tag_terms
from vaultsync.index.storage.text import NO_POSTINGS, Postings, TextField
from vaultsync.language.models.embedding import Model
from vaultsync.language.words import terms


@dataclass(frozen=True, eq=False)
class Overlay:
    """`people` are the names in its references that are persons, with or without a note."""

    notes: list[tuple[NoteRecord, list[Piece]]]
    people: frozenset[str]


class MemoryShard:
    """Reads like a Shard."""

    def __init__(self, overlay: Overlay, model: Model | None) -> None:
        self.notes = [record for record, _ in overlay.notes]
        self.speakers: list[str] = []
        self._pieces = [piece for _, pieces in overlay.notes for piece in pieces]
        self._postings: dict[tuple[TextField, str], Counter[int]] = defaultdict(Counter)
        rows: list[tuple[int, ...]] = []
        for number, (record, pieces) in enumerate(overlay.notes):
            first = len(rows)
            for term in record.title_keys():
                self._postings["titles", term][first] = 1
            for piece in pieces:
                found = terms(piece.wording)
                for term in found:
                    self._postings["words", term][len(rows)] += 1
                for term in tag_terms(piece.tags):
                    self._postings["tags", term][len(rows)] = 1
                numbers = (number, first + piece.heading, -1)
                rows.append(row_of(piece, piece.wording, numbers, len(found)))
        self.columns = columns_of(np.array(rows, ROW))
        self.lexicon = lexicon_of(piece.wording for piece in self._pieces)
        self.derived: dict[object, Any] = {}
        references = [(at, r) for at, it in enumerate(self._pieces) for r in it.references]
        self.references = References.of(references)
        self.introduced = [
            (row, link.name)
            for row, reference in references
            for link in (reference.link, reference.subject)
            if link and link.name in overlay.people
        ]
        if model:
            meanings = [piece.wording for piece in self._pieces]
            tokens = model.tokenize(meanings)
            self.vectors = model.encode(meanings)
            self.tokens = np.fromiter(chain(*tokens), np.int32)
            self.token_starts = np.cumsum([0, *map(len, tokens)])

    def postings(self, field: TextField, term: str) -> Postings:
        if not (counts := self._postings.get((field, term))):
            return NO_POSTINGS
        return np.fromiter(counts, np.int32), np.fromiter(counts.values(), np.float32)

    def text(self, row: int) -> str:
        return self._pieces[row].text
