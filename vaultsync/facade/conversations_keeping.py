"""Decides what of a conversation is left out, and keeps the owner's other exchanges as episodes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from vaultsync import clock
from vaultsync.config import Episodes
from vaultsync.episodes import hooked
from vaultsync.episodes.leaving_out import (
    LEFT_OUT,
    Record,
    is_paused,
    is_skipped,
    without_private,
)
from vaultsync.episodes.words import Words, words_of
from vaultsync.memory.window import OWNER
from vaultsync.session import Session
from vaultsync.statements.sentences import sentence_spans
from vaultsync.work.conversations import marks
from vaultsync.work.conversations.gist import Point
from vaultsync.work.conversations.messages import Message, spoken
from vaultsync.work.conversations.seating import Seat
from vaultsync.work.database import opened

Way = Literal["turn", "transcript", "compaction"]
"""How messages came. A transcript is the whole conversation, and a compaction its last part."""

# A secret that was told this many messages ago is still masked where it is repeated.
_CONTEXT = 20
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
    def for_facts(self) -> str:
        """Half a sentence would make a wrong fact."""
        text = without_private(self.message.text, must_close=self.message.is_reply)
        if text != self.message.text:
            for start, end in reversed(sentence_spans(text)):
                text = text[:start] + text[end:] if LEFT_OUT in text[start:end] else text
        return spoken(text)


def hear(
    session: Session,
    talk: str,
    seat: Seat,
    messages: Sequence[Message],
    wanted: Collection[Message],
    way: Way,
) -> list[Heard]:
    """Of the `wanted` messages. The others say whether those are off the record."""
    if not wanted:
        return []
    settings = session.settings()
    now, rules = clock.now(settings.timezone), settings.episodes
    with opened(session.repo) as database:
        out, was_off = marks.of(database, talk, "out"), bool(marks.of(database, talk, "off"))
    # A transcript has the words that went off the record, unless the host has cut it short.
    record = Record(was_off and not (way == "transcript" and _goes_off(messages)))
    skips = is_skipped(rules, seat.project, seat.folder, (seat.chat, seat.room))
    first = next(at for at, message in enumerate(messages) if message in wanted)
    start = max(0, first - _CONTEXT)
    words = [Words("")] * first + words_of(list(map(_given, messages[start:])), first - start)
    last_asked = next((message for message in reversed(messages) if not message.is_reply), None)
    heard, asked, is_out = [], None, record.is_off
    for message, own, time in zip(messages, words, _times(messages, now), strict=True):
        if not message.is_reply:
            asked, is_out = message, record.is_off
            if message.speaker == OWNER and (message in wanted or way == "transcript"):
                is_out = record.leaves_out(message.whole)
            is_out |= (message.wording if way == "compaction" else message.keys[0]) in out
            is_out |= is_paused(rules, time)
        if message not in wanted:
            continue
        is_out |= skips or is_paused(rules, time) or (rules.is_paused and asked is last_asked)
        is_owners = asked.speaker == OWNER if asked else seat.is_owner and seat.is_alone
        is_kept = is_owners and _keeps(rules, time, asked is last_asked) and not is_out
        # With no word of the owner's, a turn is the host's own doing.
        is_kept &= bool(asked and asked.text) or (way == "compaction" and not asked)
        heard.append(Heard(message, asked, own, time, is_out, is_kept))
    with opened(session.repo) as database:
        left = [one.message for one in heard if one.is_left_out]
        marks.add(database, talk, "out", (key for it in left for key in (it.keys[0], it.wording)))
        if record.is_off != was_off:
            marks.drop(database, talk, "off")
            marks.add(database, talk, "off", ["off"] * record.is_off)
    return heard


def keep(session: Session, talk: str, seat: Seat, heard: Sequence[Heard], way: Way) -> None:
    heard = [one for one in heard if (one.is_kept or one.is_left_out) and one.words.text]
    if not heard:
        return
    place = hooked.Place(seat.host, conversation_of(talk), seat.project)
    said = [_said(seat, one, way) for one in heard]
    with session.call(quiet=True) as call:
        hooked.keep(call, place, said, is_replay=way == "compaction")


def conversation_of(talk: str) -> str:
    """As an episode's frontmatter has it."""
    return talk[:8]


def for_the_gist(
    session: Session, talk: str, messages: Sequence[Message], is_all_own: bool
) -> list[Point]:
    """The owner's messages and the answers to them, less all that is left out, deleted or
    encrypted. A guest must not write hot memory."""
    with opened(session.repo) as database:
        own, out = marks.of(database, talk, "own"), marks.of(database, talk, "out")
    words = words_of(list(map(_given, messages)))
    with session.call(quiet=True) as call:
        is_keeping = call.settings.episodes.keep
        deleted = hooked.deleted(call, conversation_of(talk), [one.text for one in words])
    found, is_wanted = [], is_all_own
    for message, said in zip(messages, words, strict=True):
        is_gone = message.wording in out or said.text in deleted
        if not message.is_reply:
            is_wanted = (is_all_own or message.wording in own) and not is_gone
        if is_wanted and not is_gone:
            found.append(
                Point(spoken(said.public if is_keeping else said.text), not message.is_reply)
            )
    return found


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


def _keeps(rules: Episodes, time: datetime, is_under_way: bool) -> bool:
    """What was said before keeping was turned on stays out, unless it is imported."""
    return rules.keep and (is_under_way or rules.since is None or time >= rules.since)


def _said(seat: Seat, heard: Heard, way: Way) -> hooked.Said:
    message, asked = heard.message, heard.asked
    is_claude = seat.host == "claude" and way != "turn"
    return hooked.Said(
        *(message.whole, heard.words, message.is_reply, heard.time, heard.is_left_out),
        key=message.keys[0],
        uuid=message.id if is_claude else "",
        mark=message.id or (asked.id if asked else ""),
    )
