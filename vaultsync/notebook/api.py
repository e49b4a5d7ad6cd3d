"""`vault.notes`: reads and writes whole notes."""

import builtins
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from vaultsync.disk.editors import dialect_of
from vaultsync.disk.file_kinds import is_document
from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.memory.hot.eviction import write_within_cap
from vaultsync.notebook.note_access import (
    accessible_paths,
    checked_path,
    document_text,
    existing_note,
    missing_error,
    note_path,
    require_writable,
    spelled_path,
    stored_text,
)
from vaultsync.notebook.note_edits import checked_text, with_addition, with_visible_text
from vaultsync.notebook.note_history import DeletedNote, NoteVersion, deleted_notes, note_versions
from vaultsync.notebook.note_links import (
    Attachment,
    Backlink,
    Links,
    LinkTarget,
    NoteLink,
    parse_link,
    read_attachment,
)
from vaultsync.notebook.note_view import VisibleText, stale_error, visible_text
from vaultsync.notebook.private_additions import own_section, with_additions_private
from vaultsync.notes.daily import blank_day
from vaultsync.notes.dates import date_of_path
from vaultsync.notes.generated import is_generated
from vaultsync.notes.links import name_of
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import is_under, shared_audience
from vaultsync.rules.change import Finding
from vaultsync.rules.filing import is_daily_note
from vaultsync.session.call import Api, Call, counted, with_audience
from vaultsync.session.note_fields import with_fields
from vaultsync.store.files import blob_id


@dataclass(frozen=True)
class NoteText:
    """`text` is what the audience may see, with secrets masked. `version` names that text."""

    path: str
    text: str
    version: str
    title: str
    private: bool
    generated: bool


@dataclass(frozen=True)
class SavedNote:
    """`version` is the new one. `held` says why the saved text is not committed yet."""

    path: str
    version: str
    changed: bool
    held: Problem | None = None
    warnings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class ListedNote:
    """A note in a folder's listing."""

    path: str
    title: str


