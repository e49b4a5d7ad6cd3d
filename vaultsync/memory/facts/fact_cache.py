"""Keeps the facts current, and gives them to the index.

They are worked out again when their files, the keys or the day change. Only new lines are read.
"""

import datetime
import re
from contextlib import suppress
from functools import cache

from vaultsync.errors import Problem, VaultError
from vaultsync.index.storage.shard import Overlay
from vaultsync.memory.facts import recall_counts
from vaultsync.memory.facts.fact_overlay import FactOverlay
from vaultsync.memory.facts.fact_set import FactSet
from vaultsync.notes.fact_lines import FactLine
from vaultsync.privacy.encryption import load_keys
from vaultsync.session.call import Call, Session
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.files import read_bytes, text_of

_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+).*?^author-time (\d+)$", re.M | re.S)


class FactCache:
    def __init__(self, session: Session) -> None:
        self._repo, self._settings = session.repo, session.settings()
        self._read_from: object = None
        self._facts: FactSet | None = None
        self._overlay: Overlay | None = None
        self._pieces = FactOverlay()
        self._decoded: dict[str, tuple[bytes | None, str]] = {}
        self.unreadable: list[Problem] = []

    def facts(self, today: datetime.date) -> FactSet:
        texts = self._texts()
        keys = load_keys() if self._settings.keys or any(texts.values()) else {}
        if self._facts is None or self._read_from != (texts, keys, today):
            days, day_saved = cache(self._days_typed), cache(self._day_saved)

            def typed_on(line: FactLine) -> datetime.date:
                return min(today, days(line.path).get(line.line) or day_saved(line.path))

            counts = recall_counts.counts(self._repo)
            self._facts = FactSet(texts, self._settings, keys, today, counts, typed_on, self._facts)
            self._read_from, self._overlay = (texts, keys, today), None
        return self._facts

    def overlay(self, today: datetime.date) -> Overlay:
        facts = self.facts(today)
        self._overlay = self._overlay or self._pieces.of(facts)
        return self._overlay

    def _texts(self) -> dict[str, str]:
        """Reads the files. If the retired facts cannot be read, no fact is known to hold."""
        layout = self._settings.layout
        texts, self.unreadable = dict.fromkeys(layout.fact_files, ""), []
        for path in texts:
            try:
                texts[path] = self._text(path)
            except VaultError as error:
                self.unreadable.append(Problem("facts", "Facts are left out.", str(error), path))
        lacks_retired = any(problem.path == layout.retired for problem in self.unreadable)
        return dict.fromkeys(texts, "") if lacks_retired else texts

    def _text(self, path: str) -> str:
        """Every call reads the file, and decoding it is most of that cost."""
        data = read_bytes(self._repo.root, path)
        if path not in self._decoded or self._decoded[path][0] != data:
            self._decoded[path] = data, text_of(path, data)
        return self._decoded[path][1]

    def _days_typed(self, path: str) -> dict[int, datetime.date]:
        with suppress(VaultError):
            blamed = self._repo.git.run("blame", "-w", "--line-porcelain", "--", path)
            return {
                int(line): self._day_of(int(time))
                for commit, line, time in _BLAMED.findall(blamed)
                if commit.strip(b"0")
            }
        return {}

    def _day_saved(self, path: str) -> datetime.date:
        """A file's time may be wrong, but what is not committed is no older than what is."""
        times = [(self._repo.root / path).stat().st_mtime]
        with suppress(VaultError):
            last = self._repo.git.line("log", "-1", "--format=%at", "--", path, SETTINGS_FILE)
            times += map(int, last.split())
        return self._day_of(max(times))

    def _day_of(self, time: float) -> datetime.date:
        return datetime.datetime.fromtimestamp(time, self._settings.timezone).date()


def current_facts(call: Call) -> FactSet:
    return call.session.cache(FactCache).facts(call.now.date())


def facts_for_index(call: Call) -> Overlay:
    return call.session.cache(FactCache).overlay(call.now.date())
