"""The bot's line to Telegram: it waits out pauses and outages, and tells `status` of them."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from vaultsync.bot.slash_commands import Answer
from vaultsync.net.telegram_api import OutageError, TooManyRequestsError
from vaultsync.net.telegram_chat import Chat, deliver
from vaultsync.settings.device import Telegram
from vaultsync.store.status.presence import Report

_T = TypeVar("_T")
_PACE_SECONDS = 1.0
_LONGEST_PAUSE = 60.0
_log = logging.getLogger("vaultsync")


class Stopped(BaseException):
    """The bot was told to stop while it waited."""


class TelegramConnection:
    def __init__(
        self, telegram: Telegram, state_dir: Path, report: Report, stop: threading.Event
    ) -> None:
        self._telegram, self._state_dir, self._report = telegram, state_dir, report
        self._stop = stop
        self._failures: dict[str, str] = {}
        self._last_sent: dict[int, float] = {}

    def failing(self, chore: str, failure: object) -> None:
        """None says that the chore works again."""
        if self._failures.get(chore, "") != (text := str(failure or "")):
            self._failures[chore] = text
            self._report(" ".join(filter(None, self._failures.values())))
            _log.warning("%s", text or f"{chore} works again.")

    def back_off(self, tries: int) -> None:
        self.wait(min(2.0 ** min(tries, 10), _LONGEST_PAUSE))

    def wait(self, seconds: float) -> None:
        if self._stop.wait(max(seconds, 0)):
            raise Stopped

    def patiently(self, call: Callable[[], _T]) -> _T:
        tries = 0
        while True:
            try:
                result = call()
            except TooManyRequestsError as asked:
                self.failing("Telegram", asked if asked.seconds > _LONGEST_PAUSE else None)
                self.wait(max(asked.seconds, _PACE_SECONDS))
            except OutageError as error:
                self.failing("Telegram", error)
                self.back_off(tries)
                tries += 1
            else:
                self.failing("Telegram", None)
                return result

    def send(self, chat: Chat, key: str, answer: Answer) -> None:
        if (last := self._last_sent.get(chat.id)) is not None:
            self.wait(last + _PACE_SECONDS - time.monotonic())
        self.patiently(
            lambda: deliver(
                self._state_dir, self._telegram, chat, key, answer.message, 0, answer.buttons
            )
        )
        self._last_sent[chat.id] = time.monotonic()
