"""`vault.notes`."""

import builtins
from collections.abc import Callable
from dataclasses import dataclass

from vaultsync.errors import Problem, StaleError
from vaultsync.memory.hot.eviction import write_within_cap
from vaultsync.notebook import note_access
from vaultsync.notebook.note_edits import appended, cleaned, rewritten
from vaultsync.notebook.note_history import NoteVersion, note_versions
from vaultsync.notebook.note_links import (
    Attachment,
    Backlink,
    Links,
    LinkTarget,
    NoteLink,
    link_in,
    read_attachment,
)
from vaultsync.notebook.note_view import VisibleText, stale_error, visible_text
from vaultsync.notes.daily import blank_day
from vaultsync.notes.dates import date_of_path
from vaultsync.notes.generated import is_generated
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import is_under, shared_audience
from vaultsync.rules.change import Finding
from vaultsync.rules.filing import is_daily_note
from vaultsync.session.call import Api, Call, counted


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
    path: str
    title: str


class Notes(Api):
    """A note that the audience may not see raises MissingError, as one that is not there does."""

    def read(self, path: str, *, audience: str = "owner") -> NoteText:
        with self._session.call(audience) as call:
            path, text = _existing(call, path)
            shown, is_marked = visible_text(call, path, text), parse_note(path, text).private
            private = not shared_audience(call.settings).sees(path, is_marked)
            title = parse_note(path, shown.text).title
            return NoteText(path, shown.text, shown.version, title, private, is_generated(text))

    def append(
        self, path: str, text: str, heading: str | None = None, *, audience: str = "owner"
    ) -> SavedNote:
        """Adds Markdown at the end of the note or of a section. What is missing is made."""
        with self._session.call(audience) as call:
            path = note_access.note_path(path)
            addition, day = cleaned(path, text), date_of_path(path)
            is_daily = day and is_daily_note(path, call.settings.layout)
            blank = blank_day(day, call.settings) if day and is_daily else ""
            return _write(
                call, path, lambda old: appended(old.text or blank, addition, heading), "append"
            )

    def replace(
        self, path: str, text: str, *, version: str | None, audience: str = "owner"
    ) -> SavedNote:
        """Raises StaleError unless the note is still at the `version` that was read; with None,
        unless it is new. Lines that the audience cannot see stay where they are."""
        with self._session.call(audience) as call:
            path = note_access.note_path(path)
            new = cleaned(path, text)
            if version is not None:
                _existing(call, path)

            def change(old: VisibleText) -> str:
                if version is None and old.stored:
                    raise StaleError(
                        f"{path} exists already, so nothing was written. "
                        "Read it, and give its version to replace it."
                    )
                if version is not None and version != old.version:
                    raise stale_error(call, path, old, version, new)
                return new

            return _write(call, path, change, "add" if version is None else "replace")

    def resolve(
        self, link: str, from_path: str = "", *, markdown: bool = False, audience: str = "owner"
    ) -> LinkTarget | None:
        """`link` is a wikilink or embed, with or without its brackets; with `markdown`, the
        address in `[label](address)`. None if it leads nowhere, or out of the vault."""
        with self._session.call(audience) as call:
            found = link_in(link, markdown)
            source = note_access.note_path(from_path) if from_path else ""
            return call.read(lambda it: Links(call, it).resolve(found, source)) if found else None

    def links(self, path: str, *, audience: str = "owner") -> builtins.list[NoteLink]:
        with self._session.call(audience) as call:
            path, _ = _existing(call, path)
            return call.read(lambda it: Links(call, it).leaving(path))

    def backlinks(self, path: str, *, audience: str = "owner") -> builtins.list[Backlink]:
        """The entries of other notes that link to it. Generated lists are left out."""
        with self._session.call(audience) as call:
            path, _ = _existing(call, path)
            return call.read(lambda it: Links(call, it).arriving(path))

    def versions(
        self, path: str, *, limit: int = 20, audience: str = "owner"
    ) -> builtins.list[NoteVersion]:
        """Newest first, through renames. The owner also gets those of a deleted note."""
        with self._session.call(audience) as call:
            path = (
                note_access.note_path(path) if call.audience.is_owner else _existing(call, path)[0]
            )
            if not note_access.accessible_paths(call, [path]):
                raise note_access.missing_error(path)
            return note_versions(call, path, counted(limit))

    def attachment(self, path: str, *, audience: str = "owner") -> Attachment:
        """A picture, recording or document. `shared` gets one if only public lines link to it."""
        with self._session.call(audience) as call:
            path = note_access.checked_path(path)
            if not call.read(lambda it: Links(call, it).shows_attachment(path)):
                raise note_access.missing_error(path, "attachment")
            return read_attachment(call, path)

    def list(self, folder: str = "", *, audience: str = "owner") -> builtins.list[ListedNote]:
        """The notes in a folder and below it, by path."""
        with self._session.call(audience) as call:
            place = "" if folder in ("", ".", "/") else note_access.checked_path(folder.rstrip("/"))
            titles = call.read(lambda it: {n.path: n.title for n in it.view.notes.values()})
            paths = sorted(path for path in titles if not place or is_under(path, place))
            return [
                ListedNote(path, titles[path]) for path in note_access.accessible_paths(call, paths)
            ]


def _existing(call: Call, path: str) -> tuple[str, str]:
    path = note_access.note_path(path)
    if (text := note_access.stored_text(call, path)) is None:
        raise note_access.missing_error(path)
    return path, text


def _write(call: Call, path: str, change: Callable[[VisibleText], str], verb: str) -> SavedNote:
    note_access.require_writable(call, path)
    if note_access.stored_text(call, path) is None and (call.session.repo.root / path).exists():
        raise note_access.write_refusal(call, path)

    def edit(text: str) -> str:
        old = visible_text(call, path, text)
        new = change(old)
        return text if new == old.text else rewritten(call, path, old, new)

    saved, _ = write_within_cap(call, {path: edit}, f"note: {verb}")
    now = visible_text(call, path, note_access.stored_text(call, path) or "")
    warnings = saved.warnings if call.audience.is_owner else ()
    return SavedNote(path, now.version, path in saved.lines, saved.held, warnings)
