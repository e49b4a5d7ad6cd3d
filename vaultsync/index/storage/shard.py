"""One shard: the rows of some notes, with their text, postings, vectors and links."""

import json
import mmap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from vaultsync.audience import path_key
from vaultsync.index.language.english import TELLS_TIME
from vaultsync.index.language.model import Model
from vaultsync.index.language.words import terms
from vaultsync.index.storage.pieces import NoteRecord, Piece, Reference
from vaultsync.index.storage.text import TextField, TextReader, TextWriter
from vaultsync.notes.links import Link

# `note`, `heading` and `speaker` count within the shard; `day` is an ordinal, 0 for none.
ROW = np.dtype(
    [(name, np.int32) for name in ("note", "heading", "speaker", "line", "end_line", "day")]
    + [("length", np.int32), ("kind", np.uint8), ("level", np.uint8)]
    + [(name, np.bool_) for name in ("private", "is_event", "asks", "tells_time")]
)


def tag_terms(tags: Iterable[str]) -> list[str]:
    """`#home/garden` is also found as `#home`."""
    nested = (path_key(tag).split("/") for tag in tags)
    return ["/".join(parts[:end]) for parts in nested for end in range(1, len(parts) + 1)]


def write_shard(
    folder: Path, notes: Iterable[tuple[NoteRecord, list[Piece]]], model: Model | None
) -> None:
    folder.mkdir(parents=True)
    postings = TextWriter(folder)
    records, texts, meanings, links = [], [], [], []
    rows: list[tuple[int, ...]] = []
    speakers: dict[str, int] = {}
    for number, (record, pieces) in enumerate(notes):
        records.append(astuple(record))
        first = len(rows)
        for piece in pieces:
            found = terms(piece.wording)
            postings.add(found, tag_terms(piece.tags))
            links += [(len(rows), *astuple(reference)) for reference in piece.references]
            speaker = speakers.setdefault(piece.speaker, len(speakers)) if piece.speaker else -1
            said = piece.wording.removeprefix(f"{piece.speaker}:")
            rows.append(row_of(piece, said, (number, first + piece.heading, speaker), len(found)))
            texts.append(piece.text.encode())
            meanings.append(said)
    postings.finish()
    np.save(folder / "rows.npy", np.array(rows, ROW))
    _save_ragged(folder, "texts", np.frombuffer(b"".join(texts), np.uint8), map(len, texts))
    if model:
        tokens = model.tokenize(meanings)
        _save_ragged(folder, "tokens", np.fromiter(chain(*tokens), np.int32), map(len, tokens))
        np.save(folder / "vectors.npy", model.encode(meanings))
    (folder / "notes.json").write_text(json.dumps({"notes": records, "speakers": list(speakers)}))
    (folder / "links.json").write_text(json.dumps(links))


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
    """Every file is mapped at once, so the shard stays readable after an update deletes it."""

    def __init__(self, folder: Path, has_vectors: bool) -> None:
        def mapped(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        listed = json.loads((folder / "notes.json").read_bytes())
        self.notes = [NoteRecord(*record) for record in listed["notes"]]
        self.speakers: list[str] = listed["speakers"]
        self.rows = mapped("rows")
        self._postings = TextReader(folder).postings
        self._texts, self._text_starts = mapped("texts"), mapped("texts-starts")
        if has_vectors:
            self.vectors = mapped("vectors")
            self.tokens, self.token_starts = mapped("tokens"), mapped("tokens-starts")
        with (folder / "links.json").open("rb") as file:
            self._links = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    @_damage_named()
    def postings(self, field: TextField, term: str) -> tuple[list[int], list[float]]:
        return self._postings(field, term)

    def text(self, row: int) -> str:
        try:
            start, end = self._text_starts[row : row + 2]
            return self._texts[start:end].tobytes().decode()
        except ValueError as error:
            raise DamagedIndexError from error

    @cached_property
    @_damage_named()
    def references(self) -> list[tuple[int, Reference]]:
        return [
            (row, Reference(Link(*link), relation, subject and Link(*subject), plain))
            for row, link, relation, subject, plain in json.loads(self._links[:])
        ]
