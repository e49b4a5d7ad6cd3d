"""Drafts, and `vault.drafts`. The assistant writes one, and the person accepts or returns it."""

from dataclasses import dataclass

from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.hashing import short_hash
from vaultsync.notebook.note_view import recent_texts, what_changed
from vaultsync.notes.encoding import without_control_characters
from vaultsync.notes.encrypted_text import opened_text
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import display_text, original_body
from vaultsync.notes.parse import is_marked_private
from vaultsync.outbox.message_text import escape_message
from vaultsync.privacy.secrets import mask
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.decrypter import Decrypter
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import FieldReader, with_fields
from vaultsync.session.room_audience import RoomApi
from vaultsync.store.files import blob_id
from vaultsync.work.board_writes import (
    Notification,
    add_item,
    change_item,
    item_link,
    last_read,
    save_note,
)
from vaultsync.work.items import Item, Kind, involves_caller, read_items, require_shareable


@dataclass(frozen=True)
class Draft(Item):
    """A text for the person to read. `room` is the room that wrote it, and `comment` what the
    person last said of it. `revision` changes with the body."""

    comment: str | None = None
    body: str = ""
    revision: str = ""


@dataclass(frozen=True)
class SavedDraft(Draft):
    """A draft after a write. `held` says why the saved text is not committed yet."""

    held: Problem | None = None


def read_drafts(call: Call) -> list[Draft]:
    drafts = []
    for item, file in read_items(call, DRAFT):
        comment, body = FieldReader(file, call.audience).joined("comment"), _body_of(call, file)
        drafts.append(
            Draft(**vars(item), comment=comment, body=body, revision=short_hash(body, size=8))
        )
    return drafts


DRAFT: Kind[Draft, SavedDraft] = Kind(
    "draft",
    "draft",
    ("open", "accepted", "returned", "withdrawn"),
    {"ready": "open", "draft": "open", "approved": "accepted", "done": "accepted"}
    | {"sent": "accepted", "sent back": "returned", "rejected": "returned"}
    | {"archived": "withdrawn", "cancelled": "withdrawn"},
    read_drafts,
    SavedDraft,
)


def _body_of(call: Call, file: NoteFile) -> str:
    """Returns the body as it was given, less secrets and the lines that the call may not see."""
    hidden = (entry for entry in file.note.entries if entry.private and not call.audience.is_owner)
    skipped = {line for entry in hidden for line in entry.span}
    text = mask(file.opened or file.text)
    lines = list(enumerate(text.split("\n"), 1))[file.note.frontmatter.end :]
    return original_body("\n".join(line for at, line in lines if at not in skipped).strip("\n"))


def _body_to_store(call: Call, body: str) -> str:
    text = without_control_characters(body)
    if not text.strip():
        raise VaultError("The draft is empty, so nothing was written. Give its text.")
    return Screener(call).body(text.strip("\n"))


def _answer(call: Call, name: str, state: str, comment: str, expect: str | None) -> SavedDraft:
    """Records that the person accepted or returned a draft, and tells the room that wrote it."""
    screener = Screener(call)
    comment = screener.line("comment", comment, needed=state == "returned")
    shown = display_text(opened_text(comment, Decrypter(call.session.repo)))
    is_comment_private = is_marked_private(comment) or screener.is_private(comment)
    require_shareable(call, is_comment_private)

    def record(draft: Draft) -> Problem | None:
        if draft.state != "open":
            raise StaleError(f"Draft {draft.uid} is {draft.state} already.")
        if expect not in (None, draft.revision):
            raise _changed_error(call, draft, expect)
        file, verb = last_read(call, draft.path), state.replace("returned", "sent back")
        text = f"Draft {verb}: {item_link(draft)}. {escape_message(shown)}".strip()
        # The key depends on the note, since a revised draft may be sent back in the same words.
        key = f"{state}:{draft.uid}:{blob_id(file.text.encode())[:8]}"
        private = draft.private or is_comment_private
        notify = Notification(draft.room, text, key, draft.uid, private, wake=False)
        fields: dict[str, str | bool] = {"uid": draft.uid, "state": state, "comment": comment}
        if private and not draft.private:
            fields["private"] = True
        subject = f"draft: {draft.uid} open -> {state}"
        return save_note(call, file, lambda old: with_fields(old, fields), subject, notify=notify)

    return change_item(call, DRAFT, name, record)


