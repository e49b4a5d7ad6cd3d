"""Decides what of a conversation is left out, and keeps the owner's other exchanges as episodes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from vaultsync import clock
from vaultsync.chat import marks
from vaultsync.chat.gist import Point
from vaultsync.chat.host_messages import Message, conversation_of, spoken
from vaultsync.chat.participants import Participant
from vaultsync.language.sentences import sentence_spans
from vaultsync.memory.episodes import hooked
from vaultsync.memory.episodes.leaving_out import (
    LEFT_OUT,
    Record,
    is_paused,
    is_skipped,
    without_private,
)
from vaultsync.memory.episodes.sealing import device_key
from vaultsync.memory.episodes.told_secrets import ToldSecrets
from vaultsync.memory.episodes.told_words import ToldWords
from vaultsync.memory.episodes.words import Words, words_of
from vaultsync.memory.recall.window import ASSISTANT, OWNER
from vaultsync.privacy.secrets import MASK
from vaultsync.rooms import spool
from vaultsync.session.call import Call, Session
from vaultsync.settings.config import Episodes
from vaultsync.store.database import opened

Way = Literal["turn", "transcript", "compaction"]
"""How messages came. A transcript is the whole conversation, and a compaction its last part."""

# Of a longer text only the ends are read, and less than that is kept.
_READ_CHARACTERS = 400_000


@dataclass(frozen=True)
class Heard:
    """`asked` is the message that began its exchange. If it `is_kept`, it goes into an episode."""

    message: Message
    asked: Message | None
    words: Words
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
        out, was_off = marks.of(database, talk, "out"), bool(marks.of(database, talk, "off"))
    # A transcript has the words that went off the record, unless the host has cut it short.
    record = Record(was_off and not (way == "transcript" and _goes_off(messages)))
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
        marks.add(
            database, talk, "out", (mark for one in left for mark in (one.keys[0], one.wording))
        )
        if record.is_off != was_off:
            marks.drop(database, talk, "off")
            marks.add(database, talk, "off", ["off"] * record.is_off)
    return heard


def is_listening(call: Call, talk: str, seat: Participant) -> bool:
    """Not in a pause, a skipped project or chat, or a conversation that is off the record."""
    with opened(call.session.repo) as database:
        is_off = bool(marks.of(database, talk, "off"))
    rules = call.settings.episodes
    return not (is_off or rules.is_paused or _is_skipped(rules, seat))


def keep(session: Session, talk: str, seat: Participant, heard: Sequence[Heard], way: Way) -> None:
    heard = [one for one in heard if (one.is_kept or one.is_left_out) and one.words.text]
    if not heard:
        return
    place = hooked.Place(seat.host, conversation_of(talk), seat.project)
    said = [_said(seat, one, way) for one in heard]
    with session.call(quiet=True) as call:
        hooked.keep(call, place, said, is_replay=way == "compaction")


def for_the_gist(
    session: Session, talk: str, seat: Participant, messages: Sequence[Message], is_all_own: bool
) -> list[Point]:
    """The owner's messages and the answers to them, less all that is left out, deleted or
    encrypted. A guest must not write hot memory."""
    with opened(session.repo) as database:
        own, out = marks.of(database, talk, "own"), marks.of(database, talk, "out")
        secrets = ToldSecrets(device_key(session.repo), marks.of(database, talk, "secret"))
        earlier = ToldWords(device_key(session.repo), marks.of(database, talk, "hidden"))
    words = words_of(list(map(_given, messages)), secrets=secrets, earlier=earlier)
    heard, asked = [], None
    with session.call(quiet=True) as call:
        is_kept = call.settings.episodes.keep
        for message, said, time in zip(messages, words, _times(messages, call.now), strict=True):
            asked = asked if message.is_reply else message
            heard.append(Heard(message, asked, said, time, message.wording in out, is_kept))
        everything = [_said(seat, one, "compaction") for one in heard]
        deleted = hooked.deleted(call, conversation_of(talk), everything)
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
) -> dict[Message, Words]:
    """From the first wanted message on, so that a long transcript costs little."""
    with opened(session.repo) as database:
        secrets = ToldSecrets(device_key(session.repo), marks.of(database, talk, "secret"))
        hidden, is_off = marks.of(database, talk, "hidden"), bool(marks.of(database, talk, "off"))
        # The message may be the bare answer to "What is the password?"
        last = spool.last_text(database, seat.room, ASSISTANT) if way == "turn" else ""
    first = next(at for at, message in enumerate(messages) if message in wanted)
    begun = max((at for at in range(first) if not messages[at].is_reply), default=0)
    context = [(last, True)] * bool(last) + list(map(_given, messages[max(0, begun - 1) : first]))
    texts = [*context, *map(_given, messages[first:])]
    earlier = ToldWords(device_key(session.repo), hidden)
    words = words_of(texts, len(context), secrets, earlier, is_off)
    with opened(session.repo) as database:
        marks.add(database, talk, "secret", secrets.marks)
        marks.remove(database, talk, "hidden", hidden - earlier.marks)
        marks.add(database, talk, "hidden", earlier.marks - hidden)
    return dict(zip(messages[first:], words, strict=True))


def _given(message: Message) -> tuple[str, bool]:
    text = message.whole
    if len(text) > _READ_CHARACTERS:
        text, half = without_private(text, message.is_reply), _READ_CHARACTERS // 2
        text = f"{text[:half]}\n{text[half:][-half:]}"
    return text, message.is_reply


def _goes_off(messages: Sequence[Message]) -> bool:
    record = Record()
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


def _said(seat: Participant, heard: Heard, way: Way) -> hooked.Said:
    message, asked = heard.message, heard.asked
    is_claude = seat.host == "claude" and way != "turn"
    return hooked.Said(
        *(message.whole, heard.words, message.is_reply, heard.time, heard.is_left_out),
        key=message.keys[0],
        uuid=message.id if is_claude else "",
        asked=asked.id if is_claude and asked and message.is_reply else "",
        mark=message.id,
    )
