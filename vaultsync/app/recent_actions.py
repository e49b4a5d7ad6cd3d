"""What was lately done in the app: what each action said, and how to undo it. In memory only."""

import secrets
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass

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
        self._notices: OrderedDict[str, Notice] = OrderedDict()
        self._latest: tuple[object, float, str] = (None, 0, "")

    def add(self, form: object, notice: Notice) -> str:
        self._notices[key := secrets.token_hex(8)] = notice
        self._latest = form, time.monotonic(), key
        if len(self._notices) > _MOST_KEPT:
            self._notices.popitem(last=False)
        return key

    def get(self, key: str) -> Notice | None:
        return self._notices.get(key)

    def to_show(self, key: str) -> Notice | None:
        if not (notice := self.get(key)) or notice.is_shown:
            return None
        notice.is_shown = True
        return notice

    def repeated(self, form: object) -> str | None:
        """If this very form was carried out a moment ago, returns the key of its notice."""
        latest, at, key = self._latest
        if form != latest or time.monotonic() - at > _DOUBLE_TAP_SECONDS:
            return None
        self._notices[key].is_shown = False
        return key
