"""`vault.conversations`: the turns of an assistant's conversation, whichever host runs it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from vaultsync import clock, limits
from vaultsync.chat.conversation import (
    Conversation,
    HostMessages,
    Mark,
    Message,
    conversation_key,
    hashed,
    open_marks,
    own_text,
    parse_messages,
    short_key,
)
from vaultsync.chat.forget_requests import carry_out, notice_if_unsure, release_said_anew
from vaultsync.chat.gist import save_gist
from vaultsync.chat.host_memory import mirror_write
from vaultsync.chat.intake import points_for_gist, take_in
from vaultsync.chat.memory_block import Preview, memory_block, preview_block
from vaultsync.chat.participants import (
    Origin,
    Participant,
    default_room,
    load_participant_settings,
    participant_of,
)
from vaultsync.chat.recent_messages import RecentMessage, read_recent
from vaultsync.chat.repositories import identify
from vaultsync.disk.full_disk import despite_a_full_disk, is_unrecorded
from vaultsync.errors import DiskFullError, VaultError
from vaultsync.forgetting.requests import request_in
from vaultsync.forgetting.upkeep import apply_forgotten_quietly
from vaultsync.memory.episodes.code_changes import CodeChanges
from vaultsync.memory.episodes.episode_commits import commit_due
from vaultsync.memory.recall.window import ASSISTANT, OWNER, windows_of
from vaultsync.privacy.audience import AUDIENCES
from vaultsync.screening.exclusions import OffTheRecord
from vaultsync.session.call import Api, Call
from vaultsync.session.room_audience import find_room, in_project, new_room, room_for, rooms_of
from vaultsync.store.database import lock_of
from vaultsync.store.forgotten_record import has_unapplied_record, load_forgotten

_GUEST = "guest"
_LEAST_ROOM = 500
# A host may report a turn in the background, after the compaction that already had its messages.
_MOST_EARLY_MESSAGES = 40


class Conversations(Api):
    """Every call may be repeated. `where` names the host, its session, the chat and the sender.

    `until` is the `time.time()` at which the caller stops waiting. Memory that is ready only later
    is offered again with the next message.
    """

    def seat(self, where: Origin) -> Participant:
        """Says which room and audience a message belongs to, and whether the owner sent it."""
        return despite_a_full_disk(lambda: self._conversation(where).participant)

    def start(
        self,
        where: Origin,
        *,
        keeps: bool = False,
        characters: int | None = None,
        until: float | None = None,
    ) -> str:
        """Returns hot memory and the room's news. With `keeps`, the old context is resumed."""
        if not keeps:
            try:
                with open_marks(self._session, conversation_key(where)) as marks:
                    marks.reset(Mark.IN_CONTEXT)
            except DiskFullError:
                return self.prompt(where, "", characters=characters, until=until)
        return self.prompt(where, "", keeps=True, characters=characters, until=until)

    def prompt(
        self,
        where: Origin,
        message: str,
        *,
        id: str | None = None,
        injected: Sequence[str] = (),
        keeps: bool = False,
        characters: int | None = None,
        until: float | None = None,
    ) -> str:
        """Returns the block to put before a message: hot memory, recall and the catch-up.

        It lacks what the host has `injected` and, if it `keeps` earlier blocks, what those said.
        If the owner asks to have something forgotten, that is hidden now, and the block says so.
        """

        def answer() -> str:
            with self._call_in(where, is_new_message=True) as (call, conversation):
                text, notice, may_record = _before_recall(call, conversation, message)
                size = characters
                if notice and characters:
                    size = max(characters - len(notice) - 1, _LEAST_ROOM)
                request = hashed(conversation.key, id) if id else None
                block = memory_block(
                    call, conversation, text, request, injected, keeps, size, until, may_record
                )
                return "\n".join(filter(None, (notice, block)))

        # A plain `git pull` may have brought a record, and room news may still have its text.
        if has_unapplied_record(self._session.repo):
            apply_forgotten_quietly(self._session)
        return despite_a_full_disk(answer)

    def preview(self, message: str, *, project: str | None = None) -> Preview:
        """What `prompt` would give the owner in a new conversation, less a room's news.

        Nothing is recorded, counted as recalled or forgotten.
        """
        limits.check_message(message)
        with self._session.call() as call:
            call, text = in_project(call, project), own_text(message)
            if request_in(text, call.sentence_vectors, call.project):
                return Preview("", [], asks_to_forget=True)
            return preview_block(call, text)

    def recent(self) -> list[RecentMessage]:
        """The owner's last 100 messages of the past week on this device, the latest first, each
        with the lines that `prompt` gave. None was said off the record or in a pause."""
        with self._session.call() as call:
            return read_recent(call)

    def turn(
        self,
        where: Origin,
        message: str,
        reply: str,
        *,
        id: str | None = None,
        branch: str = "",
        files: Sequence[str] = (),
    ) -> None:
        """Posts an exchange in its room, and learns from it if it is the owner's.

        The owner's exchange also goes into an episode, if those are on. What is off the record,
        paused or skipped goes nowhere. With no `id`, the same two texts count once a day.
        The git `branch` and the `files` that were edited are kept with the reply.
        """
        texts = own_text(message), own_text(reply)
        with self._call_in(where) as (call, conversation):
            speakers = conversation.participant.speaker, ASSISTANT
            turn_id = id or [speakers[0], *texts, str(call.now.date())]
        exchange = []
        for speaker, text, raw in zip(speakers, texts, (message, reply), strict=True):
            key = hashed(conversation.key, turn_id, speaker == ASSISTANT, text)
            exchange.append(Message(speaker, text, (key,), raw, id or ""))
        exchange[1] = replace(exchange[1], changes=CodeChanges(branch, tuple(files)))
        with self._intake_lock():
            _skip_early_messages(conversation, exchange)
            take_in(conversation, exchange, "turn")
        apply_forgotten_quietly(self._session)

    def transcript(self, where: Origin, messages: HostMessages) -> None:
        """Takes in what is new in a whole conversation, for a host that reports no single `turn`.

        The last message may lack its id now, and have it the next time.
        """
        conversation = self._conversation(where)
        with self._intake_lock():
            parsed = parse_messages(conversation, conversation.participant.speaker, messages)
            take_in(conversation, parsed, "transcript")
        apply_forgotten_quietly(self._session)

    def compact(self, where: Origin, messages: HostMessages) -> str:
        """Saves what a compaction of the context would lose, and says what is saved.

        It takes in new messages, and writes decisions to the log and work in progress to NOW.md.
        From then on, every line of memory may be given again.
        """
        conversation = self._conversation(where)
        sender, now = conversation.participant, clock.now(self._session.settings().timezone)
        with self._intake_lock():
            with conversation.marks() as marks:
                marks.reset(Mark.IN_CONTEXT)
                marks.reset(Mark.COMPACTED, [now.isoformat()])
                participants, known = marks.get(Mark.PARTICIPANT), marks.get(Mark.TEXT)
            # The messages do not say who wrote them, or who was listening then.
            is_owner_only = sender.is_owner and sender.is_alone and _GUEST not in participants
            was_private = "owner" in participants
            may_hear_all = sender.audience == "owner" or not was_private
            parsed = parse_messages(conversation, OWNER if is_owner_only else _GUEST, messages)
            # A last message with no reply is left to its turn, which will say who wrote it.
            awaits_turn = not is_owner_only and bool(parsed) and not parsed[-1].is_reply
            ready = parsed[:-1] if awaits_turn else parsed
            new = [message for message in ready if may_hear_all and message.text_hash not in known]
            try:
                take_in(conversation, parsed, "compaction", only=new)
            finally:
                early = (message for message in parsed[-_MOST_EARLY_MESSAGES:] if message in new)
                conversation.mark(Mark.EARLY, (message.text_hash for message in early))
                points = points_for_gist(conversation, parsed, is_owner_only)
                with self._session.call(sender.audience) as call:
                    report = save_gist(call, conversation, points, private=was_private)
        return report if may_hear_all else ""

    def memory_write(
        self, where: Origin, action: str, target: str, content: str, old_text: str = ""
    ) -> bool:
        """Makes the change in hot memory that the host has made in its own memory.

        Returns False if it is not the owner's turn, or if the conversation is not being recorded.
        """
        with self._call_in(where) as (call, conversation):
            is_wanted = action == "remove" or conversation.is_recording(call.settings.episodes)
            sender = conversation.participant
            if sender.is_unattended or not (sender.is_owner and is_wanted):
                return False
            if action != "remove" and content.strip():
                content = load_forgotten(call.session.repo.root).taken_from_message(content)
                if not content.strip():
                    return False
            mirror_write(call, action, target, content, old_text)
            return True

    def end(self, where: Origin) -> None:
        """Commits the conversation's episode, and forgets its window of recent messages."""
        # Its marks stay, since a conversation may be resumed.
        key = conversation_key(where)
        with self._session.call() as call:
            commit_due(call, ended=short_key(key))
            for audience in AUDIENCES:
                windows_of(self._session).end(key, audience)

    def _intake_lock(self) -> AbstractContextManager[object]:
        """Lets one process at a time take in messages. Never take it within a session's call."""
        return lock_of(self._session.repo, "conversations", "").acquire(poll_interval=0.01)

    def _conversation(self, origin: Origin) -> Conversation:
        with self._call_in(origin) as (_, conversation):
            return conversation

    @contextmanager
    def _call_in(
        self, origin: Origin, is_new_message: bool = False
    ) -> Iterator[tuple[Call, Conversation]]:
        """Works out the sender and the room, and opens a call with that room's audience."""
        key = conversation_key(origin)
        if origin.get("audience") not in (None, *AUDIENCES):
            raise VaultError("The audience is 'owner' or 'shared'. Use one of those.")
        # An event that names neither chat nor sender belongs to the latest message.
        if not (is_new_message or origin.get("chat") or origin.get("sender")):
            with open_marks(self._session, key) as marks:
                origin = marks.last_origin() or origin
        sender = participant_of(origin, load_participant_settings())
        with self._session.call(sender.audience) as call:
            if _is_owners_room(call, sender.room) and sender.audience == "shared":
                sender = replace(sender, room=default_room(sender))
            room = room_for(call, sender.room)
            found = identify(call, sender.project, sender.folder, is_fresh=is_new_message)
            call = in_project(call, found.project, sender.room)
            sender = replace(
                sender,
                room=room.name,
                audience=room.audience,
                project=call.project,
                given_project=sender.project,
                repository=found.repository,
            )
            present = {sender.audience} if sender.is_owner else {sender.audience, _GUEST}
            with open_marks(self._session, key) as marks:
                marks.save_origin(origin, call.sure_time())
                marks.add(Mark.PARTICIPANT, present - marks.get(Mark.PARTICIPANT))
            yield call, Conversation(self._session, key, sender)


