"""The texts that MiniLM reads for a row: its own words and, in dialogue, their context."""

import threading
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.storage.update import newest_first
from vaultsync.index.storage.vectors import spans, starts_of
from vaultsync.index.view import View
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.notes.fact_lines import split_fact
from vaultsync.notes.links import unescaped

_ROWS_OF_AN_EXCHANGE = 12
_OF_THE_MESSAGE = 400
_OF_A_PASSAGE = ("note", "sealed", "checksum")


def words_of(view: View, row: int) -> str:
    text = view.text(row)
    if view["voice"][row]:
        return " ".join(unescaped(text).split())
    if _is_a_fact(view, row):
        return plain_words(split_fact(text)[1])
    return plain_words(text, view["kind"][row] == Kind.FIELD)


def own_passage(view: View, row: int) -> Passage:
    return own_passages(view, np.array([row]))[0]


def own_passages(view: View, rows: np.ndarray) -> list[Passage]:
    """An entry of an undated note comes after its title and heading, which name its subject."""
    columns = (rows, view.episodes[rows], *(view[name][rows] for name in _OF_A_PASSAGE))
    return [
        Passage(partial(words_of, view, row), view.notes[note].path, is_encrypted, checksum)
        if is_said
        else _passage(view, _with_subject(view, row), [row])
        for row, is_said, note, is_encrypted, checksum in _lines_of(columns)
    ]


def context_passages(view: View, rows: np.ndarray) -> list[Passage]:
    """A whole exchange, or a turn of dialogue in a note after the one before it. Any other row
    is its own context."""
    if not len(rows):
        return []
    at = view.exchange_numbers(rows)
    counts = view.exchange_starts[at + 1] - view.exchange_starts[at]
    every, edges = spans(view.exchange_starts[at], counts), starts_of(counts)[:-1]
    is_shown = view.visible[every]
    # Adding 1 tells an exchange of one sentence from that sentence.
    checksums = np.add.reduceat(view["checksum"][every] * is_shown, edges, dtype=np.uint32) + 1
    are_encrypted = np.logical_or.reduceat(view["sealed"][every] & is_shown, edges)
    columns = (rows, view.episodes[rows], view["note"][rows], are_encrypted, checksums)
    return [
        Passage(partial(_exchange, view, row), view.notes[note].path, is_encrypted, checksum)
        if is_said
        else _in_a_note(view, row)
        for row, is_said, note, is_encrypted, checksum in _lines_of(columns)
    ]


def _lines_of(columns: Sequence[np.ndarray]) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.tolist() for column in columns), strict=True)


def _with_subject(view: View, row: int) -> str:
    words = words_of(view, row)
    if view.dialogue[row] or view["is_event"][row] or _is_a_fact(view, row):
        return words
    heading = int(view["heading"][row])
    headings = [words_of(view, heading)] if view["kind"][heading] == Kind.HEADING else []
    return f"{', '.join(dict.fromkeys([view.note(row).title, *headings]))}: {words}"


def _exchange(view: View, row: int) -> str:
    rows = view.exchange_rows(row)
    parts = (rows[view.replies[rows] == is_reply][:_ROWS_OF_AN_EXCHANGE] for is_reply in (0, 1))
    message, reply = (" ".join(words_of(view, at) for at in part.tolist()) for part in parts)
    return f"{message[:_OF_THE_MESSAGE]} {reply}"


def _in_a_note(view: View, row: int) -> Passage:
    if view.dialogue[row] and view.dialogue[row - 1]:
        return _passage(view, f"{words_of(view, row - 1)} {words_of(view, row)}", [row - 1, row])
    return _passage(view, _with_subject(view, row), [row])


def _passage(view: View, text: str, rows: list[int]) -> Passage:
    """Nothing of a fact is stored in the cache, since it may be forgotten."""
    path = None if _is_a_fact(view, rows[0]) else view.note(rows[0]).path
    return Passage(text, path, any(view["sealed"][row] for row in rows))


def _is_a_fact(view: View, row: int) -> bool:
    return not view["voice"][row] and view.note(row).path in view.layout.fact_files


# After this long the caller looks at the vault again, for what has been said meanwhile.
_SECONDS = 10.0
_AT_ONCE = 8


def encode_ahead(reader: IndexReader, stop: threading.Event) -> bool:
    """The latest notes first. Says whether all are done."""
    view, sentences, until = reader.view, reader.sentence_vectors, time.monotonic() + _SECONDS
    if not sentences.is_available():
        return True
    files = view.files
    for path in newest_first({path: files[path].stamp for path in sentences.unfinished(files)}):
        if time.monotonic() > until:
            return False
        rows = view.rows_in(path)
        rows = rows[view.recallable[rows]]
        openings = rows[np.unique(view.exchange_numbers(rows), return_index=True)[1]]
        passages = [*own_passages(view, rows), *context_passages(view, openings)]
        for at in range(0, len(passages), _AT_ONCE):
            if stop.is_set():
                return False
            sentences.of(passages[at : at + _AT_ONCE])
        sentences.finish(path, files[path].blob, passages)
    return True
