"""What of the past an audience may see: only what was not private then and is not now."""

from collections.abc import Callable
from functools import cached_property, lru_cache

from vaultsync.notes.parse import Entry, Note, parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import MASK, mask
from vaultsync.store.files import note_texts, readable_text
from vaultsync.store.log import Fate
from vaultsync.store.repository import Repository


class HistoryFilter:
    """Serves one request, since it remembers the working files that it has read."""

    def __init__(
        self, repo: Repository, audience: Audience, read: Callable[[str | None], str | None]
    ) -> None:
        self._repo = repo
        self._audience = audience
        self._read = read
        self._public_now: dict[Fate, tuple[frozenset[str], bool] | None] = {}
        self.parse = lru_cache(maxsize=64)(parse_note)

    def shows_note(self, path: str, fate: Fate) -> bool:
        """Going by its place then and its state now. Its state then is for `shows_version`."""
        return self._audience.is_owner or (self._audience.sees(path) and bool(self._now(fate)))

    def shows_version(self, path: str, text: str | None) -> bool:
        if self._audience.is_owner:
            return True
        return text is not None and self._audience.sees(path, self.parse(path, text).private)

    def shows_entry(self, entry: Entry, fate: Fate) -> bool:
        if self._audience.is_owner:
            return True
        if entry.private or not (now := self._now(fate)):
            return False
        public, has_secrets = now
        if entry.text in public and not fate.deleted_in:
            return True
        # An entry that is gone may be the earlier wording of one that is private now.
        return (entry.text in public or not has_secrets) and not self._is_hidden_elsewhere(entry)

    def _now(self, fate: Fate) -> tuple[frozenset[str], bool] | None:
        """The note's public entries and whether it has others; None if all of it is hidden."""
        if fate not in self._public_now:
            self._public_now[fate] = None
            if note := self._latest(fate):
                secrets = {entry.text for entry in note.entries if entry.private}
                public = frozenset(entry.text for entry in note.entries) - secrets
                self._public_now[fate] = public, bool(secrets)
        return self._public_now[fate]

    def _latest(self, fate: Fate) -> Note | None:
        if not self._audience.sees(fate.path):
            return None
        # git misses a rename that is uncommitted or that came with many edits, so a note that
        # has just vanished, or that left as a private one arrived, counts as moved out of sight.
        if not all(self.shows_version(path, self._read(blob)) for path, blob in fate.arrivals):
            return None
        if fate.deleted_in:
            text = self._read(fate.last_blob)
        else:
            text = readable_text(self._repo.root, fate.path)
        if text is None or not self.shows_version(fate.path, text):
            return None
        # History's entries are masked, and are compared with these.
        return self.parse(fate.path, mask(text))

    @cached_property
    def _working_texts(self) -> list[tuple[str, str]]:
        return list(note_texts(self._repo.root))

    def _is_hidden_elsewhere(self, entry: Entry) -> bool:
        """Text that was moved into a private place has become private."""
        words = entry.sentence.strip() if entry.kind != "field" else entry.text
        for path, text in self._working_texts:
            masked = mask(text) if MASK in words else text
            if words in masked and (
                not self.shows_version(path, text)
                or any(e.private and words in e.text for e in self.parse(path, masked).entries)
            ):
                return True
        return False