def _before_recall(call: Call, conversation: Conversation, raw: str) -> tuple[str, str, bool]:
    """Forgets what the owner asks to have forgotten, and releases what they say anew.

    Returns the text to look up, a notice for the assistant, and whether it may be recorded.
    """
    text, sender = own_text(raw), conversation.participant
    if sender.is_unattended or not sender.is_owner:
        return text, "", False
    said = Message(OWNER, text, (), raw)
    if request := request_in(text, call.sentence_vectors, call.project):
        if is_unrecorded():
            raise DiskFullError("The disk is full. Free some space and ask again.")
        return "", carry_out(call, conversation, said, request), False
    is_off = OffTheRecord().leaves_out(raw)
    may_record = not is_off and conversation.is_recording(call.settings.episodes)
    if may_record and not is_unrecorded():
        release_said_anew(call, conversation, said)
    return text, notice_if_unsure(call, text), may_record


def _is_owners_room(call: Call, name: str) -> bool:
    """The hub is the owner's even before it has a note."""
    if room := find_room(rooms_of(call), name):
        return room.audience != "shared"
    return new_room(name, call.audience.name, call.settings).is_hub


def _skip_early_messages(conversation: Conversation, exchange: list[Message]) -> None:
    """Marks as taken in those messages of a turn that a compaction has brought already."""
    with conversation.marks() as marks:
        early, owners = marks.get(Mark.EARLY), marks.get(Mark.OWNERS_TEXT)
        # In a group, a compaction cannot tell that a message is the owner's, so it is taken again.
        repeats = [
            message
            for message in exchange
            if message.text_hash in early
            and (message.speaker != OWNER or message.text_hash in owners)
        ]
        marks.add(Mark.TAKEN_IN, (message.key for message in repeats))
        marks.reset(
            Mark.EARLY, early - {message.text_hash for message in exchange} if repeats else ()
        )
