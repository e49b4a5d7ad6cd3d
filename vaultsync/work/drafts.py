"""Drafts: what the assistant wrote for the person to read."""

from collections.abc import Iterator
from dataclasses import dataclass

from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.notebook.note_view import recent_texts, what_changed
from vaultsync.notes.daily import digest
from vaultsync.notes.encoding import without_control_characters
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import display_text, inert_body, inert_line, original_body
from vaultsync.notes.parse import is_marked_private
from vaultsync.outbox.message_text import escape_message
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Api, Call
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.session.note_fields import line_of, with_fields
from vaultsync.settings.config import Settings
from vaultsync.store.files import blob_id
from vaultsync.work import items
from vaultsync.work.board_writes import (
    Notification,
    add_item,
    calling,
    is_of_room,
    item_link,
    last_read,
    listed,
    require_shareable,
    retry_locked,
    save_note,
)
from vaultsync.work.items import Item, Kind, read_items

DRAFT = Kind(
    "draft",
    "draft",
    ("open", "accepted", "returned", "withdrawn"),
    {"ready": "open", "draft": "open", "approved": "accepted", "done": "accepted"}
    | {"sent": "accepted", "sent back": "returned", "rejected": "returned"}
    | {"archived": "withdrawn", "cancelled": "withdrawn"},
)


@dataclass(frozen=True)
class Draft(Item):
    """`room` is the room that wrote it, and `comment` what the person last said of it.
    `revision` changes with the body."""

    comment: str | None = None
    body: str = ""
    revision: str = ""


def read_drafts(cache: NoteCache, settings: Settings, audience: Audience) -> list[Draft]:
    return [
        Draft(**vars(item), comment=comment, body=body, revision=revision_of(body))
        for item, file in read_items(DRAFT, cache, settings, audience)
        for comment, body in [(line_of(file, "comment", audience), body_of(file, audience))]
    ]


def revision_of(body: str) -> str:
    return digest(body, size=8)


def body_of(file: NoteFile, audience: Audience) -> str:
    hidden = (it for it in file.note.entries if it.private and not audience.is_owner)
    skipped = {line for it in hidden for line in range(it.line, it.end_line + 1)}
    lines = list(enumerate(mask(file.text).split("\n"), 1))[file.note.frontmatter.end :]
    return original_body("\n".join(line for at, line in lines if at not in skipped).strip("\n"))


def problems(cache: NoteCache, settings: Settings, audience: Audience) -> Iterator[Problem]:
    return items.problems(DRAFT, cache, settings, audience, read_drafts(cache, settings, audience))


