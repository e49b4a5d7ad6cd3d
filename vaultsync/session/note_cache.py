"""Reads the notes of one folder, and reads again only those that were saved since."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vaultsync.errors import VaultError
from vaultsync.hashing import short_hash
from vaultsync.index.scan import Scan, WatchedScan, is_too_fresh, scan, stamp_of
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.encrypted_text import UNREADABLE, opened_text
from vaultsync.notes.parse import Entry, Note, parse_masked
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.encryption import load_keys
from vaultsync.session.decrypter import Decrypter
from vaultsync.store.files import read_bytes, text_of
from vaultsync.store.forgotten_record import as_remembered, load_forgotten
from vaultsync.store.repository import Repository

_WATCHED_FROM = 200


@dataclass(frozen=True)
class NoteFile:
    """`text` is the file as it was saved. The parsed `note` has its secrets masked, and is made
    of the `opened` text if there is one, which is decrypted and lacks what was forgotten."""

    path: str
    text: str
    opened: str = ""

    @cached_property
    def note(self) -> Note:
        return parse_masked(self.path, self.opened or self.text)

    @cached_property
    def digest(self) -> str:
        """It would confirm a guess at encrypted words, so never store it in the clear."""
        return short_hash(self.text, self.opened, size=16)

    def is_for(self, audience: Audience) -> bool:
        return audience.sees(self.path, self.note.private)

    def entries(self, audience: Audience) -> list[Entry]:
        return [entry for entry in self.note.entries if audience.is_owner or not entry.private]


@dataclass
class _Folder:
    """`notes` has each note's stamp, or "" if it may change without that. `files` lists them."""

    notes: dict[str, tuple[str, NoteFile]] = field(default_factory=dict)
    files: list[NoteFile] = field(default_factory=list)
    read_from: Scan | None = None
    read_with: str = ""
    watcher: WatchedScan | None = None
    folder_stamps: dict[str, str] = field(default_factory=lambda: {"": ""})
    last_scan: Scan = field(default_factory=Scan)
    is_scanned_in_call: bool = False

    def scan(self, top: Path, once_a_call: bool = False) -> Scan:
        """A large folder is watched. An event takes a moment, but a write of ours, by any process,
        replaces the file, and so shows at once in its folder's stamp."""
        stamps = {name: _lasting_stamp(top / name) for name in self.folder_stamps}
        is_written = stamps != self.folder_stamps or not all(stamps.values())
        is_large = len(self.last_scan.stamps) >= _WATCHED_FROM
        if is_large and once_a_call and self.is_scanned_in_call and not is_written:
            return self.last_scan
        self.watcher = (self.watcher or WatchedScan(top, ())) if is_large else None
        found = self.watcher.current(is_written) if self.watcher else scan(top, ())
        self.folder_stamps = {name: stamps.get(name, "") for name in found.folders}
        self.last_scan, self.is_scanned_in_call = found, True
        return found


def _lasting_stamp(folder: Path) -> str:
    with suppress(OSError):
        return "" if is_too_fresh(stamp := stamp_of(folder.stat())) else stamp
    return ""


class NoteCache:
    def __init__(self, repo: Repository) -> None:
        self._repo, self._root = repo, repo.root
        self._folders: dict[str, _Folder] = {}
        self._process = os.getpid()

    def read_with(self) -> str:
        """Changes with all that a note's text depends on, besides its file."""
        return short_hash(sorted(load_forgotten(self._root).records), sorted(load_keys()), size=16)

    def expect_changes(self) -> None:
        """A new call begins, which has to see each edit that was made before."""
        for folder in self._folders.values():
            folder.is_scanned_in_call = False
            if folder.watcher:
                folder.watcher.expect_changes()

    def touch(self, paths: Collection[str]) -> None:
        """Has these looked at again, or with "." all. On a network mount, another machine's edit
        sends no event."""
        for top, folder in self._folders.items():
            inside = (path for path in paths if path == "." or path.startswith(f"{top}/"))
            if folder.watcher and (names := [path.removeprefix(f"{top}/") for path in inside]):
                folder.is_scanned_in_call = False
                folder.watcher.touch(names)

    def stamps(self, folder: str) -> Mapping[str, str]:
        """Returns each note's stamp, by its path within the folder, and opens none. In a large
        folder, an editor's save during this call may show only in the next."""
        return self._folder(folder).scan(self._root / folder, once_a_call=True).stamps

    def _folder(self, folder: str) -> _Folder:
        # A watcher's thread does not survive a fork.
        if self._process != os.getpid():
            self._process, self._folders = os.getpid(), {}
        return self._folders.setdefault(folder, _Folder())

    def under(self, folder: str) -> list[NoteFile]:
        """Returns the folder's notes, sorted by path. It skips files that cannot be read, which
        the index reports, and conflict copies, which the rules report."""
        known = self._folder(folder)
        if (read_with := self.read_with()) != known.read_with:
            known.read_with, known.read_from, known.notes = read_with, None, {}
        if (found := known.scan(self._root / folder)) is known.read_from:
            return known.files.copy()
        current = {}
        for name, stamp in sorted(found.stamps.items()):
            path = f"{folder}/{name}"
            old_stamp, old_file = known.notes.get(path, ("", None))
            if old_file and old_stamp == stamp:
                current[path] = stamp, old_file
                continue
            stamp, file = self.found(path, stamp)
            if file:
                # The old object has been parsed already.
                current[path] = stamp, old_file if old_file and old_file == file else file
        known.notes, known.files = current, [file for _, file in current.values()]
        known.read_from = found if all(stamp for stamp, _ in current.values()) else None
        return known.files.copy()

    def found(self, path: str, stamp: str) -> tuple[str, NoteFile | None]:
        """Reads a note that a scan has found. The stamp comes back empty if it proves nothing."""
        file = None if original_of(path) else self.at(path)
        # A held sentence may become readable while the file stays the same.
        may_change = not file or is_too_fresh(stamp) or UNREADABLE in file.opened
        return "" if may_change else stamp, file

    def last_read(self, path: str) -> NoteFile | None:
        """Returns the note as `under` last returned it, without reading the disk."""
        folders = (folder for folder in self._folders.values() if path in folder.notes)
        return next((folder.notes[path][1] for folder in folders), None)

    def of(self, path: str, text: str) -> NoteFile:
        """The note as it reads with this text."""
        opened = opened_text(as_remembered(load_forgotten(self._root), text), Decrypter(self._repo))
        return NoteFile(path, text, opened if opened != text else "")

    def at(self, path: str) -> NoteFile | None:
        try:
            data = read_bytes(self._root, path)
            if data is None or load_forgotten(self._root).has_note(path):
                return None
            return self.of(path, text_of(path, data))
        except VaultError:
            return None
