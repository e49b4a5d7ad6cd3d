"""Keeps the book of facts current: it is read again when its files, the keys or the day change."""

import datetime
import re
from contextlib import suppress
from functools import cache

from vaultsync.errors import Problem, VaultError
from vaultsync.index.storage.shard import Overlay
from vaultsync.memory.facts import recalls
from vaultsync.memory.facts.book import Book
from vaultsync.memory.facts.indexing import overlay_of
from vaultsync.notes.fact_lines import FactLine
from vaultsync.privacy.keys import load_keys
from vaultsync.session.call import Call, Session
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.files import read_bytes, text_of

_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+).*?^author-time (\d+)$", re.M | re.S)


class FactCache:
    def __init__(self, session: Session) -> None:
        self._repo, self._settings = session.repo, session.settings()
        self._read_from: object = None
        self._book: Book | None = None
        self._overlay: Overlay | None = None
        self._decoded: dict[str, tuple[bytes | None, str]] = {}
        self.unreadable: list[Problem] = []

    def book(self, today: datetime.date) -> Book:
        texts = self._texts()
        keys = load_keys() if self._settings.keys or any(texts.values()) else {}
        if self._book is None or self._read_from != (texts, keys, today):
            days, day_saved = cache(self._days_typed), cache(self._day_saved)

            def typed_on(line: FactLine) -> datetime.date:
                return min(today, days(line.path).get(line.line) or day_saved(line.path))

            counts = recalls.counts(self._repo)
            self._book = Book(texts, self._settings, keys, today, counts, typed_on)
            self._read_from, self._overlay = (texts, keys, today), None
        return self._book

    def overlay(self, today: datetime.date) -> Overlay:
        book = self.book(today)
        self._overlay = self._overlay or overlay_of(book)
        return self._overlay

    def _texts(self) -> dict[str, str]:
        """Without the list of retired facts, no fact can be known to hold."""
        layout = self._settings.layout
        texts, self.unreadable = dict.fromkeys(layout.fact_files, ""), []
        for path in texts:
            try:
                texts[path] = self._text(path)
            except VaultError as error:
                self.unreadable.append(Problem("facts", "Facts are left out.", str(error), path))
        is_blind = any(problem.path == layout.retired for problem in self.unreadable)
        return dict.fromkeys(texts, "") if is_blind else texts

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


def current_facts(call: Call) -> Book:
    return call.session.cache(FactCache).book(call.now.date())


def facts_for_index(call: Call) -> Overlay:
    return call.session.cache(FactCache).overlay(call.now.date())
