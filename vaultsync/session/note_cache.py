"""Reads the notes of one folder, and reads again only those that were saved since."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vaultsync.errors import VaultError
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
    watcher: WatchedScan | None = None
    folder_stamps: dict[str, str] = field(default_factory=dict)

    def scan(self, top: Path) -> Scan:
        """A large folder is watched. An event takes a moment, but a write of ours, by any process,
        replaces the file, and so shows at once in its folder's stamp."""
        if len(self.notes) < _WATCHED_FROM:
            return scan(top, ())
        self.watcher = self.watcher or WatchedScan(top, ())
        stamps = {name: _lasting_stamp(top / name) for name in self.folder_stamps}
        found = self.watcher.current(stamps != self.folder_stamps or not all(stamps.values()))
        self.folder_stamps = {name: stamps.get(name, "") for name in found.folders}
        return found


def _lasting_stamp(folder: Path) -> str:
    with suppress(OSError):
        return "" if is_too_fresh(stamp := stamp_of(folder.stat())) else stamp
    return ""


class NoteCache:
    def __init__(self, repo: Repository) -> None:
        self._repo, self._root = repo, repo.root
        self._folders: dict[str, _Folder] = {}
        self._read_with: object = None

    def under(self, folder: str) -> list[NoteFile]:
        """Returns the folder's notes, sorted by path. It skips files that cannot be read, which
        the index reports, and conflict copies, which the rules report."""
        # A watcher's thread does not survive a fork.
        read_with = set(load_forgotten(self._root).records), load_keys(), os.getpid()
        if read_with != self._read_with:
            self._read_with, self._folders = read_with, {}
        known = self._folders.setdefault(folder, _Folder())
        if (found := known.scan(self._root / folder)) is known.read_from:
            return known.files.copy()
        current = {}
        for name, stamp in sorted(found.stamps.items()):
            path = f"{folder}/{name}"
            old_stamp, old_file = known.notes.get(path, ("", None))
            if old_file and old_stamp == stamp:
                current[path] = stamp, old_file
            elif not original_of(path) and (file := self.at(path)):
                # The old object has been parsed already.
                file = old_file if old_file and old_file == file else file
                # A held sentence may become readable while the file stays the same.
                may_change = is_too_fresh(stamp) or UNREADABLE in file.opened
                current[path] = "" if may_change else stamp, file
        known.notes, known.files = current, [file for _, file in current.values()]
        known.read_from = found if all(stamp for stamp, _ in current.values()) else None
        return known.files.copy()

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
