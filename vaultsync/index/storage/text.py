"""Postings in Whoosh, written and read a whole list at a time.

Its own writer and searcher take a Python call for each posting, which is most of a build and too
slow for every message. The files are those of an ordinary Whoosh index.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from whoosh import fields, formats
from whoosh.analysis import IDAnalyzer
from whoosh.filedb.filestore import FileStorage
from whoosh.reading import TermNotFound

TextField = Literal["tags", "titles", "words"]
Postings = tuple[np.ndarray, np.ndarray]
"""The documents that hold a term, ascending, and how often each does."""

NO_POSTINGS: Postings = np.zeros(0, np.int32), np.zeros(0, np.float32)


class _Inverter:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._terms, self._lengths = array("i"), array("i")

    def add(self, terms: list[str]) -> None:
        self._terms.extend(map(self._numbers.__getitem__, terms))
        self._lengths.append(len(terms))

    def lists(self) -> Iterator[tuple[bytes, list[int], list[float]]]:
        """Each term with its postings, in the lexicon's order."""
        size = len(self._lengths)
        pairs = np.asarray(self._terms, np.int64) * size + np.repeat(np.arange(size), self._lengths)
        pairs, counts = np.unique(pairs, return_counts=True)
        starts = np.searchsorted(pairs, np.arange(len(self._numbers) + 1) * size).tolist()
        documents, weights = pairs % max(1, size), counts.astype(np.float32)
        for term, (start, end) in sorted(
            zip(map(_encoded, self._numbers), pairwise(starts), strict=True)
        ):
            yield term, documents[start:end].tolist(), weights[start:end].tolist()


class TextWriter:
    """Documents are numbered in the order they are added."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._fields = {name: _Inverter() for name in get_args(TextField)}
        self._documents = 0

    def add(self, terms: dict[TextField, list[str]]) -> None:
        for name, inverter in self._fields.items():
            inverter.add(terms.get(name, []))
        self._documents += 1

    def finish(self) -> None:
        # A posting's weight is its count, so it needs no value besides.
        kinds = {name: fields.FieldType(formats.Existence(), IDAnalyzer()) for name in self._fields}
        writer = FileStorage(str(self._folder)).create_index(fields.Schema(**kinds)).writer()
        lexicon = writer.fieldwriter
        for name, inverter in sorted(self._fields.items()):
            lexicon.start_field(name, kinds[name])
            block = lexicon._postwriter
            for term, documents, weights in inverter.lists():
                lexicon.start_term(term)
                block._ids, block._weights, block._maxweight = documents, weights, max(weights)
                lexicon.finish_term()
            lexicon.finish_field()
        writer.docnum, writer._added = self._documents, True
        writer.commit()


class TextReader:
    def __init__(self, folder: Path) -> None:
        self._reader = FileStorage(str(folder), readonly=True).open_index().reader()

    def postings(self, field: TextField, term: str) -> Postings:
        try:
            block = self._reader._terms.matcher(field, _encoded(term), formats.Existence())
        except TermNotFound:
            return NO_POSTINGS
        block._read_data()
        gaps, weights, _ = block._data
        documents = np.fromiter(gaps, np.int32, len(gaps)).cumsum(dtype=np.int32)
        if isinstance(weights, tuple):
            return documents, np.fromiter(weights, np.float32, len(gaps))
        return documents, np.full(len(gaps), weights or 1, np.float32)


def _encoded(term: str) -> bytes:
    return term.encode(errors="surrogatepass")
