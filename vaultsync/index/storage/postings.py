"""The lookup tables of a shard: rows by term, references by name, and words by spelling.

Postings are kept in Whoosh, but written and read a whole list at a time. Its own writer and
searcher take a Python call for each posting, which is most of a build and too slow for every
message. The files are those of an ordinary Whoosh index. Only the lists of a large shard's
commonest terms lie beside them, as arrays that need no unpacking.
"""

import json
import mmap
import os
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from operator import attrgetter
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
Lookup = Callable[[TextField, str], Postings]

NO_POSTINGS: Postings = np.zeros(0, np.int32), np.zeros(0, np.uint8)
# Whoosh unpacks a list into Python's numbers, which for a longer one takes more than a query may.
_LONGEST_LIST = 500
_MOST_OFTEN = 255
_LINK = attrgetter(*Link.__dataclass_fields__)


class Inverter:
    """Turns the terms of each document into the documents of each term.

    Documents are numbered in the order they are added.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._terms, self._lengths = array("i"), array("i")

    def add(self, terms: Sequence[str]) -> None:
        numbers = self._numbers
        self._terms.extend([numbers.setdefault(term, len(numbers)) for term in terms])
        self._lengths.append(len(terms))

    def terms(self) -> list[str]:
        """In the order of Whoosh's lexicon."""
        return sorted(self._numbers, key=_encoded)

    def postings(self, term: str) -> Postings:
        """Nothing can be added after this."""
        if (number := self._numbers.get(term)) is None:
            return NO_POSTINGS
        starts, documents, counts = self._inverted
        span = slice(starts[number], starts[number + 1])
        return documents[span], counts[span]

    @cached_property
    def _inverted(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pairs = np.asarray(self._terms, np.int64) << 32
        pairs += np.repeat(np.arange(len(self._lengths), dtype=np.int32), self._lengths)
        pairs, counts = np.unique(pairs, return_counts=True)
        starts = np.searchsorted(pairs, np.arange(len(self._numbers) + 1) << 32)
        return starts, pairs.astype(np.int32), counts.clip(max=_MOST_OFTEN).astype(np.uint8)


def write_postings(folder: Path, inverters: Mapping[TextField, Inverter], documents: int) -> None:
    # A posting's weight is its count, so it needs no value besides.
    kinds = {name: fields.FieldType(formats.Existence(), IDAnalyzer()) for name in inverters}
    writer = FileStorage(str(folder)).create_index(fields.Schema(**kinds)).writer()
    lexicon, long = writer.fieldwriter, {}
    for name, inverter in sorted(inverters.items()):
        lexicon.start_field(name, kinds[name])
        block = lexicon._postwriter
        for term in inverter.terms():
            ids, counts = inverter.postings(term)
            if len(ids) > _LONGEST_LIST:
                long[f"{name} {term}"] = ids, counts
                continue
            lexicon.start_term(_encoded(term))
            block._ids, block._weights = ids.tolist(), counts.astype(float).tolist()
            block._maxweight = max(block._weights)
            lexicon.finish_term()
        lexicon.finish_field()
    writer.docnum, writer._added = documents, True
    writer.commit()
    (folder / "common.json").write_text(json.dumps({key: len(own[0]) for key, own in long.items()}))
    for name, *parts in zip(("rows", "counts"), NO_POSTINGS, *long.values(), strict=True):
        (folder / f"common-{name}.bin").write_bytes(np.concatenate(parts).data)


def open_postings(folder: Path) -> Lookup:
    """Returns a function that reads a term's postings."""
    reader = FileStorage(str(folder), readonly=True).open_index().reader()
    lengths = json.loads((folder / "common.json").read_bytes())
    long = dict(zip(lengths, pairwise(accumulate(lengths.values(), initial=0)), strict=True))
    rows, counts = (OpenFile(folder / f"common-{name}.bin") for name in ("rows", "counts"))

    def postings(field: TextField, term: str) -> Postings:
        if span := long.get(f"{field} {term}"):
            documents = np.frombuffer(rows.read(4 * span[0], 4 * span[1]), np.int32)
            return documents, np.frombuffer(counts.read(*span), np.uint8)
        try:
            block = reader._terms.matcher(field, _encoded(term), formats.Existence())
        except TermNotFound:
            return NO_POSTINGS
        block._read_data()
        gaps, weights, _ = block._data
        documents = np.fromiter(accumulate(gaps), np.int32, len(gaps))
        return documents, np.full(len(gaps), weights or 1, np.float32).astype(np.uint8)

    return postings


class OpenFile:
    """It is read and not mapped, since the pages of a map would count as this process's memory."""

    def __init__(self, file: Path) -> None:
        self._descriptor = os.open(file, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)

    def read(self, start: int, end: int) -> bytes:
        return os.pread(self._descriptor, end - start, start)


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
        return cls(list(map(_as_stored, numbers)), dict(by_name), rows, which)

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


def _as_stored(reference: Reference) -> tuple[Any, ...]:
    link, subject = reference.link, reference.subject
    return _LINK(link), reference.relation, subject and _LINK(subject), reference.plain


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
