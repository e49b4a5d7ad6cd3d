"""Takes in a conversation's messages, each once: into its room, and the owner's into memory."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from vaultsync import clock
from vaultsync.chat import conversation
from vaultsync.chat.conversation import Message, conversation_of, spoken
from vaultsync.chat.gist import Point, drop_finished
from vaultsync.chat.learn import observe
from vaultsync.chat.memory_block import mark_of
from vaultsync.chat.participants import Participant
from vaultsync.errors import VaultError
from vaultsync.language.sentences import sentence_spans
from vaultsync.memory.episodes import live_turns
from vaultsync.memory.episodes.exclusions import (
    LEFT_OUT,
    OffTheRecord,
    is_paused,
    is_skipped,
    without_private,
)
from vaultsync.memory.episodes.redaction import HiddenWords, KnownSecrets, Redacted, redact
from vaultsync.memory.episodes.sentence_encryption import conversation_salt, device_key
from vaultsync.memory.recall.window import ASSISTANT, OWNER
from vaultsync.notes.encoding import one_line
from vaultsync.privacy.secrets import MASK
from vaultsync.rooms import spool
from vaultsync.rooms.api import Rooms
from vaultsync.session.call import Call, Session
from vaultsync.settings.config import Episodes
from vaultsync.settings.schema import SettingsError
from vaultsync.store.database import opened
from vaultsync.store.writes.vault_lock import BusyError

Way = Literal["turn", "transcript", "compaction"]
"""How messages came. A transcript is the whole conversation, and a compaction its last part."""

# Of a longer text only the ends are read, and less than that is kept.
_READ_CHARACTERS = 400_000


@dataclass(frozen=True)
class Heard:
    """`asked` is the message that began its exchange. If it `is_kept`, it goes into an episode."""

    message: Message
    asked: Message | None
    words: Redacted
    time: datetime
    is_left_out: bool
    is_kept: bool

    @property
    def for_the_room(self) -> str:
        """What an episode encrypts must not lie in the clear in the room's spool or digest."""
        return spoken(self.words.public if self.is_kept else self.words.text)

    @property
    def for_the_gist(self) -> str:
        """A mask in the place of an encrypted sentence would be saved as a part of the next."""
        text = self.words.text
        for (start, end), _ in reversed(self.words.personal if self.is_kept else ()):
            text = f"{text[:start]}\n{text[end:]}"
        return spoken(text)

    @property
    def for_facts(self) -> str:
        """A sentence with a gap in it would make a wrong fact."""
        text = self.words.text
        for start, end in reversed(sentence_spans(text)):
            if LEFT_OUT in text[start:end] or MASK in text[start:end]:
                text = text[:start] + text[end:]
        return spoken(text)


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
        unknown = {
            key for it in given for key in it.keys if not conversation.is_taken(database, key)
        }
        new = {it for it in given if unknown.issuperset(it.keys) and one_line(it.text)}
        # A reply that came ahead of its transcript has its id only now.
        conversation.add(database, talk, "taken", unknown.difference(*(it.keys for it in new)))
        recalled, owed = (
            conversation.of(database, talk, "recalled"),
            conversation.of(database, talk, "owed"),
        )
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
        conversation.drop(database, talk, "owed")
        debts = {debt for one in heard for debt in _debts(one.message, "compaction")}
        conversation.add(
            database, talk, "owed", (owed | debts if failure else owed - debts) | waiting
        )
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
            conversation.add(database, talk, "taken", message.keys)
            conversation.add(database, talk, "text", [message.wording])
            conversation.add(database, talk, "own", [message.wording] * (message.speaker == OWNER))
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
        id = conversation.hashed(heard.message.keys[0], text)
        Rooms(session).post(seat.room, text, speaker=speaker, id=id, audience=seat.audience)
    asked = heard.for_facts, "", talk, speaker, seat.audience, seat.room
    observe(session, *asked, was_recalled=lambda digest: mark_of(digest, secret) in recalled)


