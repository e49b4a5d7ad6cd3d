"""Who is speaking, and who else is listening."""

from dataclasses import dataclass

from telegram import MaybeInaccessibleMessage, Message, User

from vaultsync.bot.settings import BotSettings
from vaultsync.net.telegram_chat import Chat
from vaultsync.notes.encoding import one_line
from vaultsync.notes.task_format import PERSON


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


def listed_speaker(
    settings: BotSettings, user: User | None, message: MaybeInaccessibleMessage | None
) -> Speaker | None:
    if not (user and message and user.id in (settings.owner, *settings.users)):
        return None
    # Outside a forum, a thread's id only marks a chain of replies.
    is_topic = isinstance(message, Message) and message.is_topic_message
    chat = Chat(message.chat.id, getattr(message, "message_thread_id", None) if is_topic else None)
    if user.id == settings.owner:
        return Speaker(PERSON, chat)
    # People choose their own names.
    name = "".join(it for it in one_line(user.first_name) if it.isalnum() or it in " -'")
    name = name[:30].strip()
    is_taken = name.lower() in ("", PERSON, "owner", "assistant")
    return Speaker(f"User {user.id}" if is_taken else name, chat)
