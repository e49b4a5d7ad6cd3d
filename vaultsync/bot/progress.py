"""What the bot has dealt with, so that a restart does not do it again."""

from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import os_errors_explained

# Telegram starts anew at a random number after a quiet week, so the highest id says nothing.
_UPDATES = 200


class Progress:
    def __init__(self, state_dir: Path, bot: int) -> None:
        self._file = state_dir / f"bot-{bot}.json"
        self.updates: list[int]
        self.decisions: set[str]
        with os_errors_explained():
            self.updates, self.decisions = read_state(
                self._file,
                lambda stored: ([*stored["updates"]], {*stored["decisions"]}),
                ([], set()),
            )

    def answered(self, update: int) -> None:
        self.updates = [*self.updates, update][-_UPDATES:]
        self._save()

    def announced(self, uid: str) -> None:
        self.decisions.add(uid)
        self._save()

    def _save(self) -> None:
        with os_errors_explained():
            write_state(self._file, {"updates": self.updates, "decisions": sorted(self.decisions)})
