"""The texts that MiniLM reads for a row: its own words and, in dialogue, their context."""

import threading
import time

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.storage.update import newest_first
from vaultsync.index.view import View
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.notes.fact_lines import split_fact
from vaultsync.notes.links import unescaped

_ROWS_OF_AN_EXCHANGE = 12
_OF_THE_MESSAGE = 400


def words_of(view: View, row: int) -> str:
    text = view.text(row)
    if view["voice"][row]:
        return " ".join(unescaped(text).split())
    if _is_a_fact(view, row):
        return plain_words(split_fact(text)[1])
    return plain_words(text, view["kind"][row] == Kind.FIELD)


def own_passage(view: View, row: int) -> Passage:
    """An entry of an undated note comes after its title and heading, which name its subject."""
    words = words_of(view, row)
    if not (view.dialogue[row] or view["is_event"][row] or _is_a_fact(view, row)):
        heading = int(view["heading"][row])
        headings = [words_of(view, heading)] if view["kind"][heading] == Kind.HEADING else []
        words = f"{', '.join(dict.fromkeys([view.note(row).title, *headings]))}: {words}"
    return _passage(view, words, [row])


def context_passage(view: View, row: int) -> Passage | None:
    """A whole exchange, or a turn of dialogue in a note after the one before it."""
    if view.episodes[row]:
        rows = view.exchange_rows(row)
        asked = rows[~view.replies[rows]][:_ROWS_OF_AN_EXCHANGE].tolist()
        answered = rows[view.replies[rows]][:_ROWS_OF_AN_EXCHANGE].tolist()
        message, reply = (" ".join(words_of(view, at) for at in part) for part in (asked, answered))
        return _passage(view, f"{message[:_OF_THE_MESSAGE]} {reply}", [*asked, *answered])
    if view.dialogue[row] and view.dialogue[row - 1]:
        return _passage(view, f"{words_of(view, row - 1)} {words_of(view, row)}", [row - 1, row])
    return None


def _passage(view: View, text: str, rows: list[int]) -> Passage:
    """Nothing of a fact is stored in the cache, since it may be forgotten."""
    path = None if _is_a_fact(view, rows[0]) else view.note(rows[0]).path
    return Passage(text, path, bool(view["sealed"][rows].any()))


def _is_a_fact(view: View, row: int) -> bool:
    return not view["voice"][row] and view.note(row).path in view.layout.fact_files


# After this long the caller looks at the vault again, for what has been said meanwhile.
_SECONDS = 10.0
_AT_ONCE = 50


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
        own = (own_passage(view, row) for row in rows.tolist())
        contexts = filter(None, (context_passage(view, row) for row in openings.tolist()))
        passages = list({*own, *contexts})
        for at in range(0, len(passages), _AT_ONCE):
            if stop.is_set():
                return False
            sentences.of(passages[at : at + _AT_ONCE])
        sentences.finish(path, files[path].blob, passages)
    return True
