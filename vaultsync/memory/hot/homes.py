"""Where an entry may go, and what keeps it from going anywhere."""

import datetime
import os
from dataclasses import dataclass
from functools import cache

from vaultsync.errors import VaultError
from vaultsync.index.scan import is_excluded
from vaultsync.memory.hot.sorting import living_file
from vaultsync.memory.hot.units import Unit
from vaultsync.notes.daily import LOG, blank_day, daily_path
from vaultsync.notes.generated import is_generated
from vaultsync.notes.links import name_of
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store import commits
from vaultsync.store.files import read_bytes, text_of
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class Home:
    """A note that takes entries. `blank` starts it if it is missing; a daily note has a `log`."""

    path: str
    blank: str
    log: str | None = None


class Homes:
    """Serves one plan, since it remembers the notes that it has read."""

    def __init__(self, repo: Repository, settings: Settings, audience: Audience) -> None:
        self._repo, self._settings, self._audience = repo, settings, audience
        # Asked of the settings alone: `Audience.named` would refuse while one is misspelt.
        self._shared = Audience(
            "shared",
            Audience.named("owner", settings).private_places,
            settings.privacy.shared_folders,
        )
        self._text = cache(self._read)
        self._marked = cache(lambda path: parse_note(path, self._text(path) or "").private)
        self.is_local = cache(self._is_local)
        self._is_open = cache(self._takes_entries)

    def is_private(self, path: str) -> bool:
        return not self._shared.sees(path, self._marked(path))

    def may_be_private(self, path: str) -> bool:
        """A setting that is not understood may be meant to hide it."""
        is_unclear = any(warning.kind == "privacy" for warning in self._settings.warnings)
        return is_unclear or self.is_private(path)

    def candidates(self, unit: Unit, day: datetime.date) -> list[Home]:
        """The fitting note first."""
        layout = self._settings.layout
        if unit.path == layout.now:
            return [Home(daily_path(day, self._settings), blank_day(day, self._settings), LOG)]
        said = "\n".join(part.sentence for part in unit.parts)
        fitting = living_file(said, [it.head.text for it in unit.above if not it.is_title], layout)
        paths = dict.fromkeys((fitting, layout.context))
        return [Home(path, f"# {name_of(path).capitalize()}\n") for path in paths]

    def takes(self, home: Home, unit: Unit) -> bool:
        """What is local never enters git, and what is in git must not vanish from other devices."""
        return self._is_open(home.path) and self.is_local(home.path) == self.is_local(unit.path)

    def can_write(self, path: str) -> bool:
        file = self._repo.root / path
        text = self._text(path)
        is_writable = not file.exists() or (
            os.access(file, os.W_OK) and file.stat().st_mode & 0o222
        )
        return text is not None and bool(is_writable) and not is_generated(text)

    def _takes_entries(self, path: str) -> bool:
        return (
            self.can_write(path)
            and self._audience.sees(path, self._marked(path))
            and path_key(path) not in map(path_key, self._settings.layout.hot)
            and not is_excluded(path, self._settings.exclude)
        )

    def _read(self, path: str) -> str | None:
        try:
            return text_of(path, read_bytes(self._repo.root, path))
        except VaultError:
            return None

    def _is_local(self, path: str) -> bool:
        if is_local_only(path, self._text(path) or "", self._settings):
            return True
        repo = self._repo
        return bool(commits.left_out(repo, [path])) and not commits.tracked(repo, [path]).staged
