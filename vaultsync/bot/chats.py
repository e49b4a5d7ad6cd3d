"""Finds the ids that the settings need, in the messages that wait for the bot."""

from telegram import Message

from vaultsync.errors import VaultError
from vaultsync.net.telegram_api import call_bot_api
from vaultsync.net.telegram_chat import Chat
from vaultsync.notes.encoding import one_line
from vaultsync.settings.device import Telegram
from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import is_bot_running


def waiting_chats(repo: Repository, telegram: Telegram) -> dict[Chat, str]:
    """Each with its name. With no offset nothing is confirmed, so the bot still gets it all."""
    if is_bot_running(repo):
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
