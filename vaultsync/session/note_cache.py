"""Reads the notes of one folder, and reads again only those that were saved since."""

from dataclasses import dataclass
from functools import cached_property

from vaultsync.errors import VaultError
from vaultsync.index.scan import is_too_fresh, scan
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.encrypted_text import UNREADABLE, opened_text
from vaultsync.notes.parse import Entry, Note, parse_masked
from vaultsync.privacy.audience import Audience
from vaultsync.session.decrypter import Decrypter
from vaultsync.store.files import read_bytes, text_of
from vaultsync.store.forgotten_record import as_remembered, load_forgotten
from vaultsync.store.repository import Repository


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


class NoteCache:
    def __init__(self, repo: Repository) -> None:
        self._repo, self._root = repo, repo.root
        self._folders: dict[str, dict[str, tuple[str, NoteFile]]] = {}
        self._records: set[str] = set()

    def under(self, folder: str) -> list[NoteFile]:
        """Returns the folder's notes, sorted by path. It skips files that cannot be read, which
        the index reports, and conflict copies, which the rules report."""
        if (records := set(load_forgotten(self._root).records)) != self._records:
            self._records, self._folders = records, {}
        before, current = self._folders.get(folder, {}), {}
        for name, stamp in sorted(scan(self._root / folder, ()).stamps.items()):
            path = f"{folder}/{name}"
            old_stamp, old_file = before.get(path, ("", None))
            if old_file and old_stamp == stamp:
                current[path] = stamp, old_file
            elif not original_of(path) and (file := self.at(path)):
                # The old object has been parsed already.
                file = old_file if old_file and old_file == file else file
                # A key may come while the file stays the same.
                may_change = is_too_fresh(stamp) or UNREADABLE in file.opened
                current[path] = "" if may_change else stamp, file
        self._folders[folder] = current
        return [file for _, file in current.values()]

    def last_read(self, path: str) -> NoteFile | None:
        """Returns the note as `under` last returned it, without reading the disk."""
        return next((notes[path][1] for notes in self._folders.values() if path in notes), None)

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
