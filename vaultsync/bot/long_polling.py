"""Long polling. An update is confirmed, by the next poll's offset, only once it is seen through."""

import logging
import threading
from concurrent.futures import Future
from pathlib import Path

from telegram import Message, Update

from vaultsync.bot.bot_settings import BotSettings, load_bot_settings
from vaultsync.bot.slash_commands import decision_message
from vaultsync.bot.telegram_connection import Stopped, TelegramConnection
from vaultsync.bot.update_handler import UpdateHandler
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.net.telegram_api import UnusableBotError, bot_token, call_bot_api
from vaultsync.net.telegram_chat import Chat
from vaultsync.notes.encoding import one_line
from vaultsync.settings.device import Telegram, load_device
from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import is_bot_running, sole_bot
from vaultsync.vault import Vault

_KINDS = ("message", "edited_message", "callback_query")
_BATCH = 20
_GRACE_SECONDS = 10
_log = logging.getLogger("vaultsync")


def run_bot(vault: Vault, telegram: Telegram, stop: threading.Event) -> None:
    """Until `stop` is set. It raises only what a retry cannot mend."""
    settings, repo = load_bot_settings(telegram), Repository(vault.root)
    bot_token()
    busy = threading.Lock()
    ended: Future[None] = Future()
    with sole_bot(repo, settings.owner) as report:
        line = TelegramConnection(telegram, repo.state_dir, report, stop)

        def work() -> None:
            try:
                _Poller(vault, settings, telegram, repo, line, busy).run()
            except Stopped:
                pass
            except Exception as error:
                ended.set_exception(error)
                stop.set()

        # A poll or a transcription is safe to leave, and would take long to wait for.
        threading.Thread(target=work, daemon=True).start()
        while not stop.wait(0.2):
            pass
        busy.acquire(timeout=_GRACE_SECONDS)
        if ended.done():
            ended.result()
    _log.info("Stopped.")


class _Poller:
    def __init__(
        self,
        vault: Vault,
        settings: BotSettings,
        telegram: Telegram,
        repo: Repository,
        line: TelegramConnection,
        busy: threading.Lock,
    ) -> None:
        self._vault, self._settings, self._telegram = vault, settings, telegram
        self._line, self._busy = line, busy
        self._me = line.patiently(lambda: call_bot_api(telegram, lambda bot: bot.get_me()))
        self._progress = BotState(repo.state_dir, self._me.id)
        self._answering = UpdateHandler(vault, settings, telegram, self._me, line)

    def run(self) -> None:
        # The first poll shows whether the bot is ours, before any button is sent.
        updates = self._poll(None, 0)
        _log.info("Listening as @%s for %s.", self._me.username, self._vault.root)
        while True:
            for update in updates:
                self._see_through(update)
            offset = updates[-1].update_id + 1 if updates else None
            if not updates:
                self._announce()
            updates = self._poll(offset, 0 if updates else int(self._settings.poll_seconds))

    def _poll(self, offset: int | None, seconds: int) -> tuple[Update, ...]:
        self._line.wait(0)
        return self._line.patiently(
            lambda: call_bot_api(
                self._telegram,
                lambda bot: bot.get_updates(offset, _BATCH, seconds, _KINDS),
                held=seconds,
            )
        )

    def _see_through(self, update: Update) -> None:
        tries = 0
        while update.update_id not in self._progress.updates:
            self._line.wait(0)
            try:
                with self._busy:
                    self._answering.see_through(update)
                    self._progress.answered(update.update_id)
                self._line.failing("Keeping track", None)
            except UnusableBotError:
                raise
            # Not even a receipt can be written.
            except VaultError as error:
                self._line.failing("Keeping track", error)
                self._line.back_off(tries)
                tries += 1

    def _announce(self) -> None:
        chat = Chat(self._settings.owner)
        try:
            for decision in self._vault.decisions.list():
                if decision.options and decision.uid not in self._progress.decisions:
                    with self._busy:
                        key = f"decision:{self._me.id}:{decision.uid}"
                        self._line.send(chat, key, decision_message(decision))
                        self._progress.announced(decision.uid)
            self._line.failing("Sending decisions", None)
        except UnusableBotError:
            raise
        except VaultError as error:
            self._line.failing("Sending decisions", error)


# Telegram starts anew at a random number after a quiet week, so the highest id says nothing.
_UPDATES = 200


class BotState:
    def __init__(self, state_dir: Path, bot: int) -> None:
        self._file = state_dir / f"bot-{bot}.json"
        self.updates: list[int]
        self.decisions: set[str]
        with os_errors_explained():
            self.updates, self.decisions = read_state(
                self._file,
                lambda stored: ([*stored["updates"]], {*stored["decisions"]}),
                ([], set()),
            )

    def answered(self, update: int) -> None:
        self.updates = [*self.updates, update][-_UPDATES:]
        self._save()

    def announced(self, uid: str) -> None:
        self.decisions.add(uid)
        self._save()

    def _save(self) -> None:
        with os_errors_explained():
            write_state(self._file, {"updates": self.updates, "decisions": sorted(self.decisions)})


def waiting_chats(vault: Vault) -> dict[Chat, str]:
    """Each with its name. With no offset nothing is confirmed, so the bot still gets it all."""
    telegram = load_device().telegram
    if is_bot_running(Repository(vault.root)):
        raise VaultError(
            "The bot is running, and asking Telegram would end it. Stop it, write in the chat "
            "that you want the id of, and run this again."
        )
    updates = call_bot_api(telegram, lambda bot: bot.get_updates())
    if not (found := dict(_named(it.message) for it in updates if it.message)):
        raise VaultError(
            "No message is waiting. Send the bot /start in the chat that you want the id of, "
            "and run this again."
        )
    return found


def _named(message: Message) -> tuple[Chat, str]:
    chat = Chat(message.chat.id, message.message_thread_id if message.is_topic_message else None)
    if chat.is_group:
        kind = "a topic of the group" if chat.topic else "the group"
        return chat, one_line(f"{kind} {message.chat.title or ''}")
    user = message.from_user
    handle = f"@{user.username}" if user and user.username else ""
    return chat, one_line(f"{user.full_name if user else ''} {handle}")
