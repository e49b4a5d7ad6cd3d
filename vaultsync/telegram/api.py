"""Calls to the Bot API. No error and no log line, at any level, holds the token."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from telegram import Bot, LinkPreviewOptions, error
from telegram.request import BaseRequest, RequestData

from vaultsync import web
from vaultsync.credentials import credential
from vaultsync.device import Telegram
from vaultsync.errors import VaultError
from vaultsync.telegram.chat import Chat

TOKEN = "TELEGRAM_BOT_TOKEN"
# The library logs and quotes its token, so it is given this one.
_STAND_IN = "0:token"
_TOKEN_FORM = re.compile(r"\d+:[\w-]+", re.ASCII)
_REPLY_BYTES = 1_000_000


class TooManyRequestsError(VaultError):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        super().__init__(f"Telegram asks for a pause of {seconds:g} seconds. Try again after it.")


class _Transport(BaseRequest):
    def __init__(self, token: str, seconds: float) -> None:
        self._token, self._seconds = token, seconds

    @property
    def read_timeout(self) -> float:
        return self._seconds

    async def initialize(self) -> None:
        """Each request has a connection of its own, so there is nothing to open or close."""

    async def shutdown(self) -> None:
        """See `initialize`."""

    async def do_request(
        self, url: str, method: str, request_data: RequestData | None = None, *_: Any, **__: Any
    ) -> tuple[int, bytes]:
        try:
            reply = web.request(
                method,
                url.replace(f"/bot{_STAND_IN}/", f"/bot{self._token}/"),
                headers={"Content-Type": "application/json"},
                seconds=self._seconds,
                most=_REPLY_BYTES,
                reads_failure=True,
                content=request_data.json_payload if request_data else b"{}",
            )
        except web.WebError as failure:
            raise error.NetworkError(f"it {failure}") from None
        # A proxy's error page may quote the address, and the library logs what it cannot parse.
        if not reply.body.lstrip().startswith(b"{"):
            raise error.NetworkError(f"it answered {reply.status}, and not as the Bot API does")
        return reply.status, reply.body.replace(self._token.partition(":")[2].encode(), b"token")


def send_part(settings: Telegram, chat: Chat, html: str) -> None:
    """Returns only once Telegram has confirmed it."""
    transport = _Transport(_token(), settings.timeout_seconds)
    bot = Bot(_STAND_IN, f"{settings.url}/bot", request=transport, get_updates_request=transport)
    sending = bot.send_message(
        chat.id,
        html,
        parse_mode="HTML",
        message_thread_id=chat.topic,
        # A preview would have Telegram fetch every address that a note or a feed holds.
        link_preview_options=LinkPreviewOptions(is_disabled=True),
    )
    # The caller's thread may be running an event loop already.
    with ThreadPoolExecutor(1) as pool:
        try:
            is_confirmed = bool(pool.submit(asyncio.run, sending).result().message_id)
        except error.TelegramError as failure:
            raise _explained(failure, chat) from None
        # The library's way of saying that a reply has another shape.
        except (AttributeError, LookupError, TypeError, ValueError):
            is_confirmed = False
    if not is_confirmed:
        raise VaultError("Telegram's answer did not confirm the message. Check telegram.url.")


def _token() -> str:
    if not (token := credential(TOKEN)):
        raise VaultError(f"{TOKEN} is not set. Set it to the token that @BotFather gave you.")
    if not _TOKEN_FORM.fullmatch(token):
        raise VaultError(f"{TOKEN} is not a bot's token. Set it to one like 123456:ABC, alone.")
    return token


def _explained(failure: error.TelegramError, chat: Chat) -> VaultError:
    cause = " ".join(failure.message.split())[:200].rstrip(".")
    match failure:
        case error.RetryAfter():
            pause = failure.retry_after
            seconds = pause.total_seconds() if isinstance(pause, timedelta) else pause
            return TooManyRequestsError(seconds)
        case error.InvalidToken():
            return VaultError(f"Telegram does not know the bot's token. Check {TOKEN}.")
        case error.ChatMigrated():
            return VaultError(
                f"The chat {chat} is now {failure.new_chat_id}. Put that in its place."
            )
        case error.Forbidden() | error.BadRequest():
            return VaultError(
                f"Telegram refused the message for the chat {chat} ({cause}). Check that id, and "
                "that the bot was started in that chat or added to it."
            )
    return VaultError(f"Telegram did not confirm the message ({cause}). Try again later.")
