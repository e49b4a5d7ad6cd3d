"""Limits a call to the notes that every device has, or will have after a sync.

Generated text is made from those alone. A line from any other note would carry its words into git,
and the next device would take it out again.
"""

from dataclasses import replace

from vaultsync.privacy.secrets import find_secrets
from vaultsync.rules.local_only import is_local_only
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.store.working_tree import committed_texts


def with_synced_notes(call: Call) -> Call:
    """The call that it returns reads each folder once, so it serves for one run of a job."""
    return replace(call, notes=_SyncedNotes(call))


class _SyncedNotes(NoteCache):
    def __init__(self, call: Call) -> None:
        self._repo = repo = call.session.repo
        super().__init__(repo.root)
        self._all_notes, self._settings = call.notes, call.settings
        self._synced_folders: dict[str, list[NoteFile]] = {}
        self._new = set(repo.git.fields("ls-files", "-z", "--exclude-standard", "--others"))
        self._tracked = set(repo.git.fields("ls-files", "-z"))
        self._edited = set(repo.git.fields("ls-files", "-z", "--modified"))

    def under(self, folder: str) -> list[NoteFile]:
        if folder not in self._synced_folders:
            files = map(self._synced, self._all_notes.under(folder))
            self._synced_folders[folder] = [file for file in files if file]
        return self._synced_folders[folder]

    def at(self, path: str) -> NoteFile | None:
        file = self._all_notes.at(path)
        return file and self._synced(file)

    def _synced(self, file: NoteFile) -> NoteFile | None:
        """Returns the committed text of a note whose commit is held back by a secret."""
        path = file.path
        is_ignored = path not in self._tracked and path not in self._new
        if is_ignored or is_local_only(path, file.text, self._settings):
            return None
        is_uncommitted = path in self._new or path in self._edited
        if is_uncommitted and self._settings.rules.secrets == "error" and find_secrets(file.text):
            text = next(iter(committed_texts(self._repo, path, 1)), "")
            return NoteFile(path, text) if text else None
        return file
