"""What the bot has dealt with, so that a restart does not do it again."""

import json
from contextlib import suppress
from pathlib import Path

from vaultsync.errors import os_errors_explained
from vaultsync.store.replacing import overwrite

# Telegram starts anew at a random number after a quiet week, so the highest id says nothing.
_UPDATES = 200


class Progress:
    def __init__(self, state_dir: Path, bot: int) -> None:
        self._file = state_dir / f"bot-{bot}.json"
        self.updates: list[int] = []
        self.decisions: set[str] = set()
        with os_errors_explained(), suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            stored = json.loads(self._file.read_bytes())
            self.updates, self.decisions = [*stored["updates"]], {*stored["decisions"]}

    def answered(self, update: int) -> None:
        self.updates = [*self.updates, update][-_UPDATES:]
        self._save()

    def announced(self, uid: str) -> None:
        self.decisions.add(uid)
        self._save()

    def _save(self) -> None:
        stored = {"updates": self.updates, "decisions": sorted(self.decisions)}
        with os_errors_explained():
            overwrite(self._file, json.dumps(stored).encode())
