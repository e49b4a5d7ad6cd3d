"""The bot's calls to Telegram. They wait out rate limits and outages, which `status` then shows."""

import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from telegram import Bot, User

from vaultsync.errors import VaultError
from vaultsync.net.telegram_api import (
    OutageError,
    TooManyRequestsError,
    UnusableBotError,
    call_bot_api,
)
from vaultsync.net.telegram_chat import Chat, deliver
from vaultsync.net.telegram_message import Button, Message
from vaultsync.settings.device import Telegram
from vaultsync.store.status.presence import Report

_T = TypeVar("_T")
_PACE_SECONDS = 1.0
_LONGEST_PAUSE = 60.0
_log = logging.getLogger("vaultsync")


class Answer(NamedTuple):
    message: Message
    buttons: tuple[Button, ...] = ()


class Stopped(BaseException):
    """The bot was stopped while it waited."""


class TelegramConnection:
    def __init__(
        self, telegram: Telegram, state_dir: Path, report: Report, stop: threading.Event
    ) -> None:
        self.telegram, self.state_dir, self._report, self._stop = telegram, state_dir, report, stop
        self._failures: dict[str, str] = {}
        self._last_sent: dict[int, float] = {}

    @cached_property
    def me(self) -> User:
        return self.call(lambda bot: bot.get_me())

    def set_failure(self, activity: str, failure: object) -> None:
        """Logs the failure and shows it in `status`. None says that the activity works again."""
        if self._failures.get(activity, "") != (text := str(failure or "")):
            self._failures[activity] = text
            self._report(" ".join(filter(None, self._failures.values())))
            _log.warning("%s", text or f"{activity} works again.")

    @contextmanager
    def reporting(self, activity: str, kind: type[VaultError] = VaultError) -> Iterator[None]:
        """An error of that kind in the block goes to `set_failure`, unless it must end the bot."""
        try:
            yield
        except UnusableBotError:
            raise
        except kind as error:
            self.set_failure(activity, error)
        else:
            self.set_failure(activity, None)

    def back_off(self, tries: int) -> None:
        self.wait(min(2.0 ** min(tries, 10), _LONGEST_PAUSE))

    def wait(self, seconds: float) -> None:
        if self._stop.wait(max(seconds, 0)):
            raise Stopped

    def retrying(self, call: Callable[[], _T]) -> _T:
        tries = 0
        while True:
            try:
                result = call()
            except TooManyRequestsError as limit:
                self.set_failure("Telegram", limit if limit.seconds > _LONGEST_PAUSE else None)
                self.wait(max(limit.seconds, _PACE_SECONDS))
            except OutageError as error:
                self.set_failure("Telegram", error)
                self.back_off(tries)
                tries += 1
            else:
                self.set_failure("Telegram", None)
                return result

    def call(
        self, method: Callable[[Bot], Coroutine[Any, Any, _T]], extra_seconds: float = 0
    ) -> _T:
        return self.retrying(
            lambda: call_bot_api(self.telegram, method, extra_seconds=extra_seconds)
        )

    def send(self, chat: Chat, key: str, answer: Answer) -> None:
        if (last := self._last_sent.get(chat.id)) is not None:
            self.wait(last + _PACE_SECONDS - time.monotonic())
        self.retrying(
            lambda: deliver(
                self.state_dir, self.telegram, chat, key, answer.message, 0, answer.buttons
            )
        )
        self._last_sent[chat.id] = time.monotonic()
