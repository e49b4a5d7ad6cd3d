"""Of the messages of one file, finds those that are neither in the vault nor left out of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from sqlite3 import Connection

from vaultsync.importing.readers import ASSISTANT, PERSON, Message
from vaultsync.memory.episodes import ids
from vaultsync.memory.episodes.leaving_out import Record, is_paused, is_skipped
from vaultsync.memory.episodes.register import Register
from vaultsync.memory.episodes.words import Words, words_of
from vaultsync.memory.episodes.writing import day_of, is_marked_private
from vaultsync.privacy.keys import Key
from vaultsync.settings.config import Settings


@dataclass(frozen=True)
class New:
    """A reply `is_private` if the message that it answers is."""

    message: Message
    id: str
    words: Words
    is_private: bool


@dataclass
class Choice:
    """`known` counts what the vault has or once had."""

    new: list[New]
    known: int = 0
    left_out: int = 0


def choose(
    messages: Sequence[Message],
    settings: Settings,
    register: Register,
    database: Connection,
    keys: Callable[[], Sequence[Key]],
) -> Choice:
    """What is new is added to the `register`, so that a copy in another file is not."""
    choice, log = Choice([]), ids.LogIds(keys)
    marked = zip(messages, _left_out(messages, settings), _asked(messages), strict=True)
    # A secret is masked wherever its conversation repeats it that day.
    for _, group in groupby(marked, lambda one: (one[0].topic, day_of(one[0].time))):
        talk = list(group)
        typed = [_id_as_typed(message, log) for message, _, _ in talk]
        if all(register.has(database, [id]) for id in typed):
            choice.known += len(talk)
            continue
        words = words_of([(message.text, message.kind == ASSISTANT) for message, _, _ in talk])
        is_private = False
        for (message, is_out, asked), id, own in zip(talk, typed, words, strict=True):
            is_private = is_marked_private(own.text) or (is_private and message.kind == ASSISTANT)
            known_as = _ids(message, id, own, asked, log)
            if register.has(database, known_as):
                choice.known += 1
            elif is_out or not own.text:
                choice.left_out += 1
            elif _was_hooked(message, own, register, database):
                register.add(known_as[0], None, message.time, "import")
                choice.known += 1
            else:
                register.expect(known_as[:2])
                choice.new.append(New(message, known_as[0], own, is_private))
    return choice


def _left_out(messages: Iterable[Message], settings: Settings) -> Iterator[bool]:
    """A log that names no conversation is back on the record each day."""
    records, rules = defaultdict[object, Record](Record), settings.episodes
    is_out: dict[object, bool] = {}
    for message in messages:
        record = records[talk := message.conversation or day_of(message.time)]
        if message.kind == PERSON:
            is_out[talk] = record.leaves_out(message.text)
        elif message.kind != ASSISTANT:
            is_out[talk] = record.is_off
        if message.host != "hermes" and is_paused(rules, message.time):
            is_out[talk] = True
        yield is_out.get(talk, False) or is_skipped(rules, message.project, message.folder)


def _asked(messages: Iterable[Message]) -> Iterator[str]:
    """The mark of the user's message that began each one's exchange."""
    mark = ""
    for message in messages:
        mark = message.mark if message.kind == PERSON else mark
        yield mark


def _id_as_typed(message: Message, log: ids.LogIds) -> str:
    if message.is_unique:
        return ids.as_typed(message.kind, message.mark, message.text)
    return log.as_typed(message.kind, message.mark, message.text)


def _ids(message: Message, typed: str, words: Words, asked: str, log: ids.LogIds) -> list[str]:
    """The one to write, and then the others that it may have in the vault."""
    said = message.kind, message.mark, message.text, words
    if not message.is_unique:
        is_timed = bool(message.mark) and isinstance(message.time, datetime)
        return [*log.hiding(*said, is_timed), typed]
    early = [ids.of_early_reply(asked, words)] if message.kind == ASSISTANT and asked else []
    return [*ids.of_uuid(*said), *early]


def _was_hooked(message: Message, words: Words, register: Register, database: Connection) -> bool:
    if message.is_unique or message.host == "hermes":
        return False
    return register.pair(
        database, register.wording(words.text), message.time, ("hook", "elsewhere")
    )
