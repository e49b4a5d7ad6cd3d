"""Gives a recalled error its cause and fix, which may have come some exchanges later."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.view import View, mask_of
from vaultsync.language.content_words import content_stems
from vaultsync.language.pasted import own_words
from vaultsync.memory.progress.exchanges import (
    Exchange,
    Sentence,
    in_order_of_time,
    quotation,
    read_exchanges,
)
from vaultsync.memory.progress.roles import Role
from vaultsync.memory.recall.gate.reach import RecallableRows
from vaultsync.memory.recall.gate.shortlist import RecallRequest
from vaultsync.memory.recall.plain_text import cut
from vaultsync.memory.recall.selection import Memory

_MOST_EXCHANGES, _MOST_ERRORS = 8, 2
_MOST_LINES, _FEWEST_WORDS = 40, 3
_OF_THE_ERROR = 130
# The share of a pasted line's words that another text has, if that is the same error.
_SAME = 0.6


def with_fixes(
    reader: IndexReader, memories: Sequence[Memory], request: RecallRequest, message: str
) -> list[Memory]:
    """An error that is pasted again comes first, whether it was recalled or not. Lines that lead
    to the same fix become one."""
    found: dict[object, Memory] = {}
    for row in _rows_with_the_paste(reader, request, message):
        if line := _line_with_fix(reader, row, message, request.project):
            found.setdefault(line.sentences[1], replace(line, answers=True))
    for memory in memories:
        line = None
        if memory.row is not None and reader.view.episodes[memory.row] and not memory.later_rows:
            line = _line_with_fix(reader, memory.row, message, request.project)
        found.setdefault(line.sentences[1] if line else memory, line or memory)
    return list(found.values())


def _rows_with_the_paste(reader: IndexReader, request: RecallRequest, message: str) -> list[int]:
    """The latest of the user's rows that have every word of a line that the message pastes."""
    view, typed = reader.view, own_words(message)
    pasted = [line for line in message.splitlines()[-_MOST_LINES:] if line.strip() not in typed]
    stems = ([key for key in content_stems(line) if key.isalpha()] for line in pasted)
    rows = [view.rows_with(own) for own in stems if len(own) >= _FEWEST_WORDS]
    if not any(map(len, rows)):
        return []
    mask = mask_of(np.concatenate(rows).tolist(), len(view.visible)) & view.episodes & ~view.replies
    if request.project:
        # The request's query has lost its line breaks, which set the error apart.
        mask &= RecallableRows(reader, request.project, message).own & ~view["sealed"]
    if request.in_context is not None:
        mask &= ~request.in_context
    return [int(row) for row in in_order_of_time(view, mask)[::-1][:_MOST_ERRORS]]


def _line_with_fix(reader: IndexReader, row: int, message: str, project: str) -> Memory | None:
    view = reader.view
    rows = view.rows_in(view.note(row).path)
    rows = rows[view.episodes[rows]]
    numbers = view.exchange_numbers(rows)
    first = numbers[rows.searchsorted(row)]
    # Most recalled lines are no errors, and share too few words to be worth classifying.
    asked = rows[(numbers == first) & ~view.replies[rows]].tolist()
    if not any(_likeness(view.text(at), message) for at in asked):
        return None
    [exchange] = read_exchanges(reader, rows[numbers == first])
    if not (error := _error_in(exchange, message)):
        return None
    following = rows[(numbers > first) & (numbers < first + _MOST_EXCHANGES)]
    if not (fix := _fix_of(view, error, [exchange, *read_exchanges(reader, following)])):
        return None
    if project:
        fix = [one for one in fix if not view["sealed"][one.row]]
    line = quotation(reader, [replace(error, text=_shortened(error)), *fix], project)
    return line if len(line.sentences) > 1 else None


def _error_in(exchange: Exchange, message: str) -> Sentence | None:
    """The report of a problem that the message has again."""
    reports = (one for one in exchange.message if one.is_pasted or one.role == Role.PROBLEM)
    best = max(reports, key=lambda one: _likeness(one.text, message), default=None)
    return best if best and _likeness(best.text, message) >= _SAME else None


def _likeness(error: str, text: str) -> float:
    own, others = content_stems(error), content_stems(text)
    shared = len(own & others)
    return shared / min(len(own), len(others)) if shared > 1 else 0


def _shortened(error: Sentence) -> str:
    """The model has the error before it, so this only has to show which one is meant."""
    return cut(error.text.replace("```", " "), _OF_THE_ERROR) or error.text


def _fix_of(view: View, error: Sentence, exchanges: list[Exchange]) -> list[Sentence]:
    """The last answer before the talk moved on. One that was said not to work does not count."""
    fix: list[Sentence] = []
    is_settled = False
    for exchange in exchanges:
        said = " ".join(one.text for one in exchange.message)
        persists = exchange.having(Role.STILL) or _likeness(error.text, said) >= _SAME
        if not persists and (is_settled or _moves_on(exchange)):
            break
        explained = exchange.having(Role.FIX)
        if persists or explained:
            # The cure often follows its cause as a command, or as a plain report of an edit.
            after = [one for one in exchange.reply if not explained or one > explained[0]]
            fix = [*explained[:2], *after]
        asks_more = any(view["asks"][one.row] for one in exchange.reply)
        is_settled = bool(explained) and not asks_more
    return fix


def _moves_on(exchange: Exchange) -> bool:
    return any(one.role in (Role.REQUEST, Role.CHOOSE) for one in exchange.message)
