"""The texts that MiniLM reads for a row: its own words and, in talk, those with their context."""

from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.storage.pieces import Kind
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
    """A whole exchange, or a turn of talk in a note after the one before it."""
    if view.episodes[row]:
        rows = view.exchange(row)
        asked = rows[~view.replies[rows]][:_ROWS_OF_AN_EXCHANGE].tolist()
        answered = rows[view.replies[rows]][:_ROWS_OF_AN_EXCHANGE].tolist()
        message, reply = (" ".join(words_of(view, at) for at in it) for it in (asked, answered))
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
