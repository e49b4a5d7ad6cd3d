"""Takes in a conversation's messages, each once: into its room, and the owner's into memory."""

from collections.abc import Sequence

from vaultsync.chat import marks
from vaultsync.chat.gist import Point
from vaultsync.chat.host_messages import Message
from vaultsync.chat.learn import observe
from vaultsync.chat.memory_block import mark_of
from vaultsync.chat.participants import Participant
from vaultsync.chat.record_episodes import Heard, Way, hear, keep
from vaultsync.chat.save_summary import drop_finished
from vaultsync.errors import VaultError
from vaultsync.memory.episodes.salt import conversation_salt
from vaultsync.memory.recall.window import ASSISTANT, OWNER
from vaultsync.notes.encoding import one_line
from vaultsync.rooms.api import Rooms
from vaultsync.session.call import Session
from vaultsync.settings.schema import SettingsError
from vaultsync.store.database import opened
from vaultsync.store.writes.vault_lock import BusyError

_TRIES = 3


def take_in(
    session: Session,
    talk: str,
    seat: Participant,
    messages: Sequence[Message],
    way: Way,
    only: Sequence[Message] | None = None,
) -> None:
    """The caller holds the lock. What fails is not marked, so it is tried when it comes again.

    With `only`, the other messages count as taken in."""
    given = messages if only is None else only
    with opened(session.repo) as database:
        unknown = {key for it in given for key in it.keys if not marks.is_taken(database, key)}
        new = {it for it in given if unknown.issuperset(it.keys) and one_line(it.text)}
        # A reply that came ahead of its transcript has its id only now.
        marks.add(database, talk, "taken", unknown.difference(*(it.keys for it in new)))
        recalled, owed = marks.of(database, talk, "recalled"), marks.of(database, talk, "owed")
    wanted = new | {message for message in messages if owed & _debts(message, way)}
    # In a group, a compaction may have had the reply without knowing whom it answers.
    wanted.update(messages if way == "turn" and messages[0] in new else ())
    heard = hear(session, talk, seat, messages, wanted, way)
    waiting = {messages[-1].keys[0]} if _is_ahead_of_its_message(messages, new) else set()
    failure = None
    try:
        keep(session, talk, seat, [one for one in heard if one.message.keys[0] not in waiting], way)
    except VaultError as error:
        failure = error
    with opened(session.repo) as database:
        marks.drop(database, talk, "owed")
        debts = {debt for one in heard for debt in _debts(one.message, "compaction")}
        marks.add(database, talk, "owed", (owed | debts if failure else owed - debts) | waiting)
    heard = [one for one in heard if one.message in new]
    for one in heard:
        message = one.message
        try:
            if not one.is_left_out:
                _take(session, talk, seat, one, recalled)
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
    said = [one.message for one in heard if not one.is_left_out]
    # A guest must not write hot memory, nor have the assistant do so.
    if seat.is_owner and all(it.speaker in (OWNER, ASSISTANT) for it in said):
        drop_finished(session, talk, [Point(it.text, it.speaker == OWNER) for it in said])
    if failure:
        raise failure


def _is_ahead_of_its_message(messages: Sequence[Message], new: set[Message]) -> bool:
    """A transcript may lag by a whole exchange, and that may be off the record."""
    if len(messages) < 2 or messages[-1] not in new or messages[-1].id:
        return False
    before, last = messages[-2:]
    return last.is_reply and before.is_reply and bool(before.id) and before not in new


def _debts(message: Message, way: Way) -> set[str]:
    """What a message is `owed` by, if its episode could not be written. A compaction has no ids."""
    return {message.keys[0], message.wording} if way == "compaction" else {message.keys[0]}


def _take(session: Session, talk: str, seat: Participant, heard: Heard, recalled: set[str]) -> None:
    speaker, secret = heard.message.speaker, conversation_salt(session.repo)
    if one_line(text := heard.for_the_room):
        id = marks.hashed(heard.message.keys[0], text)
        Rooms(session).post(seat.room, text, speaker=speaker, id=id, audience=seat.audience)
    asked = heard.for_facts, "", talk, speaker, seat.audience, seat.room
    observe(session, *asked, was_recalled=lambda digest: mark_of(digest, secret) in recalled)


def _is_given_up(session: Session, talk: str, message: Message) -> bool:
    """A message that a rule refuses must not fail every later turn of its conversation."""
    with opened(session.repo) as database:
        key = message.keys[0]
        tries = sum(it.startswith(key) for it in marks.of(database, talk, "tried")) + 1
        marks.add(database, talk, "tried", [f"{key} {tries}"])
    return tries >= _TRIES
