"""Does what one message asks for. Handling it again, after a crash, saves nothing twice."""

import datetime
import mimetypes
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import cast

from telegram import Audio, Message, Voice

from vaultsync import clock
from vaultsync.bot.bot_settings import BotSettings, Speaker
from vaultsync.bot.decision_buttons import decision_message
from vaultsync.bot.slash_commands import COMMANDS
from vaultsync.bot.telegram_connection import Answer, TelegramConnection
from vaultsync.chat.inbox import Place
from vaultsync.errors import VaultError
from vaultsync.forgetting.removal import UNDO_HOURS, Forgot
from vaultsync.memory.journal.recordings import RETRY
from vaultsync.net.llm import AUDIO_TYPES
from vaultsync.net.telegram_api import FILE_BYTES, OutageError, download
from vaultsync.net.telegram_message import line
from vaultsync.notes.inert import display_text
from vaultsync.settings.schema import SettingsError
from vaultsync.store.writes.vault_lock import BusyError
from vaultsync.vault import Vault

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+|\Z)(.*)", re.S)
_DECISIONS = 10


@dataclass(frozen=True)
class MessageHandler:
    vault: Vault
    settings: BotSettings
    connection: TelegramConnection
    speaker: Speaker
    message: Message

    def answers(self) -> list[Answer]:
        with self.vault.in_conversation(self.settings.room_of(self.speaker.chat)):
            return self._answers()

    def _answers(self) -> list[Answer]:
        message, chat = self.message, self.speaker.chat
        text = _with_addresses(message)
        command = None if message.forward_origin else _COMMAND.fullmatch(text)
        if not command:
            return (
                [] if chat.is_group and not self.settings.room_of(chat) else self._save(text, None)
            )
        name, addressee, words = command[1].lower(), command[2], command[3].strip()
        if addressee and addressee.lower() != (self.connection.me.username or "").lower():
            return []
        if name in ("log", "journal"):
            return self._save(words, name)
        if name in COMMANDS:
            with self._at_time_sent() if name == "done" else nullcontext():
                return [Answer(COMMANDS[name](self.vault, words, self.speaker.audience))]
        if name == "decisions":
            waiting = self.vault.decisions.list(audience=self.speaker.audience)
            rest = [f"{len(waiting) - _DECISIONS:,} more are open."] * (len(waiting) > _DECISIONS)
            answers = [*map(decision_message, waiting[:_DECISIONS]), *_text_answer(*rest)]
            return answers or _text_answer("No decision is open.")
        if chat.is_group and not addressee:
            return []
        raise VaultError(f"There is no command /{name[:40]}, so nothing was saved. Try /help.")

    def _save(self, text: str, place: str | None) -> list[Answer]:
        id = f"telegram:{self.connection.me.id}:{self.message.chat.id}:{self.message.message_id}"
        recording = self.message.voice or self.message.audio
        replies = []
        if text or (place and not recording):
            try:
                replies.append(self._save_text(id, text, place, self.settings.text))
            except VaultError as error:
                if not recording or is_temporary(error):
                    raise
                replies.append(f"The caption was refused. {error}")
        if recording:
            replies.append(self._save_recording(f"{id}:audio", recording, place))
        elif self.message.effective_attachment and not self.speaker.chat.is_group:
            replies.append("The attachment was not saved: I keep only text and voice.")
        return _text_answer(*replies)

    def _save_recording(self, id: str, recording: Voice | Audio, place: str | None) -> str:
        messages, is_private = self.vault.messages, self.speaker.audience == "owner"
        if path := messages.kept(id):
            return f"Saved in {path}." if is_private else "Saved."
        if (recording.file_size or 0) > FILE_BYTES:
            raise VaultError(
                "The recording is over 20 MB, which is all that Telegram hands to a bot, so it was "
                "not saved. Send it in parts, or use `vaultsync journal add --audio`."
            )
        ending = _ending(recording)
        audio = download(self.connection.telegram, recording.file_id)
        try:
            words = messages.transcript(audio, ending)
            reply = self._save_text(id, words, place, self.settings.voice)
        # A rule may refuse the transcript, too.
        except VaultError as error:
            path = messages.keep_recording(id, audio, ending, self.message.date)
            if not is_private:
                return "The recording could not be written down. It is kept for the owner."
            return f"{error}\nThe audio is kept, and {path} points to it. {RETRY}"
        return reply and f"{reply}\n{words}"

    def _save_text(self, id: str, text: str, asked: str | None, usual: str) -> str:
        messages, audience = self.vault.messages, self.speaker.audience
        name = "Forwarded" if self.message.forward_origin else self.speaker.name
        is_owners = self.speaker.is_owner and not (asked or self.message.forward_origin)
        if is_owners and (forgot := self.vault.forgetting.if_asked(text)):
            return _what_was_hidden(forgot, is_private=audience == "owner")
        day = None if asked else self._day_of_wins()
        if not (asked or day) and (room := self.settings.room_of(self.speaker.chat)):
            with self._at_time_sent():
                posted = self.vault.rooms.post(room, text, speaker=name, id=id, audience=audience)
            return "\n".join(
                f"{task.id} is {task.state}: {display_text(task.title)}" for task in posted.closed
            )
        place = asked or ("wins" if day else usual if audience == "owner" else "log")
        if text and (self.message.forward_origin or not self.speaker.is_owner):
            text = f"{name}: {text}"
        path = messages.keep(
            id, text, self.message.date, cast(Place, place), day=day, audience=audience
        )
        return f"Saved {'under Wins ' * bool(day)}in {path}."

    def _day_of_wins(self) -> datetime.date | None:
        question = self.message.reply_to_message
        if not (question and question.from_user and question.from_user.id == self.connection.me.id):
            return None
        return self.vault.messages.day_of_wins(question.text or "")

    def _at_time_sent(self) -> AbstractContextManager[None]:
        sent = self.message.date.astimezone()
        return clock.using_state(
            sent.isoformat(), (sent.utcoffset() or datetime.timedelta()).total_seconds()
        )