@dataclass(frozen=True)
class SavedDraft(Draft):
    """A draft after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


class Drafts(Api):
    """`room` is the room that the call comes from. A shared room narrows the audience."""

    def add(
        self,
        title: str,
        body: str,
        *,
        node: str | None = None,
        private: bool = False,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDraft:
        """`body` is Markdown. No editor runs any of it, and `show` gives it back as it came."""
        with calling(self._session, audience, room) as (call, room):
            added = add_item(
                call, DRAFT, title, {}, _stored(body), room=room, node=node, private=private
            )
            return _saved(call, added.uid, added.held)

    def show(self, draft: str, *, room: str | None = None, audience: str = "owner") -> Draft:
        with calling(self._session, audience, room) as (call, _):
            return DRAFT.find(_read(call), draft)

    def accept(
        self,
        draft: str,
        comment: str = "",
        *,
        expect: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDraft:
        """The room that wrote it hears of it at its next catch-up. Raises StaleError if it is
        answered already, or if its `revision` is no longer `expect`."""
        return self._answer(
            draft, "accepted", inert_line("comment", comment), expect, room, audience
        )

    def send_back(
        self,
        draft: str,
        comment: str,
        *,
        expect: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDraft:
        """The room that wrote it hears the comment at its next catch-up."""
        said = inert_line("comment", comment, needed=True)
        return self._answer(draft, "returned", said, expect, room, audience)

    def _answer(
        self,
        name: str,
        state: str,
        comment: str,
        expect: str | None,
        room: str | None,
        audience: str,
    ) -> SavedDraft:
        with calling(self._session, audience, room) as (call, room):
            require_shareable(call, is_marked_private(comment))

            def attempt() -> SavedDraft:
                draft = DRAFT.find(_read(call), name)
                if draft.state != "open":
                    raise StaleError(f"Draft {draft.uid} is {draft.state} already.")
                if expect not in (None, draft.revision):
                    raise _reworded(call, draft, expect)
                file, verb = last_read(call, draft.path), state.replace("returned", "sent back")
                said = escape_message(display_text(comment))
                text = f"Draft {verb}: {item_link(call, draft)}. {said}".strip()
                # A revised draft may be sent back again, in the same words.
                key = f"{state}:{draft.uid}:{blob_id(file.text.encode())[:8]}"
                private = draft.private or is_marked_private(comment)
                fields = {"uid": draft.uid, "state": state, "comment": comment}
                held = save_note(
                    call,
                    file,
                    lambda text: with_fields(with_fields(text, fields), _marks(private, draft)),
                    f"draft: {draft.uid} open -> {state}",
                    room=room,
                    news=Notification(draft.room, text, key, draft.uid, private, wake=False),
                )
                return _saved(call, draft.path, held)

            return retry_locked(call, attempt)

    def revise(
        self, draft: str, body: str, *, room: str | None = None, audience: str = "owner"
    ) -> SavedDraft:
        """Replaces the body of one that was sent back, which then waits for the person again."""
        stored = _stored(body)
        with calling(self._session, audience, room) as (call, room):
            require_shareable(call, is_marked_private(*stored.split("\n")))

            def attempt() -> SavedDraft:
                found = DRAFT.find(_read(call), draft)
                if found.state != "returned":
                    raise VaultError(
                        f"Draft {found.uid} is {found.state}, and only one that was sent back "
                        "can be revised. Add a new draft."
                    )

                def edit(text: str) -> str:
                    front = "\n".join(text.split("\n")[: read_frontmatter(text).end])
                    # A paragraph of tags in the old body may be what made it private.
                    marks = {"private": True} if found.private else {}
                    return with_fields(f"{front}\n\n{stored}\n", {"state": "open", **marks})

                subject = f"draft: {found.uid} returned -> open"
                held = save_note(call, last_read(call, found.path), edit, subject, room=room)
                return _saved(call, found.path, held)

            return retry_locked(call, attempt)

    # Last, since its name hides the built-in from the annotations below it.
    def list(
        self,
        *,
        state: str | None = None,
        node: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Draft]:
        """The open ones, unless `state` is another or `all`. A room gets those that it wrote."""
        with calling(self._session, audience, room) as (call, room):
            drafts = listed(call, DRAFT, _read(call), state, node)
            return [it for it in drafts if is_of_room(room, it.room)]


def _reworded(call: Call, draft: Draft, revision: str | None) -> StaleError:
    bodies = (
        body_of(NoteFile(draft.path, it), call.audience) for it in recent_texts(call, draft.path)
    )
    read = next((it for it in bodies if revision_of(it) == revision), "")
    return StaleError(
        f"Draft {draft.uid} has changed since you read it, so nothing was done. Read it again.\n"
        + what_changed(call, read, draft.body)
    )


def _marks(private: bool, draft: Draft) -> dict[str, bool]:
    return {"private": True} if private and not draft.private else {}


def _stored(body: str) -> str:
    text = without_control_characters(body)
    if not text.strip():
        raise VaultError("The draft is empty, so nothing was written. Give its text.")
    return inert_body(text.strip("\n"))


def _read(call: Call) -> list[Draft]:
    return read_drafts(call.session.note_cache, call.settings, call.audience)


def _saved(call: Call, name: str, held: Problem | None) -> SavedDraft:
    return SavedDraft(**vars(DRAFT.find(_read(call), name)), held=held)
