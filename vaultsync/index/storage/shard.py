"""One shard: the rows of some notes, with their text, postings, vectors and links."""

import json
import mmap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property, lru_cache
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from vaultsync.audience import path_key
from vaultsync.index.language.english import FIRST_PERSON, TELLS_NAME, TELLS_NUMBER, TELLS_TIME
from vaultsync.index.language.model import Model
from vaultsync.index.language.words import terms
from vaultsync.index.storage.lexicon import lexicon_of
from vaultsync.index.storage.pieces import NoteRecord, Piece, Reference
from vaultsync.index.storage.references import References
from vaultsync.index.storage.text import Postings, TextField, TextReader, TextWriter

# `note`, `heading` and `speaker` count within the shard; `day` is an ordinal, 0 for none.
ROW = np.dtype(
    [(name, np.int32) for name in ("note", "heading", "speaker", "line", "end_line", "day")]
    + [("length", np.int32), ("kind", np.uint8), ("level", np.uint8)]
    + [(name, np.bool_) for name in ("private", "is_event", "asks", "tells_time")]
    + [(name, np.bool_) for name in ("says_i", "says_name", "says_number")]
)
_RECORD = attrgetter(*(field.name for field in fields(NoteRecord)))
_ENCODED_AT_ONCE = 4096
_CACHED_TERMS = 4096


def tag_terms(tags: Iterable[str]) -> list[str]:
    """`#home/garden` is also found as `#home`."""
    nested = (path_key(tag).split("/") for tag in tags)
    return ["/".join(parts[:end]) for parts in nested for end in range(1, len(parts) + 1)]


def write_shard(
    folder: Path, notes: Iterable[tuple[NoteRecord, list[Piece]]], model: Model | None
) -> int:
    """Says how many rows it has."""
    folder.mkdir(parents=True)
    postings = TextWriter(folder)
    records, texts, meanings = [], [], []
    links: list[tuple[int, Reference]] = []
    rows: list[tuple[int, ...]] = []
    speakers: dict[str, int] = {}
    for number, (record, pieces) in enumerate(notes):
        records.append(_RECORD(record))
        first = len(rows)
        for piece in pieces:
            found = terms(piece.wording)
            titles = record.title_keys() if len(rows) == first else []
            postings.add({"words": found, "tags": tag_terms(piece.tags), "titles": titles})
            links += [(len(rows), reference) for reference in piece.references]
            speaker = speakers.setdefault(piece.speaker, len(speakers)) if piece.speaker else -1
            said = piece.wording.removeprefix(f"{piece.speaker}:")
            rows.append(row_of(piece, said, (number, first + piece.heading, speaker), len(found)))
            texts.append(piece.text.encode())
            meanings.append(said)
    postings.finish()
    np.save(folder / "rows.npy", np.array(rows, ROW))
    _save_ragged(folder, "texts", np.frombuffer(b"".join(texts), np.uint8), map(len, texts))
    if model:
        _save_meanings(folder, meanings, model)
    (folder / "lexicon.txt").write_bytes(lexicon_of([*meanings, *speakers]))
    (folder / "notes.json").write_text(json.dumps({"notes": records, "speakers": list(speakers)}))
    (folder / "links.json").write_text(References.of(links).to_json())
    return len(rows)


def _save_meanings(folder: Path, meanings: list[str], model: Model) -> None:
    """A batch at a time, so that a build never holds all the vectors."""
    tokens = [np.zeros(0, np.int32)]
    lengths: list[int] = []
    with (folder / "vectors.npy").open("wb") as file:
        shape = (len(meanings), model.encode([]).shape[1])
        header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, len(meanings), _ENCODED_AT_ONCE):
            batch = meanings[start : start + _ENCODED_AT_ONCE]
            file.write(model.encode(batch).tobytes())
            found = model.tokenize(batch)
            tokens.append(np.fromiter(chain(*found), np.int32))
            lengths += map(len, found)
    _save_ragged(folder, "tokens", np.concatenate(tokens), lengths)


def columns_of(rows: np.ndarray) -> dict[str, np.ndarray]:
    return {name: np.ascontiguousarray(rows[name]) for name in ROW.names or ()}


def row_of(piece: Piece, said: str, numbers: tuple[int, int, int], length: int) -> tuple[int, ...]:
    return (
        *numbers,
        piece.line,
        piece.end_line,
        piece.day.toordinal() if piece.day else 0,
        length,
        piece.kind,
        piece.level,
        piece.private,
        piece.is_event,
        "?" in said,
        bool(TELLS_TIME.search(said)),
        bool(piece.speaker and FIRST_PERSON.search(said)),
        bool(piece.speaker and TELLS_NAME.search(said)),
        bool(piece.speaker and TELLS_NUMBER.search(said)),
    )


def _save_ragged(folder: Path, name: str, values: np.ndarray, lengths: Iterable[int]) -> None:
    np.save(folder / f"{name}.npy", values)
    np.save(folder / f"{name}-starts.npy", np.cumsum([0, *lengths]))


class DamagedIndexError(Exception):
    """A shard opened, and then could not be read."""


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    # Damaged bytes can make pickle, zlib, json or Whoosh raise nearly anything.
    except Exception as error:
        raise DamagedIndexError from error


class Shard:
    """Every file is mapped at once, so the shard stays readable after an update deletes it.

    `derived` keeps what was worked out from its notes, which never change.
    """

    def __init__(self, folder: Path, has_vectors: bool) -> None:
        def mapped(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        listed = json.loads((folder / "notes.json").read_bytes())
        self.notes = [NoteRecord(*record) for record in listed["notes"]]
        self.speakers: list[str] = listed["speakers"]
        self.columns = columns_of(mapped("rows"))
        self.derived: dict[object, Any] = {}
        self._postings = lru_cache(_CACHED_TERMS)(TextReader(folder).postings)
        self._texts, self._text_starts = mapped("texts"), mapped("texts-starts")
        if has_vectors:
            self.vectors = mapped("vectors")
            self.tokens, self.token_starts = mapped("tokens"), mapped("tokens-starts")
        with (folder / "lexicon.txt").open("rb") as file:
            self.lexicon = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with (folder / "links.json").open("rb") as file:
            self._links = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def postings(self, field: TextField, term: str) -> Postings:
        try:
            return self._postings(field, term)
        except Exception as error:
            raise DamagedIndexError from error

    def text(self, row: int) -> str:
        try:
            start, end = self._text_starts[row : row + 2]
            return self._texts[start:end].tobytes().decode()
        except ValueError as error:
            raise DamagedIndexError from error

    @cached_property
    @_damage_named()
    def references(self) -> References:
        return References.from_json(self._links[:])