def _what_was_hidden(forgot: Forgot, is_private: bool) -> str:
    """A group is not told whether memory had anything."""
    undo = f"For {UNDO_HOURS} hours, `vaultsync forget --undo` brings it back."
    if not is_private:
        return f"Whatever I had of that is hidden. {undo}"
    if not forgot.removed:
        return "Nothing surely says that, so nothing was hidden. Try `vaultsync forget`."
    return "\n".join(["Hidden:", *(f"- {match.text[:200]}" for match in forgot.removed[:10]), undo])


def _with_addresses(message: Message) -> str:
    """The address behind a link's label is not in the text."""
    hidden = (span.url for span in (*message.entities, *message.caption_entities) if span.url)
    return " ".join([message.text or message.caption or "", *(f"({url})" for url in hidden)])


def _ending(recording: Voice | Audio) -> str:
    named = PurePosixPath(getattr(recording, "file_name", None) or "").suffix.lower()
    kind = recording.mime_type or "audio/ogg"
    # More servers take Opus under this name than as .oga.
    typed = ".ogg" if kind == "audio/ogg" else mimetypes.guess_extension(kind)
    if not (ending := next((end for end in (named, typed) if end in AUDIO_TYPES), None)):
        raise VaultError(f"That kind of audio was not saved. Send {', '.join(AUDIO_TYPES)}.")
    return ending


def _text_answer(*texts: str) -> list[Answer]:
    return [Answer([line(text) for text in texts if text])] if any(texts) else []


def is_temporary(error: VaultError) -> bool:
    """Tells whether the message could be saved once a server, a disk or a setting is fixed."""
    is_disk_error = isinstance(error.__cause__, OSError)
    return is_disk_error or isinstance(error, OutageError | SettingsError | BusyError)
