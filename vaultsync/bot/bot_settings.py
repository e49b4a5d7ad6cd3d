"""Whom the bot answers, and where their words go: the `bot` part of this device's settings."""

import re
from dataclasses import dataclass, replace

from telegram import MaybeInaccessibleMessage, Message, User

from vaultsync.errors import Problem, VaultError
from vaultsync.net.telegram_chat import Chat, read_chat
from vaultsync.notes.encoding import one_line
from vaultsync.notes.task_format import PERSON
from vaultsync.settings.device import BOT, Telegram, config_file, device_fields
from vaultsync.settings.schema import SettingsError, number, one_of, read_section, setting, text
from vaultsync.settings.yaml_tree import Value


def _user(value: Value) -> int:
    if not (isinstance(value, str) and re.fullmatch(r"[1-9][0-9]{0,17}", value.strip())):
        raise ValueError("a person's numeric Telegram id, like 123456789")
    return int(value)


def _users(value: Value) -> tuple[int, ...]:
    return tuple(map(_user, value if isinstance(value, list) else [value]))


def _rooms(value: Value) -> tuple[tuple[Chat, str], ...]:
    if not isinstance(value, dict) or not all(isinstance(room, str) for room in value.values()):
        raise ValueError("indented lines of a chat and its room, like `-100123/7: kitchen`")
    return tuple((read_chat(chat), text(room)) for chat, room in value.items())


@dataclass(frozen=True)
class BotSettings:
    """`users` are answered too, but always as the shared audience."""

    owner: int = setting(0, _user)
    users: tuple[int, ...] = setting((), _users)
    text: str = setting("log", one_of("log", "journal"))
    voice: str = setting("journal", one_of("log", "journal"))
    rooms: tuple[tuple[Chat, str], ...] = setting((), _rooms)
    poll_seconds: float = setting(25.0, number(1, 50))

    def room_of(self, chat: Chat) -> str | None:
        rooms = dict(self.rooms)
        return rooms.get(chat) or rooms.get(Chat(chat.id))


@dataclass(frozen=True)
class _BotSection:
    bot: BotSettings = BotSettings()


def load_bot_settings(telegram: Telegram) -> BotSettings:
    """Anything unknown is refused: a misspelt key could put a journal's words in the log."""
    unknown: dict[str, Problem] = {}
    fields, file = tuple(field for field in device_fields() if field.key == BOT), str(config_file())
    settings: BotSettings = read_section(_BotSection(), fields, file, unknown).bot
    for problem in unknown.values():
        raise SettingsError(problem.message, "Remove or rename it.", problem.line, file)
    if not (owner := settings.owner or telegram.chat):
        raise VaultError(
            f"The bot has nobody to answer. Put your numeric Telegram id in {file}, "
            "as telegram.chat or bot.owner. `vaultsync bot --chats` shows it."
        )
    return replace(settings, owner=owner)


@dataclass(frozen=True)
class Speaker:
    name: str
    chat: Chat

    @property
    def is_owner(self) -> bool:
        return self.name == PERSON

    @property
    def audience(self) -> str:
        return "owner" if self.is_owner and not self.chat.is_group else "shared"


def chat_of(message: MaybeInaccessibleMessage) -> Chat:
    # Outside a forum, a thread's id only marks a chain of replies.
    if isinstance(message, Message) and message.is_topic_message:
        return Chat(message.chat.id, message.message_thread_id)
    return Chat(message.chat.id)


def listed_speaker(
    settings: BotSettings, user: User | None, message: MaybeInaccessibleMessage | None
) -> Speaker | None:
    if not (user and message and user.id in (settings.owner, *settings.users)):
        return None
    if user.id == settings.owner:
        return Speaker(PERSON, chat_of(message))
    # People choose their own names, so one must not pass for the owner or hold markup.
    name = "".join(char for char in one_line(user.first_name) if char.isalnum() or char in " -'")
    name = name[:30].strip()
    is_taken = name.lower() in ("", PERSON, "owner", "assistant")
    return Speaker(f"User {user.id}" if is_taken else name, chat_of(message))
