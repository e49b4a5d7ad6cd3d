"""Works out what the index holds of each piece: its columns, terms, references and vector."""

from collections.abc import Iterable, Sequence
from typing import get_args
from zlib import crc32

import numpy as np

from vaultsync.index.storage.pieces import Kind, NoteRecord, Piece, Reference
from vaultsync.index.storage.postings import Inverter, TextField
from vaultsync.language.classifier import classify
from vaultsync.language.cues import FIRST_PERSON, TELLS_NAME, TELLS_NUMBER, TELLS_TIME
from vaultsync.language.spoken_dates import day_bounds
from vaultsync.notes.episode_format import Voice
from vaultsync.privacy.audience import path_key

# `note`, `heading` and `speaker` count within the shard; `day` is an ordinal, 0 for none.
# `first_day` and `last_day` bound the days that a sentence of the user names, read ahead.
# `page` is 0 outside a PDF. `length` counts terms, and `sealed` marks a sentence that is stored
# encrypted. `tells_change` and `tells_state` are the chances in percent that the user tells of a
# change, and of anything that may change. `checksum` stands for the text.
ROW = np.dtype(
    [(name, np.int32) for name in ("note", "heading", "speaker", "line", "end_line", "day")]
    + [("first_day", np.int32), ("last_day", np.int32), ("page", np.int32)]
    + [("length", np.int32), ("kind", np.uint8), ("level", np.uint8)]
    + [(name, np.bool_) for name in ("private", "is_event", "asks", "tells_time")]
    + [(name, np.bool_) for name in ("says_i", "says_name", "says_number", "has_scope")]
    + [("voice", np.uint8), ("minute", np.int16), ("opens_message", np.bool_), ("sealed", np.bool_)]
    + [("checksum", np.uint32), ("tells_change", np.uint8), ("tells_state", np.uint8)]
)
_BATCH = 256


def tag_terms(tags: Iterable[str]) -> list[str]:
    """`#home/garden` is also found as `#home`."""
    nested = (path_key(tag).split("/") for tag in tags)
    return ["/".join(parts[:end]) for parts in nested for end in range(1, len(parts) + 1)]


def said_words(piece: Piece) -> str:
    return piece.wording.removeprefix(f"{piece.speaker}:")


class Rows:
    """Takes notes one by one, and keeps no object for each row: Python would not give that
    memory back, and the agent lives on after a build."""

    def __init__(self) -> None:
        self.count = 0
        self.notes: list[NoteRecord] = []
        self.speakers: dict[str, int] = {}
        self.inverters = {field: Inverter() for field in get_args(TextField)}
        self.references: list[tuple[int, Reference]] = []
        self._distinct: dict[Reference, Reference] = {}
        self._packed = bytearray()

    def add(self, record: NoteRecord, pieces: Sequence[Piece], keys: Sequence[list[str]]) -> None:
        """`keys` are the terms of each piece. The caller adds them to the inverter of words."""
        first, rows, speakers = self.count, [], self.speakers
        for row, (piece, own) in enumerate(zip(pieces, keys, strict=True), first):
            self.inverters["tags"].add(tag_terms(piece.tags) if piece.tags else ())
            self.inverters["titles"].add(record.title_keys() if row == first else ())
            for reference in piece.references:
                self.references.append((row, self._distinct.setdefault(reference, reference)))
            speaker = speakers.setdefault(piece.speaker, len(speakers)) if piece.speaker else -1
            rows.append(_row(piece, (len(self.notes), first + piece.heading, speaker), len(own)))
        table = np.array(rows, ROW)
        # Outside episodes a change is too seldom asked for to be worth its time.
        said = [at for at, p in enumerate(pieces) if p.voice not in (Voice.NOBODY, Voice.ASSISTANT)]
        for part in (said[at : at + _BATCH] for at in range(0, len(said), _BATCH)):
            chances = classify("change", [said_words(pieces[at]) for at in part], None)
            table["tells_change"][part] = np.rint(100 * chances["change"])
            table["tells_state"][part] = np.rint(100 * (1 - chances["other"]))
        self._packed += table.tobytes()
        self.notes.append(record)
        self.count += len(pieces)

    def columns(self) -> dict[str, np.ndarray]:
        table = np.frombuffer(self._packed, ROW)
        return {name: table[name].copy() for name in ROW.names or ()}


def _row(piece: Piece, numbers: tuple[int, int, int], length: int) -> tuple[int, ...]:
    """Returns the values for `ROW`. `numbers` are those of the note, heading and speaker."""
    is_speech, wording = piece.speaker or piece.voice, said_words(piece)
    is_said = piece.voice == Voice.USER and piece.kind == Kind.ITEM
    return (
        *numbers,
        piece.line,
        piece.end_line,
        piece.day.toordinal() if piece.day else 0,
        *(day_bounds(piece.wording, piece.day) if is_said and piece.day else (0, 0)),
        piece.page,
        length,
        piece.kind,
        piece.level,
        piece.private,
        piece.is_event,
        "?" in wording,
        bool(TELLS_TIME.search(wording)),
        bool(is_speech and FIRST_PERSON.search(wording)),
        bool(is_speech and TELLS_NAME.search(wording)),
        bool(is_speech and TELLS_NUMBER.search(wording)),
        piece.has_scope,
        piece.voice,
        piece.minute,
        piece.opens_message,
        piece.is_encrypted,
        crc32(piece.text.encode(errors="replace")),
        0,
        0,
    )
