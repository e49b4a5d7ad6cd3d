"""The notes that views are made from: those that every device has, or will have after a sync.

A line from any other note would carry its words into git, and the next device would take it out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from vaultsync.index.scan import scan
from vaultsync.merge.conflict_tags import CONFLICT, conflict_lines
from vaultsync.notes.conflict_markers import original_of
from vaultsync.privacy.audience import is_under
from vaultsync.privacy.secrets import find_secrets
from vaultsync.rules.local_only import is_local_only
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.store.files import is_note, readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import committed_texts


@dataclass(frozen=True)
class Conflict:
    path: str
    entries: int


class SyncedNotes(NoteCache):
    """For one run of a job. Of a note that a secret holds back, it gives the committed text."""

    def __init__(self, cache: NoteCache, repo: Repository, settings: Settings) -> None:
        super().__init__(repo.root)
        self._cards, self._repo, self._settings = cache, repo, settings
        self._folders: dict[str, list[NoteFile]] = {}
        listing = ("ls-files", "-z", "--exclude-standard", "--others")
        self._new = set(repo.git.fields(*listing))
        self._tracked = set(repo.git.fields("ls-files", "-z"))
        self._edited = set(repo.git.fields("ls-files", "-z", "--modified"))

    def under(self, folder: str) -> list[NoteFile]:
        if folder not in self._folders:
            found = map(self._synced, self._cards.under(folder))
            self._folders[folder] = [file for file in found if file]
        return self._folders[folder]

    def at(self, path: str) -> NoteFile | None:
        file = self._cards.at(path)
        return file and self._synced(file)

    def _synced(self, file: NoteFile) -> NoteFile | None:
        path = file.path
        is_ignored = path not in self._tracked and path not in self._new
        if is_ignored or is_local_only(path, file.text, self._settings):
            return None
        is_unsaved = path in self._new or path in self._edited
        if is_unsaved and self._settings.rules.secrets == "error" and find_secrets(file.text):
            text = next(iter(committed_texts(self._repo, path, 1)), "")
            return NoteFile(path, text) if text else None
        return file

    def conflicts(self) -> Iterator[Conflict]:
        root, settings = self._repo.root, self._settings
        for path in [SETTINGS_FILE, *sorted(filter(is_note, scan(root, settings.exclude).stamps))]:
            if CONFLICT not in (readable_text(root, path) or "") or original_of(path):
                continue
            file = None if is_under(path, settings.layout.views) else self.at(path)
            if file and (lines := conflict_lines(path, file.text)):
                yield Conflict(path, len(lines))
