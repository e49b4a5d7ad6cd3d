"""What was lately done in the app: what each action said, and how to undo it. In memory only."""

import secrets
import threading
import time
from dataclasses import dataclass

from cachetools import FIFOCache

from vaultsync.store.writes.actions import Action

_MOST_KEPT = 200
_DOUBLE_TAP_SECONDS = 2


@dataclass
class Notice:
    """`text` says what was done to which thing. It is shown once, on the next page, which
    opens at the element with the id `place`."""

    text: str
    warning: str
    action: Action
    place: str
    is_shown: bool = False


class RecentActions:
    """A browser holds only the key to a notice. Whoever acts holds `lock`."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.notices: FIFOCache[str, Notice] = FIFOCache(_MOST_KEPT)
        self._latest: tuple[object, float, str] = (None, 0, "")

    def add(self, form: object, notice: Notice) -> str:
        self.notices[key := secrets.token_hex(8)] = notice
        self._latest = form, time.monotonic(), key
        return key

    def to_show(self, key: str) -> Notice | None:
        if not (notice := self.notices.get(key)) or notice.is_shown:
            return None
        notice.is_shown = True
        return notice

    def repeated(self, form: object) -> str | None:
        """If this very form was carried out a moment ago, returns the key of its notice."""
        latest, at, key = self._latest
        if form != latest or time.monotonic() - at > _DOUBLE_TAP_SECONDS:
            return None
        self.notices[key].is_shown = False
        return key
