"""Long polling. An update is confirmed, by the next poll's offset, only once it is handled."""

import logging
import threading
from contextlib import suppress

from telegram import Message, Update

from vaultsync.bot.bot_settings import chat_of, load_bot_settings
from vaultsync.bot.decision_buttons import decision_message
from vaultsync.bot.telegram_connection import Stopped, TelegramConnection
from vaultsync.bot.update_handler import UpdateHandler
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.net.background import start_in_thread
from vaultsync.net.telegram_api import bot_token, call_bot_api
from vaultsync.net.telegram_chat import Chat
from vaultsync.notes.encoding import one_line
from vaultsync.settings.device import Telegram, load_device
from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import is_bot_running, sole_bot
from vaultsync.vault import Vault

_KINDS = ("message", "edited_message", "callback_query")
_BATCH = 20
_GRACE_SECONDS = 10
# Telegram starts anew at a random number after a quiet week, so the highest id says nothing.
_UPDATES_KEPT = 200
_log = logging.getLogger("vaultsync")


def run_bot(vault: Vault, telegram: Telegram, stop: threading.Event) -> None:
    """Runs until `stop` is set. It raises only what a retry cannot fix."""
    settings, repo = load_bot_settings(telegram), Repository(vault.root)
    bot_token()
    busy = threading.Lock()
    with sole_bot(repo, settings.owner) as report:
        connection = TelegramConnection(telegram, repo.state_dir, report, stop)

        def poll() -> None:
            with suppress(Stopped):
                _Poller(UpdateHandler(vault, settings, connection), busy).run()

        # A poll or a transcription is safe to abandon, and would take long to wait for.
        polling = start_in_thread(poll, "vaultsync-bot")
        while not (polling.done() or stop.wait(0.2)):
            pass
        busy.acquire(timeout=_GRACE_SECONDS)
        if polling.done():
            polling.result()
    _log.info("Stopped.")


class _Poller:
    """It keeps a file of the updates that were handled and the decisions that were sent."""

    def __init__(self, handler: UpdateHandler, busy: threading.Lock) -> None:
        self._handler, self._connection, self._busy = handler, handler.connection, busy
        self._file = self._connection.state_dir / f"bot-{self._connection.me.id}.json"
        nothing: tuple[list[int], set[str]] = [], set()
        with os_errors_explained():
            self._handled, self._sent = read_state(
                self._file, lambda state: ([*state["updates"]], {*state["decisions"]}), nothing
            )

    def run(self) -> None:
        # The first poll shows whether the bot is ours, before any button is sent.
        updates = self._poll(None, 0)
        _log.info(
            "Listening as @%s for %s.", self._connection.me.username, self._handler.vault.root
        )
        while True:
            for update in updates:
                self._handle(update)
            if updates:
                updates = self._poll(updates[-1].update_id + 1, 0)
            else:
                self._send_new_decisions()
                updates = self._poll(None, int(self._handler.settings.poll_seconds))

    def _poll(self, offset: int | None, seconds: int) -> tuple[Update, ...]:
        self._connection.wait(0)
        return self._connection.call(
            lambda bot: bot.get_updates(offset, _BATCH, seconds, _KINDS), seconds
        )

    def _handle(self, update: Update) -> None:
        tries = 0
        while update.update_id not in self._handled:
            self._connection.wait(0)
            # An error gets this far only if not even a receipt can be written.
            with self._connection.reporting("Keeping track"), self._busy:
                self._handler.handle(update)
                self._handled = [*self._handled, update.update_id][-_UPDATES_KEPT:]
                self._save()
                return
            self._connection.back_off(tries)
            tries += 1

    def _send_new_decisions(self) -> None:
        connection, chat = self._connection, Chat(self._handler.settings.owner)
        with connection.reporting("Sending decisions"):
            for decision in self._handler.vault.decisions.list():
                if decision.options and decision.uid not in self._sent:
                    with self._busy:
                        key = f"decision:{connection.me.id}:{decision.uid}"
                        connection.send(chat, key, decision_message(decision))
                        self._sent.add(decision.uid)
                        self._save()

    @os_errors_explained()
    def _save(self) -> None:
        write_state(self._file, {"updates": self._handled, "decisions": sorted(self._sent)})


def waiting_chats(vault: Vault) -> dict[Chat, str]:
    """Names the chats that wrote to the bot. No update is confirmed, so the bot still gets them."""
    telegram = load_device().telegram
    if is_bot_running(Repository(vault.root)):
        raise VaultError(
            "The bot is running, and asking Telegram would end it. Stop it, write in the chat "
            "that you want the id of, and run this again."
        )
    updates = call_bot_api(telegram, lambda bot: bot.get_updates())
    messages = [update.message for update in updates if update.message]
    if not messages:
        raise VaultError(
            "No message is waiting. Send the bot /start in the chat that you want the id of, "
            "and run this again."
        )
    return {chat_of(message): one_line(_chat_name(message)) for message in messages}


def _chat_name(message: Message) -> str:
    if (chat := chat_of(message)).is_group:
        return f"{'a topic of ' if chat.topic else ''}the group {message.chat.title or ''}"
    user = message.from_user
    handle = f"@{user.username}" if user and user.username else ""
    return f"{user.full_name if user else ''} {handle}"
