"""Handles one update to its end: it is saved, or its sender is sent the reason why not."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from telegram import CallbackQuery, Message, Update

from vaultsync.bot.bot_settings import BotSettings, Speaker, listed_speaker
from vaultsync.bot.decision_buttons import press_button
from vaultsync.bot.message_handler import MessageHandler, is_temporary
from vaultsync.bot.telegram_connection import Answer, TelegramConnection
from vaultsync.errors import VaultError
from vaultsync.net.telegram_api import (
    RefusedError,
    TooManyRequestsError,
    UnusableBotError,
    edit_part,
)
from vaultsync.net.telegram_message import html_parts, line
from vaultsync.vault import Vault

# Later messages wait behind it, and Telegram keeps them for only a day.
_RETRY_SECONDS = 3600
# Telegram takes 200 characters, and an emoji may count as two.
_ALERT_BYTES = 2 * 200
_EDITED = "An edit changes nothing that I saved. Send the new words as a message of their own."
_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class UpdateHandler:
    vault: Vault
    settings: BotSettings
    connection: TelegramConnection

    def handle(self, update: Update) -> None:
        query, user = update.callback_query, update.effective_user
        message = update.message or update.edited_message
        speaker = listed_speaker(self.settings, user, query.message if query else message)
        key = f"answer:{self.connection.me.id}:{update.update_id}"
        if not speaker:
            _log.info("Ignored an update from the user %s, who is not listed.", user and user.id)
        elif query:
            self._handle_press(speaker, query)
        elif update.message:
            for number, answer in enumerate(self._answers(speaker, update.message, key)):
                self._send(speaker, f"{key}:{number}", answer)
        # A reaction or a moving location is an edit too.
        elif message and message.text and not speaker.chat.is_group:
            self._send(speaker, key, Answer([line(_EDITED)]))

    def _answers(self, speaker: Speaker, message: Message, key: str) -> list[Answer]:
        handler = MessageHandler(self.vault, self.settings, self.connection, speaker, message)
        tries, deadline = 0, time.monotonic() + _RETRY_SECONDS
        while True:
            try:
                answers = handler.answers()
            except TooManyRequestsError as limit:
                self.connection.wait(max(limit.seconds, 1))
                continue
            except UnusableBotError:
                raise
            except VaultError as error:
                if is_temporary(error) and time.monotonic() < deadline:
                    self.connection.set_failure("Saving", error)
                    if tries == 1:
                        words = f"That is not done yet, and I keep trying. {_why(error, speaker)}"
                        self._send(speaker, f"{key}:held", Answer([line(words)]))
                    self.connection.back_off(tries)
                    tries += 1
                    continue
                lead = "I gave up on a message. Send it again. " * is_temporary(error)
                answers = [Answer([line(lead, _why(error, speaker))])]
            # One message must not hold up all the others for good.
            except Exception:
                _log.exception("A message could not be dealt with.")
                answers = [Answer([line("That failed and may not be saved. My log says why.")])]
            self.connection.set_failure("Saving", None)
            return answers

    def _handle_press(self, speaker: Speaker, query: CallbackQuery) -> None:
        try:
            words, edited = press_button(self.vault, speaker, query.data or "")
        except VaultError as error:
            words, edited = _why(error, speaker), None
        alert = words.encode("utf-16-le")[:_ALERT_BYTES].decode("utf-16-le", "ignore")
        # Telegram refuses to answer an old press, and to edit a message into what it already is.
        with suppress(RefusedError):
            self.connection.call(
                lambda bot: bot.answer_callback_query(query.id, alert, show_alert=not edited)
            )
        if edited and query.message:
            id, html = query.message.message_id, html_parts(edited.message)[-1]
            edit = partial(edit_part, self.connection.telegram, speaker.chat, id, html)
            with suppress(RefusedError):
                self.connection.retrying(lambda: edit(edited.buttons))

    def _send(self, speaker: Speaker, key: str, answer: Answer) -> None:
        with self.connection.reporting(f"Answering {speaker.chat}", RefusedError):
            self.connection.send(speaker.chat, key, answer)


def _why(error: VaultError, speaker: Speaker) -> str:
    """An error of the disk or the settings names paths that are not for others."""
    is_hidden = is_temporary(error) and speaker.audience != "owner"
    return "The owner's `vaultsync status` says why." if is_hidden else str(error)