def _is_given_up(session: Session, talk: str, message: Message) -> bool:
    """A message that a rule refuses must not fail every later turn of its conversation."""
    with opened(session.repo) as database:
        key = message.keys[0]
        tries = sum(it.startswith(key) for it in conversation.of(database, talk, "tried")) + 1
        conversation.add(database, talk, "tried", [f"{key} {tries}"])
    return tries >= _TRIES


def hear(
    session: Session,
    talk: str,
    seat: Participant,
    messages: Sequence[Message],
    wanted: Collection[Message],
    way: Way,
) -> list[Heard]:
    """Of the `wanted` messages. The others say whether those are off the record."""
    if not wanted:
        return []
    settings = session.settings()
    now, rules = clock.now(settings.timezone), settings.episodes
    words = _words(session, talk, seat, messages, wanted, way)
    with opened(session.repo) as database:
        out, was_off = (
            conversation.of(database, talk, "out"),
            bool(conversation.of(database, talk, "off")),
        )
    # A transcript has the words that went off the record, unless the host has cut it short.
    record = OffTheRecord(was_off and not (way == "transcript" and _goes_off(messages)))
    skips = _is_skipped(rules, seat)
    last_asked = next((message for message in reversed(messages) if not message.is_reply), None)
    heard, asked, is_out, follows_known = [], None, record.is_off, False
    for message, time in zip(messages, _times(messages, now), strict=True):
        if not message.is_reply:
            asked, is_out = message, record.is_off
            if message.speaker == OWNER and (message in wanted or way == "transcript"):
                is_out = record.leaves_out(message.whole)
            is_out |= (message.wording if way == "compaction" else message.keys[0]) in out
        is_under_way = asked is last_asked
        is_out |= skips or is_paused(rules, time) or (rules.is_paused and is_under_way)
        if message not in wanted:
            follows_known = True
            continue
        # What was said before keeping was turned on stays out, unless it is imported.
        is_recent = not rules.since or (time >= rules.since if message.time else follows_known)
        # With no word of the owner's, a turn is the host's own doing.
        is_owners = bool(asked and asked.text and asked.speaker == OWNER)
        # Only a compaction shows what the assistant said between the steps of an earlier turn.
        is_aside = way == "compaction" and asked not in wanted and message is not messages[-1]
        is_kept = rules.keep and is_owners and (is_recent or is_under_way) and not is_aside
        heard.append(Heard(message, asked, words[message], time, is_out, is_kept and not is_out))
    with opened(session.repo) as database:
        left = [one.message for one in heard if one.is_left_out]
        conversation.add(
            database, talk, "out", (mark for one in left for mark in (one.keys[0], one.wording))
        )
        if record.is_off != was_off:
            conversation.drop(database, talk, "off")
            conversation.add(database, talk, "off", ["off"] * record.is_off)
    return heard


def is_listening(call: Call, talk: str, seat: Participant) -> bool:
    """Not in a pause, a skipped project or chat, or a conversation that is off the record."""
    with opened(call.session.repo) as database:
        is_off = bool(conversation.of(database, talk, "off"))
    rules = call.settings.episodes
    return not (is_off or rules.is_paused or _is_skipped(rules, seat))


def keep(session: Session, talk: str, seat: Participant, heard: Sequence[Heard], way: Way) -> None:
    heard = [one for one in heard if (one.is_kept or one.is_left_out) and one.words.text]
    if not heard:
        return
    place = live_turns.Place(seat.host, conversation_of(talk), seat.project)
    said = [_said(seat, one, way) for one in heard]
    with session.call(quiet=True) as call:
        live_turns.keep(call, place, said, is_replay=way == "compaction")


