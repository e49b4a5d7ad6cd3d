"""`vault.conversations`: the turns of an assistant's conversation, whichever host runs it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from vaultsync import clock
from vaultsync.chat import conversation
from vaultsync.chat.conversation import (
    HostMessages,
    Message,
    conversation_of,
    read_messages,
    spoken,
    talk_of,
)
from vaultsync.chat.gist import save_gist
from vaultsync.chat.host_memory import mirror
from vaultsync.chat.intake import for_the_gist, is_listening, take_in
from vaultsync.chat.memory_block import tell
from vaultsync.chat.participants import (
    Origin,
    Participant,
    default_room,
    load_participant_settings,
    participant_of,
)
from vaultsync.errors import VaultError
from vaultsync.memory.episodes.episode_commits import commit_due
from vaultsync.memory.recall.window import ASSISTANT, OWNER, windows_of
from vaultsync.privacy.audience import AUDIENCES
from vaultsync.session.call import Api, Call
from vaultsync.session.room_audience import find_room, in_room, new_room, room_for, rooms_of
from vaultsync.store.database import lock_of, opened

_GUEST = "guest"
# A host may report a turn in the background, after the compaction that already had its messages.
_MAY_AWAIT_A_TURN = 40


class Conversations(Api):
    """Every call may be repeated. `until` is the `time.time()` at which the caller stops waiting:
    what would be told later than that stays untold."""

    def seat(self, where: Origin) -> Participant:
        """The room, the audience, and whether the owner speaks."""
        with self._seated(where) as (_, seat):
            return seat

    def start(
        self,
        where: Origin,
        *,
        keeps: bool = False,
        characters: int | None = None,
        until: float | None = None,
    ) -> str:
        """Hot memory and the room's news, for a context that is new or, if it `keeps`, resumed."""
        if not keeps:
            with opened(self._session.repo) as database:
                conversation.drop(database, talk_of(where), "told")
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
        """The block to put before a message: hot memory, recall and the catch-up.

        It lacks what the host has `injected` and, if it `keeps` earlier blocks, what those said.
        """
        talk = talk_of(where)
        with self._seated(where, is_new_message=True) as (call, seat):
            return tell(
                *(call, talk, seat.room, spoken(message)),
                project=seat.project,
                injected=injected,
                keeps=keeps,
                request=conversation.hashed(talk, id) if id else None,
                characters=characters,
                until=until,
            )

    def turn(self, where: Origin, message: str, reply: str, *, id: str | None = None) -> None:
        """Posts both in the room. If the message is the owner's, keeps both and learns from it.

        With no `id`, the same two texts count once a day.
        """
        talk, texts = talk_of(where), (spoken(message), spoken(reply))
        with self._seated(where) as (call, seat):
            name = id or [seat.speaker, *texts, str(call.now.date())]
        pair = [
            Message(
                by, text, (conversation.hashed(talk, name, by == ASSISTANT, text),), whole, id or ""
            )
            for by, text, whole in zip(
                (seat.speaker, ASSISTANT), texts, (message, reply), strict=True
            )
        ]
        with self._alone():
            with opened(self._session.repo) as database:
                early = conversation.of(database, talk, "early")
                # In a group, a compaction cannot tell that a message is the owner's.
                own = conversation.of(database, talk, "own")
                had = [it for it in pair if it.wording in (own if it.speaker == OWNER else early)]
                had = [it for it in had if it.wording in early]
                conversation.add(database, talk, "taken", (it.keys[0] for it in had))
                conversation.drop(database, talk, "early")
                conversation.add(
                    database, talk, "early", early - {m.wording for m in pair} if had else ()
                )
            take_in(self._session, talk, seat, pair, "turn")

    def transcript(self, where: Origin, messages: HostMessages) -> None:
        """For a host that gives the whole conversation in place of a `turn`: takes in what is new.

        The last message may lack its id now, and have it the next time.
        """
        talk, seat = talk_of(where), self.seat(where)
        with self._alone():
            read = read_messages(where, seat.speaker, messages)
            take_in(self._session, talk, seat, read, "transcript")

    def compact(self, where: Origin, messages: HostMessages) -> str:
        """Takes in what is new, saves decisions to the log and work in progress to NOW.md, and
        says what is saved. From then on nothing counts as told."""
        talk, seat, repo = talk_of(where), self.seat(where), self._session.repo
        now = clock.now(self._session.settings().timezone)
        with self._alone():
            with opened(repo) as database:
                conversation.drop(database, talk, "told")
                conversation.drop(database, talk, "compacted")
                conversation.add(database, talk, "compacted", [now.isoformat()])
                seats, known = (
                    conversation.of(database, talk, "seat"),
                    conversation.of(database, talk, "text"),
                )
            # The messages do not say who wrote them, or who was listening then.
            is_all_own = seat.is_owner and seat.is_alone and _GUEST not in seats
            read = read_messages(where, OWNER if is_all_own else _GUEST, messages)
            # Who wrote a message that awaits its answer will be known from its turn.
            is_open = not is_all_own and bool(read) and read[-1].speaker != ASSISTANT
            new = [it for it in read[: -1 if is_open else None] if it.wording not in known]
            new = new if seat.audience == "owner" or "owner" not in seats else []
            try:
                take_in(self._session, talk, seat, read, "compaction", only=new)
            finally:
                with opened(repo) as database:
                    early = (it.wording for it in read[-_MAY_AWAIT_A_TURN:] if it in new)
                    conversation.add(database, talk, "early", early)
                said = for_the_gist(self._session, talk, seat, read, is_all_own)
                with self._session.call(seat.audience) as call:
                    saved = save_gist(call, talk, seat.room, said, private="owner" in seats)
        return saved if seat.audience == "owner" or "owner" not in seats else ""

    def memory_write(
        self, where: Origin, action: str, target: str, content: str, old_text: str = ""
    ) -> bool:
        """Mirrors a write to the host's own memory. Says False if it is not the owner's turn,
        or if what is said there is left out."""
        with self._seated(where) as (call, seat):
            is_wanted = action == "remove" or is_listening(call, talk_of(where), seat)
            if seat.is_owner and is_wanted:
                mirror(call, action, target, content, old_text)
            return seat.is_owner and is_wanted

    def end(self, where: Origin) -> None:
        """Commits its episode and drops the window. What was told is kept, since a conversation
        may be resumed."""
        with self._session.call() as call:
            commit_due(call, ended=conversation_of(talk_of(where)))
            for audience in AUDIENCES:
                windows_of(self._session).end(talk_of(where), audience)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Taken before the session's lock, never within it."""
        with lock_of(self._session.repo, "conversations", "").acquire(poll_interval=0.01):
            yield

    @contextmanager
    def _seated(
        self, where: Origin, is_new_message: bool = False
    ) -> Iterator[tuple[Call, Participant]]:
        """An event that names neither chat nor sender belongs to the latest message."""
        talk, repo = talk_of(where), self._session.repo
        if where.get("audience") not in (None, *AUDIENCES):
            raise VaultError("The audience is 'owner' or 'shared'. Use one of those.")
        if not (is_new_message or where.get("chat") or where.get("sender")):
            with opened(repo) as database:
                where = conversation.last_place(database, talk) or where
        seat = participant_of(where, load_participant_settings())
        with self._session.call(seat.audience) as call:
            room = find_room(rooms_of(call), seat.room)
            is_closed = room.audience != "shared" if room else _is_hub(call, seat.room)
            if is_closed and seat.audience == "shared":
                seat = replace(seat, room=default_room(where, seat))
            room = room_for(call, seat.room)
            seat = replace(seat, room=room.name, audience=room.audience)
            seen = {seat.audience, *[_GUEST] * (not seat.is_owner)}
            with opened(repo) as database:
                conversation.note_place(database, talk, where, call.now.timestamp())
                conversation.add(
                    database, talk, "seat", seen - conversation.of(database, talk, "seat")
                )
            yield in_room(call, seat.room), seat


def _is_hub(call: Call, name: str) -> bool:
    return new_room(name, call.audience.name, call.settings).is_hub