class Notes(Api):
    """A note that the audience may not see raises MissingError, as one that is not there does."""

    def read(self, path: str, *, audience: str = "owner") -> NoteText:
        """The note's text, and the version to give to `replace`. `.md` may be left out.

        Of a PDF, Word, HTML or text file it gives the text that is searched, as `generated`.
        """
        with self._session.call(audience) as call:
            if is_document(path):
                return _read_document(call, path)
            path, text = existing_note(call, path)
            visible = visible_text(call, path, text)
            private = not shared_audience(call.settings).sees(path, parse_note(path, text).private)
            title = parse_note(path, visible.text).title
            return NoteText(path, visible.text, visible.version, title, private, is_generated(text))

    def append(
        self,
        path: str,
        text: str,
        heading: str | None = None,
        *,
        private: bool | None = None,
        audience: str = "owner",
    ) -> SavedNote:
        """Adds Markdown at the end of the note or of a section. A missing one is made.

        If it is `private`, so is a new note, or else what is added to a shared one.
        """
        with self._session.call(audience) as call:
            path = spelled_path(call, path)
            addition, day = checked_text(path, text), date_of_path(path)
            is_daily = day and is_daily_note(path, call.settings.layout)
            blank = blank_day(day, call.settings) if day and is_daily else ""

            def change(old: VisibleText) -> str:
                before, hide = old.text or blank, call.makes_private(private)
                section = own_section(path, before, heading) if hide else heading
                after = with_addition(before, addition, section)
                return _made_private(call, path, before, after) if hide else after

            return _write(call, path, change, "append")

    def replace(
        self,
        path: str,
        text: str,
        *,
        version: str | None,
        private: bool | None = None,
        audience: str = "owner",
    ) -> SavedNote:
        """Replaces the note's text. Lines that the audience cannot see stay where they are.

        Raises StaleError unless the note is still at the `version` that was read, or, with None,
        unless it is new. `private` is as in `append`.
        """
        with self._session.call(audience) as call:
            path = spelled_path(call, path)
            new = checked_text(path, text)
            if version is not None:
                existing_note(call, path)

            def change(old: VisibleText) -> str:
                if version is None and old.stored:
                    raise StaleError(
                        f"{path} exists already, so nothing was written. "
                        "Read it, and give its version to replace it."
                    )
                if version is not None and version != old.version:
                    raise stale_error(call, path, old, version, new)
                hide = call.makes_private(private)
                return _made_private(call, path, old.text, new) if hide else new

            return _write(call, path, change, "add" if version is None else "replace")

    def resolve(
        self, link: str, from_path: str = "", *, markdown: bool = False, audience: str = "owner"
    ) -> LinkTarget | None:
        """Where a link leads. None if it leads nowhere, or out of the vault.

        `link` is a wikilink or embed, with or without its brackets. With `markdown`, it is the
        address in `[label](address)`.
        """
        with self._session.call(audience) as call:
            parsed = parse_link(link, markdown, dialect_of(call.session.repo.root))
            source = note_path(from_path) if from_path else ""
            if not parsed:
                return None
            return call.read(lambda index: Links(call, index).resolve(parsed, source))

    def links(self, path: str, *, audience: str = "owner") -> builtins.list[NoteLink]:
        """The links in the note, each with where it leads."""
        with self._session.call(audience) as call:
            path, _ = existing_note(call, path)
            return call.read(lambda index: Links(call, index).outgoing(path))

    def backlinks(self, path: str, *, audience: str = "owner") -> builtins.list[Backlink]:
        """The entries of other notes that link to it. Generated lists are left out."""
        with self._session.call(audience) as call:
            path, _ = existing_note(call, path)
            return call.read(lambda index: Links(call, index).backlinks(path))

    def versions(
        self, path: str, *, limit: int = 20, audience: str = "owner"
    ) -> builtins.list[NoteVersion]:
        """Its commits, newest first and through renames. The owner may name a deleted note."""
        with self._session.call(audience) as call:
            path = (
                spelled_path(call, path) if call.audience.is_owner else existing_note(call, path)[0]
            )
            if not accessible_paths(call, [path]):
                raise missing_error(path)
            return note_versions(call, path, counted(limit))

    def deleted(self, *, episodes: bool = True) -> builtins.list[DeletedNote]:
        """For the owner: the notes that were deleted, not moved. The latest come first.

        It is far quicker without `episodes`, the notes of conversations.
        """
        with self._session.call() as call:
            return deleted_notes(call, episodes)

    def attachment(self, path: str, *, audience: str = "owner") -> Attachment:
        """A picture, recording or document. `shared` gets one if only public lines link to it."""
        with self._session.call(audience) as call:
            path = checked_path(path)
            if not call.read(lambda index: Links(call, index).shows_attachment(path)):
                raise missing_error(path, "attachment")
            return read_attachment(call, path)

    def list(self, folder: str = "", *, audience: str = "owner") -> builtins.list[ListedNote]:
        """The notes in a folder and below it, by path."""
        with self._session.call(audience) as call:
            place = "" if folder in ("", ".", "/") else checked_path(folder.rstrip("/"))
            titles = call.read(lambda index: {n.path: n.title for n in index.view.notes.values()})
            inside = (path for path in titles if not place or is_under(path, place))
            paths = sorted(path for path in inside if not is_document(path))
            return [ListedNote(path, titles[path]) for path in accessible_paths(call, paths)]


def _read_document(call: Call, path: str) -> NoteText:
    text, private = document_text(call, path), True
    # While the privacy settings are in doubt, nothing is shared.
    with suppress(VaultError):
        private = path not in with_audience(call, "shared").read(lambda index: index.view.documents)
    return NoteText(path, text, blob_id(text.encode())[:12], name_of(path), private, True)


def _made_private(call: Call, path: str, old: str, new: str) -> str:
    """A new note is private as a whole, unless it is one that every audience writes to."""
    layout, shared = call.settings.layout, replace(call.audience, name="shared")
    if not shared.sees(path, parse_note(path, new).private):
        return new
    if old.strip() or path in layout.hot or is_daily_note(path, layout):
        return with_additions_private(path, old, new)
    return with_fields(new, {"private": True})


def _write(call: Call, path: str, change: Callable[[VisibleText], str], verb: str) -> SavedNote:
    """`change` turns the text that the audience sees into the text that it should see."""
    require_writable(call, path)

    def edit(text: str) -> str:
        old = visible_text(call, path, text)
        new = change(old)
        return text if new == old.text else with_visible_text(call, path, old, new)

    if not call.settings.keys:
        # The screener may have to make the vault's first key, which it cannot do within a write.
        edit(stored_text(call, path) or "")
    saved, _ = write_within_cap(call, {path: edit}, f"note: {verb}")
    after = visible_text(call, path, stored_text(call, path) or "")
    warnings = saved.warnings if call.audience.is_owner else ()
    return SavedNote(path, after.version, path in saved.lines, saved.held, warnings)
