"""The notes that views are made from: those that every device has, or will have after a sync.

A line from any other note would carry its words into git, and the next device would take it out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from vaultsync.audience import is_under
from vaultsync.config import SETTINGS_FILE, Settings
from vaultsync.index.scan import scan
from vaultsync.merge.conflicts import conflict_lines
from vaultsync.merge.tagging import CONFLICT
from vaultsync.notes.markers import original_of
from vaultsync.rules.local_only import is_local_only
from vaultsync.statements.secrets import find_secrets
from vaultsync.store.files import is_note, readable_text
from vaultsync.store.repository import Repository
from vaultsync.store.uncommitted import committed_texts
from vaultsync.work.cards import Card, Cards


@dataclass(frozen=True)
class Conflict:
    path: str
    entries: int


class SyncedCards(Cards):
    """For one run of a job. Of a note that a secret holds back, it gives the committed text."""

    def __init__(self, cards: Cards, repo: Repository, settings: Settings) -> None:
        super().__init__(repo.root)
        self._cards, self._repo, self._settings = cards, repo, settings
        self._folders: dict[str, list[Card]] = {}
        listing = ("ls-files", "-z", "--exclude-standard", "--others")
        self._new = set(repo.git.fields(*listing))
        self._tracked = set(repo.git.fields("ls-files", "-z"))
        self._edited = set(repo.git.fields("ls-files", "-z", "--modified"))

    def under(self, folder: str) -> list[Card]:
        if folder not in self._folders:
            found = map(self._synced, self._cards.under(folder))
            self._folders[folder] = [card for card in found if card]
        return self._folders[folder]

    def at(self, path: str) -> Card | None:
        card = self._cards.at(path)
        return card and self._synced(card)

    def _synced(self, card: Card) -> Card | None:
        path = card.path
        is_ignored = path not in self._tracked and path not in self._new
        if is_ignored or is_local_only(path, card.text, self._settings):
            return None
        is_unsaved = path in self._new or path in self._edited
        if is_unsaved and self._settings.rules.secrets == "error" and find_secrets(card.text):
            text = next(iter(committed_texts(self._repo, path, 1)), "")
            return Card(path, text) if text else None
        return card

    def conflicts(self) -> Iterator[Conflict]:
        root, settings = self._repo.root, self._settings
        for path in [SETTINGS_FILE, *sorted(filter(is_note, scan(root, settings.exclude).stamps))]:
            if CONFLICT not in (readable_text(root, path) or "") or original_of(path):
                continue
            card = None if is_under(path, settings.layout.views) else self.at(path)
            if card and (lines := conflict_lines(path, card.text)):
                yield Conflict(path, len(lines))
