"""The block's section `left_off`: a project's last state, and more for a message that asks."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.sentence_vectors import Passage
from vaultsync.language.content_words import content_stems
from vaultsync.language.periods import Period, find_period
from vaultsync.memory.progress.exchanges import (
    in_order_of_time,
    quotation,
    read_exchanges,
    within,
)
from vaultsync.memory.progress.roles import Role
from vaultsync.memory.progress.state import details, latest_episodes, state_of, summary
from vaultsync.memory.recall.api import HostConversation
from vaultsync.memory.recall.gate.shortlist import rows_in_context
from vaultsync.memory.recall.selection import Memory
from vaultsync.session.call import Call

CLASSIFIER = "catching_up"
STATE, TOPIC, DECISIONS, NOTHING = "state", "topic", "decisions", "nothing"
"""Asks where things stand; the same of something that it names; asks what was decided."""

_LONGEST_MESSAGE = 300
_SURE = 0.65
_CHARACTERS = 1100
_EXCHANGES_OF_A_TOPIC = 3
_RECENT = timedelta(days=30)
_MOST_ROWS = 5000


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
    if asked == DECISIONS:
        period = find_period(message, today) or Period(today - _RECENT, today)
        yield from within(_CHARACTERS, _decisions(reader, readable, period, message, here))


def _asked_for(reader: IndexReader, message: str) -> str:
    if not 0 < len(message) <= _LONGEST_MESSAGE:
        return NOTHING
    chances = reader.sentence_vectors.classify(CLASSIFIER, [Passage(message)])
    if 1 - chances.pop(NOTHING)[0] < _SURE:
        return NOTHING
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
    found = []
    for exchange in read_exchanges(reader, rows, (Role.DECIDED, Role.CHOOSE))[::-1]:
        if decided := exchange.having(Role.DECIDED):
            # The assistant's decision comes with the question, and with the reason that follows it.
            reason = [one for one in exchange.reply if one > decided[-1]][:1]
            context = [*exchange.message[:2], *reason] if decided[-1] in exchange.reply else []
            found.append([*decided, *context])
    when = " ".join(message[start:end] for start, end in period.words)
    subject = content_stems(message) - content_stems(when)
    found.sort(key=lambda own: -len(subject & content_stems(" ".join(one.text for one in own))))
    return (quotation(reader, sentences, project) for sentences in found)
