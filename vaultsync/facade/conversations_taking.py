"""Takes in a conversation's messages, each once: into its room, and the owner's into memory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.facade.conversations_saving import drop_finished
from vaultsync.facade.conversations_telling import mark_of
from vaultsync.facade.observing import observe
from vaultsync.facade.rooms import Rooms
from vaultsync.memory.window import ASSISTANT, OWNER
from vaultsync.notes.inert import one_line
from vaultsync.schema import SettingsError
from vaultsync.session import Session
from vaultsync.store.locking import BusyError
from vaultsync.work.conversations import marks
from vaultsync.work.conversations.gist import Point
from vaultsync.work.conversations.seating import Seat
from vaultsync.work.database import opened

_INJECTED = re.compile(r"<(memory(?:-context)?)>.*?</\1>", re.S)
_TRIES = 3


@dataclass(frozen=True)
class Message:
    """It counts as taken in if any of its `keys` does."""

    speaker: str
    text: str
    keys: tuple[str, ...]

    @property
    def wording(self) -> str:
        return marks.hashed(self.speaker == ASSISTANT, one_line(self.text))


def spoken(text: str) -> str:
    """Without the memory that a host has put into the message, and cut to what can be read."""
    # Masking can make a text longer.
    return _INJECTED.sub("", text[: limits.QUERY_CHARACTERS]).strip()[
        : limits.QUERY_CHARACTERS // 2
    ]


def take_in(session: Session, talk: str, seat: Seat, messages: Sequence[Message]) -> None:
    """The caller holds the lock. What fails is not marked, so it is tried when it comes again."""
    with opened(session.repo) as database:
        unknown = {key for it in messages for key in it.keys if not marks.is_taken(database, key)}
        new = [it for it in messages if unknown.issuperset(it.keys)]
        # A reply that came ahead of its transcript has its id only now.
        marks.add(database, talk, "taken", unknown.difference(*(it.keys for it in new)))
        recalled = marks.of(database, talk, "recalled")
    failure = None
    for message in (it for it in new if one_line(it.text)):
        try:
            _take(session, talk, seat, message, recalled)
        except VaultError as error:
            if isinstance(error, SettingsError | BusyError) or isinstance(error.__cause__, OSError):
                raise
            failure = failure or error
            if not _is_given_up(session, talk, message):
                continue
        with opened(session.repo) as database:
            marks.add(database, talk, "taken", message.keys)
            marks.add(database, talk, "text", [message.wording])
            marks.add(database, talk, "own", [message.wording] * (message.speaker == OWNER))
    # A guest must not write hot memory, nor have the assistant do so.
    if seat.is_owner and all(it.speaker in (OWNER, ASSISTANT) for it in new):
        drop_finished(session, talk, [Point(it.text, it.speaker == OWNER) for it in new])
    if failure:
        raise failure


def _take(session: Session, talk: str, seat: Seat, message: Message, recalled: set[str]) -> None:
    id, secret = marks.hashed(message.keys[0], message.text), marks.secret(session.repo)
    Rooms(session).post(
        seat.room, message.text, speaker=message.speaker, id=id, audience=seat.audience
    )
    asked = message.text, "", talk, message.speaker, seat.audience, seat.room
    observe(session, *asked, was_recalled=lambda digest: mark_of(digest, secret) in recalled)


def _is_given_up(session: Session, talk: str, message: Message) -> bool:
    """A message that a rule refuses must not fail every later turn of its conversation."""
    with opened(session.repo) as database:
        key = message.keys[0]
        tries = sum(it.startswith(key) for it in marks.of(database, talk, "tried")) + 1
        marks.add(database, talk, "tried", [f"{key} {tries}"])
    return tries >= _TRIES