def for_the_gist(
    session: Session, talk: str, seat: Participant, messages: Sequence[Message], is_all_own: bool
) -> list[Point]:
    """The owner's messages and the answers to them, less all that is left out, deleted or
    encrypted. A guest must not write hot memory."""
    with opened(session.repo) as database:
        own, out = conversation.of(database, talk, "own"), conversation.of(database, talk, "out")
        secrets = KnownSecrets(device_key(session.repo), conversation.of(database, talk, "secret"))
        earlier = HiddenWords(device_key(session.repo), conversation.of(database, talk, "hidden"))
    words = redact(list(map(_given, messages)), secrets=secrets, earlier=earlier)
    heard, asked = [], None
    with session.call(quiet=True) as call:
        is_kept = call.settings.episodes.keep
        for message, said, time in zip(messages, words, _times(messages, call.now), strict=True):
            asked = asked if message.is_reply else message
            heard.append(Heard(message, asked, said, time, message.wording in out, is_kept))
        everything = [_said(seat, one, "compaction") for one in heard]
        deleted = live_turns.deleted(call, conversation_of(talk), everything)
    found, is_wanted = [], is_all_own
    for one in heard:
        message = one.message
        is_gone = one.is_left_out or message.keys[0] in deleted
        if not message.is_reply:
            is_wanted = (is_all_own or message.wording in own) and not is_gone
        if is_wanted and not is_gone:
            found.append(Point(one.for_the_gist, not message.is_reply, one.time.date()))
    return found


def _is_skipped(rules: Episodes, seat: Participant) -> bool:
    return is_skipped(rules, seat.project, seat.folder, (seat.chat, seat.room))


def _words(
    session: Session,
    talk: str,
    seat: Participant,
    messages: Sequence[Message],
    wanted: Collection[Message],
    way: Way,
) -> dict[Message, Redacted]:
    """From the first wanted message on, so that a long transcript costs little."""
    with opened(session.repo) as database:
        secrets = KnownSecrets(device_key(session.repo), conversation.of(database, talk, "secret"))
        hidden, is_off = (
            conversation.of(database, talk, "hidden"),
            bool(conversation.of(database, talk, "off")),
        )
        # The message may be the bare answer to "What is the password?"
        last = spool.last_text(database, seat.room, ASSISTANT) if way == "turn" else ""
    first = next(at for at, message in enumerate(messages) if message in wanted)
    begun = max((at for at in range(first) if not messages[at].is_reply), default=0)
    context = [(last, True)] * bool(last) + list(map(_given, messages[max(0, begun - 1) : first]))
    texts = [*context, *map(_given, messages[first:])]
    earlier = HiddenWords(device_key(session.repo), hidden)
    words = redact(texts, len(context), secrets, earlier, is_off)
    with opened(session.repo) as database:
        conversation.add(database, talk, "secret", secrets.marks)
        conversation.remove(database, talk, "hidden", hidden - earlier.marks)
        conversation.add(database, talk, "hidden", earlier.marks - hidden)
    return dict(zip(messages[first:], words, strict=True))


def _given(message: Message) -> tuple[str, bool]:
    text = message.whole
    if len(text) > _READ_CHARACTERS:
        text, half = without_private(text, message.is_reply), _READ_CHARACTERS // 2
        text = f"{text[:half]}\n{text[half:][-half:]}"
    return text, message.is_reply


def _goes_off(messages: Sequence[Message]) -> bool:
    record = OffTheRecord()
    said = (message.whole for message in messages if message.speaker == OWNER)
    return any(record.leaves_out(text) and record.is_off for text in said)


def _times(messages: Sequence[Message], now: datetime) -> Iterator[datetime]:
    """A reply with no time is new, unless the message that it answers is days old."""
    last = now
    for message in messages:
        if message.time:
            last = message.time.astimezone(now.tzinfo)
        elif not message.is_reply or abs(now - last) < timedelta(days=1):
            last = now
        yield last


def _said(seat: Participant, heard: Heard, way: Way) -> live_turns.Said:
    message, asked = heard.message, heard.asked
    is_claude = seat.host == "claude" and way != "turn"
    return live_turns.Said(
        *(message.whole, heard.words, message.is_reply, heard.time, heard.is_left_out),
        key=message.keys[0],
        uuid=message.id if is_claude else "",
        asked=asked.id if is_claude and asked and message.is_reply else "",
        mark=message.id,
    )
