"""The lookup tables of a shard: rows by term, references by name, and words by spelling.

Postings are kept in Whoosh, but written and read a whole list at a time. Its own writer and
searcher take a Python call for each posting, which is most of a build and too slow for every
message. The files are those of an ordinary Whoosh index.
"""

import json
import mmap
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import astuple
from functools import lru_cache
from itertools import count, pairwise
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from whoosh import fields, formats
from whoosh.analysis import IDAnalyzer
from whoosh.filedb.filestore import FileStorage
from whoosh.reading import TermNotFound

from vaultsync.index.storage.pieces import Reference
from vaultsync.language.words import is_spelled, words
from vaultsync.notes.links import Link

TextField = Literal["tags", "titles", "words"]
Postings = tuple[np.ndarray, np.ndarray]
"""The documents that hold a term, ascending, and how often each does."""

NO_POSTINGS: Postings = np.zeros(0, np.int32), np.zeros(0, np.float32)
_CACHED_TERMS = 1024


class Inverter:
    """Turns the terms of each document into the documents of each term.

    Documents are numbered in the order they are added.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._terms, self._lengths = array("i"), array("i")

    def add(self, terms: list[str]) -> None:
        self._terms.extend(map(self._numbers.__getitem__, terms))
        self._lengths.append(len(terms))

    def lists(self) -> Iterator[tuple[bytes, list[int], list[float]]]:
        """Yields each term with its postings, in the lexicon's order."""
        size = len(self._lengths)
        pairs = np.asarray(self._terms, np.int64) * size + np.repeat(np.arange(size), self._lengths)
        pairs, counts = np.unique(pairs, return_counts=True)
        starts = np.searchsorted(pairs, np.arange(len(self._numbers) + 1) * size).tolist()
        documents, weights = pairs % max(1, size), counts.astype(np.float32)
        spans = zip(map(_encoded, self._numbers), pairwise(starts), strict=True)
        for term, (start, end) in sorted(spans):
            yield term, documents[start:end].tolist(), weights[start:end].tolist()


def write_postings(folder: Path, inverters: Mapping[TextField, Inverter], documents: int) -> None:
    # A posting's weight is its count, so it needs no value besides.
    kinds = {name: fields.FieldType(formats.Existence(), IDAnalyzer()) for name in inverters}
    writer = FileStorage(str(folder)).create_index(fields.Schema(**kinds)).writer()
    lexicon = writer.fieldwriter
    for name, inverter in sorted(inverters.items()):
        lexicon.start_field(name, kinds[name])
        block = lexicon._postwriter
        for term, ids, weights in inverter.lists():
            lexicon.start_term(term)
            block._ids, block._weights, block._maxweight = ids, weights, max(weights)
            lexicon.finish_term()
        lexicon.finish_field()
    writer.docnum, writer._added = documents, True
    writer.commit()


def open_postings(folder: Path) -> Callable[[TextField, str], Postings]:
    """Returns a function that reads a term's postings, and caches the latest."""
    reader = FileStorage(str(folder), readonly=True).open_index().reader()

    @lru_cache(_CACHED_TERMS)
    def postings(field: TextField, term: str) -> Postings:
        try:
            block = reader._terms.matcher(field, _encoded(term), formats.Existence())
        except TermNotFound:
            return NO_POSTINGS
        block._read_data()
        gaps, weights, _ = block._data
        documents = np.fromiter(gaps, np.int32, len(gaps)).cumsum(dtype=np.int32)
        if isinstance(weights, tuple):
            return documents, np.fromiter(weights, np.float32, len(gaps))
        return documents, np.full(len(gaps), weights or 1, np.float32)

    return postings


def postings_of(counts: Mapping[int, int]) -> Postings:
    return np.fromiter(counts, np.int32), np.fromiter(counts.values(), np.float32)


def _encoded(term: str) -> bytes:
    return term.encode(errors="surrogatepass")


@lru_cache(maxsize=20_000)
def name_key(name: str) -> str:
    """Returns one key for all spellings that may lead to one note or entity."""
    return " ".join(words(name))


class References:
    """The references of a shard, such that those of one name are found without reading the rest.

    Each distinct one is kept once. `which` says which of them stands in each of `rows`.
    """

    def __init__(
        self, distinct: list[Any], by_name: dict[str, list[int]], rows: list[int], which: list[int]
    ) -> None:
        self._distinct, self._by_name = distinct, by_name
        self._rows, self._which = np.array(rows, np.int32), np.array(which, np.int32)
        self._is_typed = np.array([bool(relation) for _, relation, _, _ in distinct], np.bool_)
        self._parsed: dict[int, Reference] = {}

    @classmethod
    def of(cls, references: list[tuple[int, Reference]]) -> Self:
        numbers: dict[Reference, int] = {}
        rows = [row for row, _ in references]
        which = [numbers.setdefault(reference, len(numbers)) for _, reference in references]
        by_name = defaultdict(list)
        for reference, number in numbers.items():
            for link in filter(None, (reference.link, reference.subject)):
                by_name[name_key(link.name)].append(number)
        return cls(list(map(astuple, numbers)), dict(by_name), rows, which)

    def to_json(self) -> str:
        """Returns the arguments of the constructor, as a JSON list."""
        rows, which = self._rows.tolist(), self._which.tolist()
        return json.dumps([self._distinct, self._by_name, rows, which])

    def find(
        self, keys: Collection[str] | None, rows: np.ndarray, only_typed: bool
    ) -> list[tuple[int, Reference]]:
        """With `keys`, returns only those that have one of them, or that are in the rows."""
        named = np.full(len(self._distinct), keys is None)
        named[[number for key in keys or () for number in self._by_name.get(key, ())]] = True
        places = np.flatnonzero(self._is_typed.take(self._which) | (not only_typed))
        places = places[named.take(self._which[places]) | np.isin(self._rows[places], rows)]
        which = self._which[places].tolist()
        for number in set(which).difference(self._parsed):
            link, relation, subject, plain = self._distinct[number]
            subject = subject and Link(*subject)
            self._parsed[number] = Reference(Link(*link), relation, subject, plain)
        references = map(self._parsed.__getitem__, which)
        return list(zip(self._rows[places].tolist(), references, strict=True))


def lexicon_of(texts: Iterable[str]) -> bytes:
    """Returns the words of the texts, unstemmed and sorted, each between line breaks."""
    chunks = {chunk for text in texts for chunk in text.split()}
    distinct = {word for word in words(" ".join(chunks)) if is_spelled(word) and len(word) > 2}
    return "\n".join(["", *sorted(distinct), ""]).encode()


def words_with(lexicon: bytes | mmap.mmap, part: str) -> Iterator[str]:
    """Yields the words that contain `part`. A line break in it matches a word's start or end."""
    wanted = part.encode()
    at = lexicon.find(wanted, 0)
    while at >= 0:
        if (end := lexicon.find(b"\n", at + 1)) < 0:
            return
        yield lexicon[lexicon.rfind(b"\n", 0, at + 1) + 1 : end].decode(errors="replace")
        at = lexicon.find(wanted, end)
