"""`vault.rooms`."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from vaultsync.errors import VaultError
from vaultsync.memory.recall.api import context_for
from vaultsync.memory.recall.context import Context, budget_named
from vaultsync.notes.encoding import one_line
from vaultsync.notes.stored_sentences import LEFT_OUT
from vaultsync.outbox import queue
from vaultsync.outbox.notify import Delivered, deliver
from vaultsync.plans.by_date import memories_by_date
from vaultsync.privacy.audience import Audience
from vaultsync.rooms import news, posts
from vaultsync.rooms.news import Catchup
from vaultsync.rooms.posts import Posted
from vaultsync.rooms.room_note import room_locked, write_audience
from vaultsync.session.call import Api, Call
from vaultsync.session.room_audience import Room, find_room, in_room, new_room, room_for, rooms_of
from vaultsync.store.forgotten_record import load_forgotten


def context_in(
    call: Call,
    room: str,
    request: str | None,
    message: str,
    conversation: str | None,
    profile: str,
    characters: int | None,
) -> Context:
    """Builds a context with the room's news. Only the news that fits into it counts as seen."""
    with room_locked(call, room) as place:
        call = in_room(call, place)
        with news.pending_news(call, place, request) as batch:
            size = call.settings.context.characters if characters is None else characters
            items = news.as_items(batch.news, budget_named(profile, size))
            conversation = conversation or place.conversation
            dated = memories_by_date(call, message)
            context = context_for(call, message, conversation, profile, characters, dated, items)
            kept = {(line.text, line.source) for line in context.lines if line.section == "news"}
            pairs = zip(batch.news, items, strict=True)
            batch.taken += (line for line, item in pairs if (item.text, item.source) in kept)
            return context


class Rooms(Api):
    """A room is made on first use, with the call's audience. A shared room narrows any call."""

    @contextmanager
    def _locked(self, name: str, audience: str, make: bool = True) -> Iterator[tuple[Call, Room]]:
        with self._session.call(audience) as call, room_locked(call, name, make) as room:
            yield in_room(call, room), room

    def post(
        self,
        room: str,
        text: str,
        *,
        speaker: str = "me",
        id: str | None = None,
        audience: str = "owner",
    ) -> Posted:
        """Spools a message, acts on its markers and, if the person speaks, on "I did it".

        A message with the `id` of an earlier one in that room counts once.
        """
        text, id = posts.checked(text), one_line(id or "") or secrets.token_hex(8)
        repo = self._session.repo
        text = load_forgotten(repo.root).taken_from_message(text).strip() or LEFT_OUT
        with self._locked(room, audience) as (call, place):
            posted, keys = posts.post(call, place, text, speaker, id)
            news.start_listening(call, place)
        woken, unsent = (queue.rooms_with(repo, state, keys) for state in ("sent", "waiting"))
        return replace(posted, woken=woken, unsent=unsent)

    def catchup(
        self, room: str, *, peek: bool = False, request: str | None = None, audience: str = "owner"
    ) -> Catchup:
        """Returns what changed for the room since its last catch-up. A `peek` leaves it unseen.

        For a day, a call with the same `request` id gets the same answer.
        """
        with self._locked(room, audience, make=not peek) as (call, place):
            return news.catch_up(call, place, request, peek)

    def add(self, room: str, *, audience: str = "owner") -> Room:
        """Adds a room with that audience. If it exists with the same one, nothing changes."""
        with self._locked(room, audience) as (call, place):
            if place.audience != audience:
                raise VaultError(
                    f"The room {place.name} is there already, and is {place.audience}. "
                    "`vaultsync room set` changes that."
                )
            news.start_listening(call, place)
            return place

    def set(self, room: str, to: str, *, audience: str = "owner") -> Room:
        """Makes it an `owner` or a `shared` room. What was said in private stays private."""
        with self._session.call(audience) as call:
            if not call.audience.is_owner:
                raise VaultError("Only the owner can change who listens in a room.")
            name = Audience.named(to, call.settings).name
            place = find_room(rooms_of(call), room) or new_room(room, name, call.settings)
            write_audience(call, replace(place, audience=name), f"room: set to {name},")
            return room_for(call, room)

    def flush(self, *, force: bool = True) -> Delivered:
        """Finishes posts that were cut short, and sends what waits in the outbox. Without `force`,
        a wake-up that has failed waits for its time."""
        with self._session.call(quiet=True) as call:
            keys = posts.finish_posts(call)
        # Their wake-ups were tried as that call ended.
        sent = queue.rooms_with(self._session.repo, "sent", keys)
        done = deliver(self._session, force)
        return replace(done, sent=[*sent, *done.sent])

    # Last, since its name hides the built-in from the annotations below it.
    def list(self, *, audience: str = "owner") -> list[Room]:
        """Lists the rooms that have a note. The shared audience gets only the shared ones."""
        with self._session.call(audience) as call:
            return [r for r in rooms_of(call) if call.audience.is_owner or r.audience == "shared"]
