"""Limits a call to the notes that every device has, or will have after a sync.

Generated text is made from those alone. A line from any other note would carry its words into git,
and the next device would take it out again.
"""

from dataclasses import replace
from typing import Literal

from vaultsync.notes.encrypted_text import opened_text
from vaultsync.privacy.secrets import find_secrets
from vaultsync.rules.local_only import is_local_only
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.store.working_tree import committed_texts

Encrypted = Literal["hidden", "kept", "opened"]


def with_synced_notes(call: Call, encrypted: Encrypted = "hidden") -> Call:
    """The call that it returns reads each folder once, so it serves for one run of a job.

    An `encrypted` sentence is hidden behind a word that says so, or kept as its ciphertext. Only
    for a message, which is not stored, may it be opened.
    """
    return replace(call, notes=_SyncedNotes(call, encrypted))


class _SyncedNotes(NoteCache):
    def __init__(self, call: Call, encrypted: Encrypted) -> None:
        super().__init__(repo := call.session.repo)
        self._encrypted = encrypted
        self._all_notes, self._settings = call.notes, call.settings
        self._synced_folders: dict[str, list[NoteFile]] = {}
        kinds = ("--cached", "--modified", "--others", "--exclude-standard")
        # Each path comes after a letter: ? for a new file, and C for a changed one.
        listed = repo.git.fields("ls-files", "-z", "-t", *kinds)
        self._known = {record[2:] for record in listed}
        self._uncommitted = {record[2:] for record in listed if record[0] in "?C"}

    def under(self, folder: str) -> list[NoteFile]:
        if folder not in self._synced_folders:
            files = map(self._synced, self._all_notes.under(folder))
            self._synced_folders[folder] = [file for file in files if file]
        return self._synced_folders[folder]

    def at(self, path: str) -> NoteFile | None:
        file = self._all_notes.at(path)
        return file and self._synced(file)

    def of(self, path: str, text: str) -> NoteFile:
        if self._encrypted == "opened":
            return super().of(path, text)
        return NoteFile(path, text, opened_text(text) if self._encrypted == "hidden" else "")

    def _synced(self, file: NoteFile) -> NoteFile | None:
        """Returns the committed text of a note whose commit is held back by a secret."""
        path = file.path
        if path not in self._known or is_local_only(path, file.text, self._settings):
            return None
        is_uncommitted = path in self._uncommitted
        if is_uncommitted and self._settings.rules.secrets == "error" and find_secrets(file.text):
            text = next(iter(committed_texts(self._repo, path, 1)), "")
            return self.of(path, text) if text else None
        return self.of(path, file.text) if file.opened else file
