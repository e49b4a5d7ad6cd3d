"""Takes in a conversation's messages, each once.

`take_in` screens the new ones for secrets and for what is off the record, writes the owner's
exchanges to an episode, posts each message in its room, and learns from it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Literal

from vaultsync import clock
from vaultsync.chat.coding_hosts import CODING_HOSTS
from vaultsync.chat.conversation import (
    Conversation,
    Mark,
    Marks,
    Message,
    hashed,
    own_text,
    short_key,
)
from vaultsync.chat.forget_requests import carry_out_if_missed, requests_among
from vaultsync.chat.gist import Point, drop_finished_work
from vaultsync.chat.learn import observe
from vaultsync.chat.memory_block import line_mark
from vaultsync.chat.projects import repository_around
from vaultsync.chat.recent_messages import drop_given
from vaultsync.errors import VaultError
from vaultsync.memory.episodes.code_changes import CodeChanges
from vaultsync.memory.episodes.live_turns import (
    LiveMessage,
    StoredMessage,
    deleted_keys,
    store_messages,
)
from vaultsync.memory.portrait.portrait_update import update_portrait
from vaultsync.memory.recall.window import ASSISTANT, OWNER
from vaultsync.notes.encoding import one_line
from vaultsync.plans.reminders import add_reminders
from vaultsync.privacy.device_secrets import device_key, device_salt
from vaultsync.privacy.secrets import mask
from vaultsync.rooms import spool
from vaultsync.rooms.api import Rooms
from vaultsync.screening.exclusions import (
    OffTheRecord,
    cut_out,
    is_paused,
    without_private,
)
from vaultsync.screening.known_words import KnownWords, known_words
from vaultsync.screening.redaction import HiddenWords, KnownSecrets, Redacted, redact
from vaultsync.settings.schema import SettingsError
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.writes.vault_lock import BusyError

Route = Literal["turn", "transcript", "compaction"]
"""How messages came: as one exchange, as the whole conversation, or as its last part."""

_TRIES = 3
_IN_A_NAME = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")
# Of a longer text only the ends are read, and less than that is kept.
_READ_CHARACTERS = 400_000


@dataclass(frozen=True)
class _Screened:
    """A message, and what may be done with it. `question` is the one that began its exchange.

    If it `is_left_out` it goes nowhere. If it `is_kept`, it goes into an episode.
    """

    message: Message
    question: Message | None
    redacted: Redacted
    time: datetime
    is_left_out: bool
    is_kept: bool = False
    changes: CodeChanges = field(default_factory=CodeChanges)

    @property
    def text_for_room(self) -> str:
        """What an episode encrypts is kept from the room, whose digest would link to it."""
        return own_text(self.redacted.public if self.is_kept else self.redacted.text)

    @property
    def text_for_gist(self) -> str:
        """Encrypted sentences are cut out, since a mask would be saved as part of the next one."""
        spans = (span for span, _ in self.redacted.personal)
        return own_text(cut_out(self.redacted.text, spans, "\n"))

    def for_episode(self, host: str, route: Route) -> LiveMessage:
        message, has_uuids = self.message, host in CODING_HOSTS and route != "turn"
        question = self.question if has_uuids and message.is_reply else None
        return LiveMessage(
            *(message.raw, self.redacted, message.is_reply, self.time, self.is_left_out),
            key=message.key,
            host_id=message.id,
            uuid=message.id if has_uuids else "",
            question_uuid=question.id if question else "",
            changes=self.changes,
        )


def take_in(
    conversation: Conversation,
    messages: Sequence[Message],
    route: Route,
    only: Sequence[Message] | None = None,
) -> None:
    """Takes in the messages that are new. With `only`, all others count as taken in already.

    The caller holds the intake lock. A message that fails is not marked, so it is tried again when
    the host sends it again.
    """
    offered = messages if only is None else only
    with conversation.marks() as marks:
        unknown = {key for message in offered for key in message.keys if not marks.is_taken_in(key)}
        new = {
            message
            for message in offered
            if unknown.issuperset(message.keys) and one_line(message.text)
        }
        # A known message can have a new key: a reply that came before its transcript had no id.
        marks.add(Mark.TAKEN_IN, unknown.difference(*(message.keys for message in new)))
        recalled, unwritten = marks.get(Mark.RECALLED), marks.get(Mark.UNWRITTEN)
    wanted = new | {message for message in messages if unwritten & _known_by(message, route)}
    # In a group, a compaction may have had the reply without knowing whom it answers.
    if route == "turn" and messages[0] in new:
        wanted.update(messages)
    requests = requests_among(conversation, messages, wanted)
    batch = _screen(conversation, messages, wanted, route, requests)

    waiting = {messages[-1].key} if _ends_with_orphan_reply(messages, new) else set()
    failure: Exception | None = None
    stored = []
    try:
        stored = _write_episode(conversation, batch, waiting, route)
    except VaultError as error:
        failure = error
    tried = {mark for screened in batch for mark in _known_by(screened.message, "compaction")}
    with conversation.marks() as marks:
        marks.reset(Mark.UNWRITTEN, (unwritten | tried if failure else unwritten - tried) | waiting)
    failure = failure or _add_reminders_and_portrait(conversation, stored)

    episodes = {one.message.key: one.path for one in stored}
    batch = [screened for screened in batch if screened.message in new]
    for screened in batch:
        message = screened.message
        try:
            if not screened.is_left_out:
                _post_and_learn(conversation, screened, recalled, episodes.get(message.key, ""))
        except VaultError as error:
            if isinstance(error, SettingsError | BusyError) or isinstance(error.__cause__, OSError):
                raise
            failure = failure or error
            # A message that a rule refuses must not fail every later turn of its conversation.
            if _count_failed_try(conversation, message) < _TRIES:
                continue
        with conversation.marks() as marks:
            marks.add(Mark.TAKEN_IN, message.keys)
            marks.add(Mark.TEXT, [message.text_hash])
            if message.speaker == OWNER:
                marks.add(Mark.OWNERS_TEXT, [message.text_hash])

    posted = [screened.message for screened in batch if not screened.is_left_out]
    has_guest = any(message.speaker not in (OWNER, ASSISTANT) for message in posted)
    # A guest must not write hot memory, nor have the assistant do so.
    if conversation.participant.is_owner and not has_guest:
        points = [Point(message.text, message.speaker == OWNER) for message in posted]
        drop_finished_work(conversation, points)
    last = next((screened for screened in reversed(batch) if not screened.message.is_reply), None)
    if last and (request := requests.get(last.message)):
        carry_out_if_missed(conversation, last.message, last.time, request)
    if failure:
        raise failure


def _known_by(message: Message, route: Route) -> set[str]:
    """The marks by which an unwritten message is known again. A compaction has no ids."""
    return {message.key, message.text_hash} if route == "compaction" else {message.key}


def _ends_with_orphan_reply(messages: Sequence[Message], new: set[Message]) -> bool:
    """Is the transcript still without the message that the last reply answers?

    That message may be off the record, so the reply waits for it.
    """
    if len(messages) < 2 or messages[-1] not in new or messages[-1].id:
        return False
    before, last = messages[-2:]
    return last.is_reply and before.is_reply and bool(before.id) and before not in new


def _write_episode(
    conversation: Conversation, batch: list[_Screened], waiting: set[str], route: Route
) -> list[StoredMessage]:
    """Returns the messages that it wrote.

    Left-out messages are handed over too, so that no import brings them in later.
    """
    sender = conversation.participant
    messages = [
        screened.for_episode(sender.host, route)
        for screened in batch
        if (screened.is_kept or screened.is_left_out)
        and screened.redacted.text
        and screened.message.key not in waiting
    ]
    if not messages:
        return []
    key, is_replay = short_key(conversation.key), route == "compaction"
    with conversation.session.call(quiet=True) as call:
        return store_messages(
            call, messages, key, sender.host, sender.project, is_replay, sender.repository
        )


def _add_reminders_and_portrait(
    conversation: Conversation, stored: Sequence[StoredMessage]
) -> Exception | None:
    """Returns the first failure. These messages never come as new again, so a failure of one step
    must cost neither the other step nor the rest of the turn."""
    key, project, failure = short_key(conversation.key), conversation.participant.project, None
    forgotten = load_forgotten(conversation.session.repo.root)
    stored = [one for one in stored if not forgotten.is_in_message(one.message.redacted.text)]
    steps = add_reminders, partial(update_portrait, conversation=key)
    for step in steps if stored else ():
        try:
            with conversation.session.call(quiet=True) as call:
                step(call, stored, project=project)
        except Exception as error:
            failure = failure or error
    return failure


def _post_and_learn(
    conversation: Conversation, screened: _Screened, recalled: set[str], episode: str
) -> None:
    session, sender = conversation.session, conversation.participant
    speaker, salt = screened.message.speaker, device_salt(session.repo.state_dir)
    if one_line(text := screened.text_for_room):
        id = hashed(screened.message.key, text)
        with conversation.marks() as marks:
            spool.note_source(marks.database, sender.room, id, sender.project, episode)
        Rooms(session).post(sender.room, text, speaker=speaker, id=id, audience=sender.audience)

    def was_recalled(digest: bytes) -> bool:
        return line_mark(digest, salt) in recalled

    text, key = own_text(screened.redacted.whole_sentences), conversation.key
    observe(
        session, text, "", key, speaker, sender.audience, sender.room, was_recalled, sender.project
    )


def _count_failed_try(conversation: Conversation, message: Message) -> int:
    with conversation.marks() as marks:
        tries = sum(mark.startswith(message.key) for mark in marks.get(Mark.FAILED_TRY)) + 1
        marks.add(Mark.FAILED_TRY, [f"{message.key} {tries}"])
    return tries


def _screen(
    conversation: Conversation,
    messages: Sequence[Message],
    wanted: Collection[Message],
    route: Route,
    requests: Collection[Message],
) -> list[_Screened]:
    """Screens the `wanted` messages. The others say whether those are off the record."""
    if not wanted:
        return []
    settings = conversation.session.settings()
    now, rules = clock.now(settings.timezone), settings.episodes
    redacted = _redact(conversation, messages, wanted, route)
    with conversation.marks() as marks:
        left_out, was_off = marks.get(Mark.LEFT_OUT), bool(marks.get(Mark.OFF_THE_RECORD))
    # A transcript has the words that went off the record, unless the host has cut it short.
    record = OffTheRecord(
        was_off and not (route == "transcript" and _goes_off_the_record(messages))
    )
    skips = conversation.is_skipped(rules)
    last_question = next((message for message in reversed(messages) if not message.is_reply), None)
    batch, question, is_out, follows_known = [], None, record.is_off, False
    for message, time in zip(messages, _times(messages, now), strict=True):
        if not message.is_reply:
            question, is_out = message, record.is_off
            if message.speaker == OWNER and (message in wanted or route == "transcript"):
                is_out = record.leaves_out(message.raw)
            is_out |= (message.text_hash if route == "compaction" else message.key) in left_out
            is_out |= message in requests
        is_current = question is last_question
        is_out |= skips or is_paused(rules, time) or (rules.is_paused and is_current)
        if message not in wanted:
            follows_known = True
            continue
        # What was said before episodes were turned on stays out, unless it is imported.
        is_recent = not rules.since or (time >= rules.since if message.time else follows_known)
        # A turn with no words from the owner was started by the host itself.
        is_owners = bool(question and question.text and question.speaker == OWNER)
        # Only a compaction shows what the assistant said between the steps of an earlier turn.
        is_aside = route == "compaction" and question not in wanted and message is not messages[-1]
        is_kept = (
            rules.keep and is_owners and (is_recent or is_current) and not (is_aside or is_out)
        )
        changes = _changes_to_keep(conversation, message) if is_kept else CodeChanges()
        batch.append(
            _Screened(message, question, redacted[message], time, is_out, is_kept, changes)
        )
    with conversation.marks() as marks:
        for message in (screened.message for screened in batch if screened.is_left_out):
            marks.add(Mark.LEFT_OUT, (message.key, message.text_hash))
            drop_given(marks, message.text)
        if record.is_off != was_off:
            marks.reset(Mark.OFF_THE_RECORD, ["off"] if record.is_off else ())
    return batch


def _changes_to_keep(conversation: Conversation, message: Message) -> CodeChanges:
    """A name is stored in the clear, so it must not repeat a secret or an encrypted word."""
    if not message.is_reply or message.changes == CodeChanges():
        return CodeChanges()
    with conversation.marks() as marks:
        secrets, hidden = _things_to_hide(conversation, marks)

    def may_show(name: str) -> bool:
        words = " ".join(_IN_A_NAME.findall(name))
        return secrets.masked(name) == mask(name) == name and not hidden.echo_spans(words)

    folder = Path(conversation.participant.folder)
    top = (repository_around(folder) or folder) if folder.is_absolute() else None
    return message.changes.fit_to_keep(top, may_show)


def points_for_gist(
    conversation: Conversation, messages: Sequence[Message], is_owner_only: bool
) -> list[Point]:
    """The owner's messages and the replies to them, less what is left out, deleted or encrypted.

    A guest's are dropped, since a guest must not write hot memory.
    """
    with conversation.marks() as marks:
        owners, left_out = marks.get(Mark.OWNERS_TEXT), marks.get(Mark.LEFT_OUT)
        secrets, hidden = _things_to_hide(conversation, marks)
    known = _known_words(conversation)
    texts = redact(list(map(_text_and_role, messages)), 0, secrets, hidden, known=known)
    batch, question, host = [], None, conversation.participant.host
    with conversation.session.call(quiet=True) as call:
        for message, text, time in zip(messages, texts, _times(messages, call.now), strict=True):
            question = question if message.is_reply else message
            is_out = message.text_hash in left_out
            batch.append(_Screened(message, question, text, time, is_out))
        live = [screened.for_episode(host, "compaction") for screened in batch]
        deleted = deleted_keys(call, short_key(conversation.key), live)
    points, is_wanted = [], is_owner_only
    forgotten = load_forgotten(conversation.session.repo.root)
    for screened in batch:
        message = screened.message
        is_gone = screened.is_left_out or message.key in deleted
        if not message.is_reply:
            is_wanted = (is_owner_only or message.text_hash in owners) and not is_gone
        if is_wanted and not is_gone:
            words = forgotten.taken_from_message(screened.text_for_gist)
            points.append(Point(words, not message.is_reply, screened.time.date()))
    return points


def _redact(
    conversation: Conversation,
    messages: Sequence[Message],
    wanted: Collection[Message],
    route: Route,
) -> dict[Message, Redacted]:
    """Redacts from the first wanted message on, so that a long transcript costs little."""
    with conversation.marks() as marks:
        secrets, hidden = _things_to_hide(conversation, marks)
        was_hidden, is_off = marks.get(Mark.HIDDEN_WORD), bool(marks.get(Mark.OFF_THE_RECORD))
        # The message may be the bare answer to "What is the password?"
        room = conversation.participant.room
        last_reply = spool.last_text(marks.database, room, ASSISTANT) if route == "turn" else ""
    first = next(at for at, message in enumerate(messages) if message in wanted)
    question_at = max((at for at in range(first) if not messages[at].is_reply), default=0)
    context = [(last_reply, True)] if last_reply else []
    context += map(_text_and_role, messages[max(0, question_at - 1) : first])
    texts = [*context, *map(_text_and_role, messages[first:])]
    redacted = redact(texts, len(context), secrets, hidden, is_off, _known_words(conversation))
    with conversation.marks() as marks:
        marks.add(Mark.SECRET, secrets.marks)
        marks.remove(Mark.HIDDEN_WORD, was_hidden - hidden.marks)
        marks.add(Mark.HIDDEN_WORD, hidden.marks - was_hidden)
    return dict(zip(messages[first:], redacted, strict=True))


def _known_words(conversation: Conversation) -> KnownWords:
    """In a group, hiding a word would tell a guest that they have guessed it."""
    if not conversation.participant.is_owner:
        return KnownWords()
    with conversation.session.call(quiet=True) as call:
        return known_words(call)


def _things_to_hide(conversation: Conversation, marks: Marks) -> tuple[KnownSecrets, HiddenWords]:
    key = device_key(conversation.session.repo.state_dir)
    return KnownSecrets(key, marks.get(Mark.SECRET)), HiddenWords(key, marks.get(Mark.HIDDEN_WORD))


def _text_and_role(message: Message) -> tuple[str, bool]:
    text = message.raw
    if len(text) > _READ_CHARACTERS:
        text, half = without_private(text, message.is_reply), _READ_CHARACTERS // 2
        text = f"{text[:half]}\n{text[half:][-half:]}"
    return text, message.is_reply


def _goes_off_the_record(messages: Sequence[Message]) -> bool:
    record = OffTheRecord()
    texts = (message.raw for message in messages if message.speaker == OWNER)
    return any(record.leaves_out(text) and record.is_off for text in texts)


def _times(messages: Sequence[Message], now: datetime) -> Iterator[datetime]:
    """Dates each message. One with no time is of now, unless it answers one that is days old."""
    last = now
    for message in messages:
        if message.time:
            last = message.time.astimezone(now.tzinfo)
        elif not message.is_reply or abs(now - last) < timedelta(days=1):
            last = now
        yield last
