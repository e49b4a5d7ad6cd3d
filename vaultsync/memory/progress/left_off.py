"""The block's section `left_off`: a project's last state, and more for a message that asks."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.ranking.best_rows import BestRows
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.storage.vectors import embed
from vaultsync.language.content_words import content_stems
from vaultsync.language.periods import Period, find_period
from vaultsync.memory.progress.exchanges import (
    Sentence,
    in_order_of_time,
    quotation,
    read_exchanges,
    within,
)
from vaultsync.memory.progress.roles import Role
from vaultsync.memory.progress.state import details, latest_episodes, state_of, summary
from vaultsync.memory.recall.api import HostConversation
from vaultsync.memory.recall.gate.passages import context_passages
from vaultsync.memory.recall.gate.shortlist import rows_in_context
from vaultsync.memory.recall.selection import Memory
from vaultsync.session.call import Call

CLASSIFIER = "catching_up"
STATE, TOPIC = "state", "topic"
"""Asks where things stand; the same of something that it names."""
DECISIONS, CHOICE, NOTHING = "decisions", "choice", "nothing"
"""Asks what was decided; asks for one decision by its subject, or for its reason."""

_LONGEST_MESSAGE = 300
# Few other messages look at all like a question about a choice.
_SURE, _MAYBE_A_CHOICE = 0.65, 0.2
_CHARACTERS = 1100
_EXCHANGES_OF_A_TOPIC = 3
_RECENT = timedelta(days=30)
_MOST_ROWS, _MOST_ALIKE = 5000, 60
_CHOICES, _ALIKE = 2, 0.15


def left_off(call: Call, message: str, host: HostConversation) -> list[Memory]:
    return call.read(lambda reader: list(_lines(reader, message, host, call.now.date())))


def _lines(
    reader: IndexReader, message: str, host: HostConversation, today: date
) -> Iterator[Memory]:
    view, here = reader.view, host.project
    if not view.episodes.any():
        return
    under_way = rows_in_context(view, host.conversation, host.compacted)
    readable = view.episodes & view.visible & ~under_way
    asked = _asked_for(reader, message)
    names = reader.projects.named_in(message, reader.projects.all) if asked != NOTHING else set()
    named = min(names, default="")
    if project := here or named:
        # What is encrypted is about family, health or money, and is no part of the work.
        readable &= reader.projects.rows_of([project]) & ~view["sealed"]
    if here and names and not reader.projects.named_in(message, [here]):
        asked = NOTHING
    # A host that keeps its blocks gets the state once, and it is not worked out for each message.
    mark = f"the last state of {project}"
    if (project and asked in (STATE, TOPIC)) or (here and not host.is_known(mark)):
        state = state_of(reader, readable)
        given = summary(reader, state, project)
        yield from (replace(memory, sentences=(*memory.sentences, mark)) for memory in given)
        if asked in (STATE, TOPIC):
            yield from within(_CHARACTERS, details(reader, state, given, here))
    elif asked == STATE and not under_way.any():
        yield from _last_topic(reader, readable)
    period = find_period(message, today) if asked in (DECISIONS, CHOICE) else None
    if asked == CHOICE and not period:
        yield from _choices(reader, readable, message, here)
    elif asked in (DECISIONS, CHOICE):
        period = period or Period(today - _RECENT, today)
        yield from within(_CHARACTERS, _decisions(reader, readable, period, message, here))


def _asked_for(reader: IndexReader, message: str) -> str:
    if not 0 < len(message) <= _LONGEST_MESSAGE:
        return NOTHING
    chances = reader.sentence_vectors.classify(CLASSIFIER, [Passage(message)])
    if 1 - chances.pop(NOTHING)[0] < _SURE:
        return CHOICE if chances[CHOICE][0] >= _MAYBE_A_CHOICE else NOTHING
    return max(chances, key=lambda name: chances[name][0])


def _last_topic(reader: IndexReader, readable: np.ndarray) -> Iterator[Memory]:
    """The end of the last chat. Someone who has had none is asking about their last project."""
    chats = readable & ~reader.projects.rows_of(reader.projects.all)
    episode = next(latest_episodes(reader, chats if chats.any() else readable), [])
    lines = (
        quotation(reader, [*one.message[:1], *one.having(Role.OPEN), *one.sentences], "")
        for one in episode[::-1][:_EXCHANGES_OF_A_TOPIC]
    )
    return reversed(list(within(_CHARACTERS, lines)))


def _decisions(
    reader: IndexReader, readable: np.ndarray, period: Period, message: str, project: str
) -> Iterator[Memory]:
    """Those that share most words with the message come first, and then the latest."""
    view, days = reader.view, reader.view["day"]
    is_then = (days >= period.start.toordinal()) & (days <= period.end.toordinal())
    rows = in_order_of_time(view, readable & is_then)[-_MOST_ROWS:]
    found = list(_decided_in(reader, rows))
    when = " ".join(message[start:end] for start, end in period.words)
    subject = content_stems(message) - content_stems(when)
    found.sort(key=lambda own: -len(subject & content_stems(" ".join(one.text for one in own))))
    return (quotation(reader, sentences, project) for sentences in found)


def _choices(reader: IndexReader, readable: np.ndarray, message: str, project: str) -> list[Memory]:
    """Among decisions alone, a faint likeness is enough to find the one that is meant."""
    view, vectors = reader.view, reader.sentence_vectors
    if not (view.model and vectors.is_available()):
        return []
    closest = BestRows(view, embed(view.model, [message])[0])(readable, _MOST_ALIKE)
    rows = np.array(sorted({at for row in closest for at in view.exchange_rows(row)}), np.intp)
    found = list(_decided_in(reader, rows[readable[rows]]))
    passages = context_passages(view, np.array([own[0].row for own in found]))
    encoded = vectors.of([Passage(message), *passages])
    cosines = encoded[1:] @ encoded[0]
    best = (at for at in np.argsort(-cosines)[:_CHOICES] if cosines[at] >= _ALIKE)
    return [quotation(reader, found[at], project) for at in best]


def _decided_in(reader: IndexReader, rows: np.ndarray) -> Iterator[list[Sentence]]:
    """The last one first. An assistant's comes with the question, and its neighbours."""
    for exchange in read_exchanges(reader, rows, (Role.DECIDED, Role.CHOOSE))[::-1]:
        if decided := exchange.having(Role.DECIDED):
            reason = [one for one in exchange.reply if one > decided[-1]][:1]
            around = [*exchange.message[:2], *reason, *exchange.before(decided[0])]
            context = around if decided[-1] in exchange.reply else []
            yield [*decided, *context]
