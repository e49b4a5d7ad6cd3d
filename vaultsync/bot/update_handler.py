"""Sees one update through: it is saved, or its sender has been told why not."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass

from telegram import CallbackQuery, Update, User

from vaultsync.bot.bot_settings import BotSettings, Speaker, listed_speaker
from vaultsync.bot.message_handler import MessageHandler, is_temporary
from vaultsync.bot.slash_commands import Answer, press_button
from vaultsync.bot.telegram_connection import TelegramConnection
from vaultsync.errors import VaultError
from vaultsync.net.telegram_api import (
    RefusedError,
    TooManyRequestsError,
    UnusableBotError,
    call_bot_api,
    edit_part,
)
from vaultsync.net.telegram_message import html_parts, line
from vaultsync.settings.device import Telegram
from vaultsync.vault import Vault

# Later messages wait behind it, and Telegram keeps them for only a day.
_PATIENCE_SECONDS = 3600
# Telegram takes 200 characters, and an emoji may count as two.
_ALERT_BYTES = 2 * 200
_EDITED = "An edit changes nothing that I saved. Send the new words as a message of their own."
_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class UpdateHandler:
    vault: Vault
    settings: BotSettings
    telegram: Telegram
    me: User
    line: TelegramConnection

    def see_through(self, update: Update) -> None:
        query, user = update.callback_query, update.effective_user
        message = update.message or update.edited_message
        speaker = listed_speaker(self.settings, user, query.message if query else message)
        key = f"answer:{self.me.id}:{update.update_id}"
        if not speaker:
            _log.info("Ignored an update from the user %s, who is not listed.", user and user.id)
        elif query:
            self._pressed(speaker, query)
        elif update.message:
            hearing = MessageHandler(
                self.vault, self.settings, self.telegram, self.me, speaker, update.message
            )
            for number, answer in enumerate(self._heard(hearing, key)):
                self._tell(speaker, f"{key}:{number}", answer)
        # A reaction or a moving location is an edit too.
        elif message and message.text and not speaker.chat.is_group:
            self._tell(speaker, key, Answer([line(_EDITED)]))

    def _heard(self, hearing: MessageHandler, key: str) -> list[Answer]:
        speaker, tries = hearing.speaker, 0
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                answers = hearing.answers()
            except TooManyRequestsError as asked:
                self.line.wait(max(asked.seconds, 1))
                continue
            except UnusableBotError:
                raise
            except VaultError as error:
                if is_temporary(error) and time.monotonic() < deadline:
                    self.line.failing("Saving", error)
                    if tries == 1:
                        words = f"That is not done yet, and I keep trying. {_why(error, speaker)}"
                        self._tell(speaker, f"{key}:held", Answer([line(words)]))
                    self.line.back_off(tries)
                    tries += 1
                    continue
                lead = "I gave up on a message. Send it again. " * is_temporary(error)
                answers = [Answer([line(lead, _why(error, speaker))])]
            # One message must not hold up all the others for good.
            except Exception:
                _log.exception("A message could not be dealt with.")
                answers = [Answer([line("That failed and may not be saved. My log says why.")])]
            self.line.failing("Saving", None)
            return answers

    def _pressed(self, speaker: Speaker, query: CallbackQuery) -> None:
        try:
            words, becomes = press_button(self.vault, speaker, query.data or "")
        except VaultError as error:
            words, becomes = _why(error, speaker), None
        alert = words.encode("utf-16-le")[:_ALERT_BYTES].decode("utf-16-le", "ignore")
        # Telegram refuses to answer an old press, and to edit a message into what it already is.
        with suppress(RefusedError):
            self.line.patiently(
                lambda: call_bot_api(
                    self.telegram,
                    lambda bot: bot.answer_callback_query(query.id, alert, show_alert=not becomes),
                )
            )
        if becomes and query.message:
            at, html = query.message.message_id, html_parts(becomes.message)[-1]
            with suppress(RefusedError):
                self.line.patiently(
                    lambda: edit_part(self.telegram, speaker.chat, at, html, becomes.buttons)
                )

    def _tell(self, speaker: Speaker, key: str, answer: Answer) -> None:
        try:
            self.line.send(speaker.chat, key, answer)
            self.line.failing(f"Answering {speaker.chat}", None)
        except RefusedError as error:
            self.line.failing(f"Answering {speaker.chat}", error)


def _why(error: VaultError, speaker: Speaker) -> str:
    """A trouble of the disk or the settings names paths that are not for others."""
    is_hidden = is_temporary(error) and speaker.audience != "owner"
    return "The owner's `vaultsync status` says why." if is_hidden else str(error)
