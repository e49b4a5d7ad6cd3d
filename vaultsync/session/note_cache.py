"""Reads the notes of one folder, and reads again only those that were saved since."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vaultsync.errors import VaultError
from vaultsync.index.scan import is_too_fresh, scan
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.parse import Entry, Note, parse_masked
from vaultsync.privacy.audience import Audience
from vaultsync.store.files import read_bytes, text_of


@dataclass(frozen=True)
class NoteFile:
    """`text` is as it was saved. All else has its secrets masked."""

    path: str
    text: str

    @cached_property
    def note(self) -> Note:
        return parse_masked(self.path, self.text)

    def is_for(self, audience: Audience) -> bool:
        return audience.sees(self.path, self.note.private)

    def entries(self, audience: Audience) -> list[Entry]:
        return [it for it in self.note.entries if audience.is_owner or not it.private]

    def values(self, key: str, audience: Audience) -> list[str]:
        """The scalars under a frontmatter key, whatever its case."""
        fields = (it for it in self.entries(audience) if it.kind == "field")
        return [value for it in fields for name, value in it.attributes if name.lower() == key]

    def value(self, key: str, audience: Audience) -> str:
        return next(iter(self.values(key, audience)), "").strip()


class NoteCache:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: dict[str, dict[str, tuple[str, NoteFile]]] = {}

    def under(self, folder: str) -> list[NoteFile]:
        """By path. The index reports what cannot be read, and the rules a conflict copy."""
        known, found = self._known.get(folder, {}), {}
        for name, stamp in sorted(scan(self._root / folder, ()).stamps.items()):
            path = f"{folder}/{name}"
            if path in known and known[path][0] == stamp:
                found[path] = known[path]
            elif not original_of(path) and (file := self.at(path)):
                is_same = path in known and known[path][1] == file
                found[path] = (
                    "" if is_too_fresh(stamp) else stamp,
                    known[path][1] if is_same else file,
                )
        self._known[folder] = found
        return [file for _, file in found.values()]

    def last_read(self, path: str) -> NoteFile | None:
        """As `under` last gave it, without a look at the disk."""
        return next((known[path][1] for known in self._known.values() if path in known), None)

    def at(self, path: str) -> NoteFile | None:
        try:
            data = read_bytes(self._root, path)
            return None if data is None else NoteFile(path, text_of(path, data))
        except VaultError:
            return None
