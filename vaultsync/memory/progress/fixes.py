"""Gives a recalled error its cause and fix, which may have come some exchanges later."""

from collections.abc import Sequence
from dataclasses import replace

from vaultsync.index.index import IndexReader
from vaultsync.index.view import View
from vaultsync.language.content_words import content_stems
from vaultsync.memory.progress.exchanges import Exchange, Sentence, quotation, read_exchanges
from vaultsync.memory.progress.roles import Role
from vaultsync.memory.recall.plain_text import cut
from vaultsync.memory.recall.selection import Memory

_MOST_EXCHANGES = 8
_OF_THE_ERROR = 130
# The share of a pasted line's words that another text has, if that is the same error.
_SAME = 0.6


def with_fixes(
    reader: IndexReader, memories: Sequence[Memory], message: str, project: str
) -> list[Memory]:
    """Lines that lead to the same fix become one."""
    found: dict[object, Memory] = {}
    for memory in memories:
        fixed = _with_fix(reader, memory, message, project)
        found.setdefault(fixed.sentences[1] if fixed else memory, fixed or memory)
    return list(found.values())


def _with_fix(reader: IndexReader, memory: Memory, message: str, project: str) -> Memory | None:
    view = reader.view
    if memory.row is None or not view.episodes[memory.row] or memory.later_rows:
        return None
    rows = view.rows_in(view.note(memory.row).path)
    rows = rows[view.episodes[rows]]
    numbers = view.exchange_numbers(rows)
    first = numbers[rows.searchsorted(memory.row)]
    # Most recalled lines are no errors, and share too few words to be worth classifying.
    asked = rows[(numbers == first) & ~view.replies[rows]].tolist()
    if not any(_likeness(view.text(row), message) for row in asked):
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
    if len(line.sentences) < 2:
        return None
    # It no longer quotes one row, so no change is looked for.
    return replace(
        memory, row=None, words=line.words, sentences=line.sentences, encrypted=line.encrypted
    )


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
