"""Calls Telegram's Bot API. No error and no log line, at any level, holds the token."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any, TypeVar

from telegram import (
    Bot,
    ForceReply,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    error,
)
from telegram.request import BaseRequest, RequestData

from vaultsync.errors import VaultError
from vaultsync.net import http_client
from vaultsync.net.background import run_in_thread
from vaultsync.net.telegram_chat import Chat
from vaultsync.net.telegram_message import Prompt
from vaultsync.settings.credentials import credential
from vaultsync.settings.device import Telegram

TOKEN = "TELEGRAM_BOT_TOKEN"
# The library logs and quotes its token, so it is given this one.
_DUMMY_TOKEN = "0:token"
_TOKEN_FORM = re.compile(r"\d+:[\w-]+", re.ASCII)
_REPLY_BYTES = 5_000_000
FILE_BYTES = 20 * 1024 * 1024
_DOWNLOAD_TIMEOUTS = 6
# A preview would have Telegram fetch every address that a note or a feed holds.
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
_T = TypeVar("_T")


class OutageError(VaultError):
    """The same call may work later."""


class RefusedError(VaultError):
    """Telegram will not do this one thing, however often it is asked."""


class UnusableBotError(VaultError):
    """Nothing works until the bot has another token."""


class TooManyRequestsError(OutageError):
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
            reply = http_client.request(
                method,
                url.replace(f"/bot{_DUMMY_TOKEN}/", f"/bot{self._token}/"),
                headers={"Content-Type": "application/json"},
                seconds=self._seconds,
                max_bytes=_REPLY_BYTES,
                reads_failure=True,
                content=request_data.json_payload if request_data else b"{}",
            )
        except http_client.WebError as failure:
            raise error.NetworkError(f"it {failure}") from None
        # A proxy's error page may quote the address, and the library logs what it cannot parse.
        if not reply.body.lstrip().startswith(b"{"):
            raise error.NetworkError(f"it answered {reply.status}, and not as the Bot API does")
        return reply.status, reply.body.replace(self._token.partition(":")[2].encode(), b"token")


def call_bot_api(
    settings: Telegram,
    method: Callable[[Bot], Coroutine[Any, Any, _T]],
    chat: Chat | None = None,
    *,
    extra_seconds: float = 0,
) -> _T:
    """Makes one call. `chat` is named in errors. A long poll needs `extra_seconds`."""
    transport = _Transport(bot_token(), settings.timeout_seconds + extra_seconds)
    addresses = f"{settings.url}/bot", f"{settings.url}/file/bot"
    bot = Bot(_DUMMY_TOKEN, *addresses, request=transport, get_updates_request=transport)
    try:
        # The caller's thread may be running an event loop already.
        return run_in_thread(lambda: asyncio.run(method(bot)), "vaultsync-telegram")
    except error.TelegramError as failure:
        raise _explain(failure, chat) from None
    # The library raises these when a reply has an unexpected shape.
    except (AttributeError, LookupError, TypeError, ValueError):
        raise _unconfirmed(chat) from None


def send_part(settings: Telegram, chat: Chat, html: str, prompt: Prompt = ()) -> None:
    """Returns only once Telegram has confirmed it. After an error, it may still have arrived."""
    style: dict[str, Any] = _style(prompt) | {"message_thread_id": chat.topic}
    sent = call_bot_api(settings, lambda bot: bot.send_message(chat.id, html, **style), chat)
    if not getattr(sent, "message_id", None):
        raise _unconfirmed(chat)


def edit_part(settings: Telegram, chat: Chat, message_id: int, html: str, prompt: Prompt) -> None:
    style = _style(prompt)
    call_bot_api(
        settings, lambda bot: bot.edit_message_text(html, chat.id, message_id, **style), chat
    )


def download(settings: Telegram, file_id: str) -> bytes:
    address = call_bot_api(settings, lambda bot: bot.get_file(file_id)).file_path or ""
    if (path := address.removeprefix(f"{settings.url}/file/bot{_DUMMY_TOKEN}/")) == address:
        raise RefusedError("Telegram gave no address for the file. Send it again.")
    try:
        reply = http_client.request(
            "GET",
            f"{settings.url}/file/bot{bot_token()}/{path}",
            headers={},
            seconds=settings.timeout_seconds * _DOWNLOAD_TIMEOUTS,
            max_bytes=FILE_BYTES,
        )
    except http_client.WebError as failure:
        raise OutageError(f"Telegram's file server {failure}. Try again later.") from None
    if reply.status != 200:
        kind = OutageError if reply.status >= 500 or reply.status == 429 else RefusedError
        raise kind(f"Telegram's file server answered {reply.status}. Send the file again.")
    return reply.body


def _style(prompt: Prompt) -> dict[str, Any]:
    style: dict[str, Any] = {"parse_mode": "HTML", "link_preview_options": _NO_PREVIEW}
    if prompt == "reply":
        return style | {"reply_markup": ForceReply()}
    buttons = [InlineKeyboardButton(button.label, callback_data=button.data) for button in prompt]
    return style | {"reply_markup": InlineKeyboardMarkup.from_column(buttons) if buttons else None}


def _unconfirmed(chat: Chat | None) -> OutageError:
    what = "message" if chat else "request"
    return OutageError(f"Telegram's answer did not confirm the {what}. Check telegram.url.")


def bot_token() -> str:
    if not (token := credential(TOKEN)):
        raise VaultError(f"{TOKEN} is not set. Set it to the token that @BotFather gave you.")
    if not _TOKEN_FORM.fullmatch(token):
        raise VaultError(f"{TOKEN} is not a bot's token. Set it to one like 123456:ABC, alone.")
    return token


def _explain(failure: error.TelegramError, chat: Chat | None) -> VaultError:
    cause = " ".join(failure.message.split())[:200].rstrip(".")
    match failure:
        case error.RetryAfter():
            pause = failure.retry_after
            seconds = pause.total_seconds() if isinstance(pause, timedelta) else pause
            return TooManyRequestsError(seconds)
        case error.InvalidToken():
            return UnusableBotError(f"Telegram does not know the bot's token. Check {TOKEN}.")
        case error.Conflict():
            rival = "a webhook" if "webhook" in cause.lower() else "another program"
            return UnusableBotError(
                f"This bot's messages go to {rival} (Telegram answered 409). `vaultsync bot` needs "
                "a token of its own, never the assistant's, and runs on one device only. "
                f"Ask @BotFather for a new bot, and put its token in {TOKEN}."
            )
        case error.ChatMigrated():
            return RefusedError(
                f"The chat {chat} is now {failure.new_chat_id}. Put that in its place."
            )
        case error.Forbidden() | error.BadRequest() if chat:
            return RefusedError(
                f"Telegram refused the message for the chat {chat} ({cause}). Check that id, and "
                "that the bot was started in that chat or added to it."
            )
        case error.Forbidden() | error.BadRequest():
            return RefusedError(f"Telegram refused the request ({cause}).")
    what = "message" if chat else "request"
    return OutageError(f"Telegram did not confirm the {what} ({cause}). Try again later.")