def _changed_error(call: Call, draft: Draft, revision: str | None) -> StaleError:
    bodies = (
        _body_of(call, call.notes.of(draft.path, text)) for text in recent_texts(call, draft.path)
    )
    body_read = next((body for body in bodies if short_hash(body, size=8) == revision), "")
    return StaleError(
        f"Draft {draft.uid} has changed since you read it, so nothing was done. Read it again.\n"
        + what_changed(call, body_read, draft.body)
    )


class Drafts(RoomApi):
    """`room` is the room that the call comes from. A shared room narrows the audience."""

    def add(
        self,
        title: str,
        body: str,
        *,
        node: str | None = None,
        private: bool | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDraft:
        """Adds a draft. No editor runs any of its Markdown `body`, which `show` returns intact."""
        with self._call(room, audience) as call:
            body, private = _body_to_store(call, body), call.makes_private(private)
            return add_item(call, DRAFT, title, {}, body, node, private)

    def show(self, draft: str, *, room: str | None = None, audience: str = "owner") -> Draft:
        """Returns the draft with that uid, path, link or title."""
        with self._call(room, audience) as call:
            return DRAFT.find(call, draft)

    def accept(
        self,
        draft: str,
        comment: str = "",
        *,
        expect: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDraft:
        """Accepts a draft. The room that wrote it is told at its next catch-up.

        Raises StaleError if it is answered already, or if its `revision` is no longer `expect`.
        """
        with self._call(room, audience) as call:
            return _answer(call, draft, "accepted", comment, expect)

    def send_back(
        self,
        draft: str,
        comment: str,
        *,
        expect: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> SavedDraft:
        """Sends a draft back. The room that wrote it gets the comment at its next catch-up."""
        with self._call(room, audience) as call:
            return _answer(call, draft, "returned", comment, expect)

    def revise(
        self, draft: str, body: str, *, room: str | None = None, audience: str = "owner"
    ) -> SavedDraft:
        """Replaces the body of a draft that was sent back, which then waits on the person again."""

        def rewrite(item: Draft) -> Problem | None:
            if item.state != "returned":
                raise VaultError(
                    f"Draft {item.uid} is {item.state}, and only one that was sent back "
                    "can be revised. Add a new draft."
                )

            def edit(text: str) -> str:
                front = "\n".join(text.split("\n")[: read_frontmatter(text).end])
                # A paragraph of tags in the old body may be what made it private.
                privacy = (
                    {"private": True} if item.private or Screener(call).is_private(body) else {}
                )
                return with_fields(f"{front}\n\n{body}\n", {"state": "open", **privacy})

            file, subject = last_read(call, item.path), f"draft: {item.uid} returned -> open"
            return save_note(call, file, edit, subject)

        with self._call(room, audience) as call:
            body = _body_to_store(call, body)
            require_shareable(call, is_marked_private(*body.split("\n")))
            return change_item(call, DRAFT, draft, rewrite)

    # This is last, since its name hides the built-in from the annotations below it.
    def list(
        self,
        *,
        state: str | None = None,
        node: str | None = None,
        room: str | None = None,
        audience: str = "owner",
    ) -> list[Draft]:
        """Lists the open drafts, or those in `state`, or `all`. A room gets those that it wrote."""
        with self._call(room, audience) as call:
            drafts = DRAFT.select(call, state, node)
            return [draft for draft in drafts if involves_caller(call, draft.room)]
