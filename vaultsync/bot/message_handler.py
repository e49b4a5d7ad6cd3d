"""What one message asks for. Hearing it again, after a crash, saves nothing twice."""

import datetime
import mimetypes
import re
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import PurePosixPath

from telegram import Audio, Message, User, Voice

from vaultsync import clock
from vaultsync.bot.bot_settings import BotSettings, Speaker
from vaultsync.bot.slash_commands import COMMANDS, Answer, decision_message
from vaultsync.chat.inbox import Place
from vaultsync.errors import VaultError
from vaultsync.memory.journal.recordings import RETRY
from vaultsync.net.llm import AUDIO_TYPES
from vaultsync.net.telegram_api import FILE_BYTES, OutageError, download
from vaultsync.net.telegram_message import line
from vaultsync.notes.inert import display_text
from vaultsync.settings.device import Telegram
from vaultsync.settings.schema import SettingsError
from vaultsync.store.writes.vault_lock import BusyError
from vaultsync.vault import Vault

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+|\Z)(.*)", re.S)
_PLACES: dict[str, Place] = {"log": "log", "journal": "journal"}
_DECISIONS = 10


@dataclass(frozen=True)
class MessageHandler:
    vault: Vault
    settings: BotSettings
    telegram: Telegram
    me: User
    speaker: Speaker
    message: Message

    def answers(self) -> list[Answer]:
        message, chat = self.message, self.speaker.chat
        text = _with_addresses(message)
        found = None if message.forward_origin else _COMMAND.fullmatch(text)
        if not found:
            if chat.is_group and not self.settings.room_of(chat):
                return []
            return self._save(text, None)
        name, addressee, words = found[1].lower(), found[2], found[3].strip()
        if addressee and addressee.lower() != (self.me.username or "").lower():
            return []
        if name in _PLACES:
            return self._save(words, _PLACES[name])
        if name in COMMANDS:
            with clock.using_state(*self._clock) if name == "done" else nullcontext():
                return [Answer(COMMANDS[name](self.vault, words, self.speaker.audience))]
        if name == "decisions":
            waiting = self.vault.decisions.list(audience=self.speaker.audience)
            rest = [f"{len(waiting) - _DECISIONS:,} more are open."] * (len(waiting) > _DECISIONS)
            shown_now = [*map(decision_message, waiting[:_DECISIONS]), *_said(*rest)]
            return shown_now or _said("No decision is open.")
        if chat.is_group and not addressee:
            return []
        raise VaultError(f"There is no command /{name[:40]}, so nothing was saved. Try /help.")

    def _save(self, text: str, place: Place | None) -> list[Answer]:
        id = f"telegram:{self.me.id}:{self.message.chat.id}:{self.message.message_id}"
        recording = self.message.voice or self.message.audio
        told = []
        if text or (place and not recording):
            try:
                told.append(self._file(id, text, place, self.settings.text))
            except VaultError as error:
                if not recording or is_temporary(error):
                    raise
                told.append(f"The caption was refused. {error}")
        if recording:
            told.append(self._listen(f"{id}:audio", recording, place))
        elif self.message.effective_attachment and not self.speaker.chat.is_group:
            told.append("The attachment was not saved: I keep only text and voice.")
        return _said(*told)

    def _listen(self, id: str, recording: Voice | Audio, place: Place | None) -> str:
        messages, is_private = self.vault.messages, self.speaker.audience == "owner"
        if path := messages.kept(id):
            return f"Saved in {path}." if is_private else "Saved."
        if (recording.file_size or 0) > FILE_BYTES:
            raise VaultError(
                "The recording is over 20 MB, which is all that Telegram hands to a bot, so it was "
                "not saved. Send it in parts, or use `vaultsync journal add --audio`."
            )
        ending = _ending(recording)
        audio = download(self.telegram, recording.file_id)
        try:
            words = messages.transcript(audio, ending)
            told = self._file(id, words, place, self.settings.voice)
        # A rule may refuse the transcript, too.
        except VaultError as error:
            path = messages.keep_recording(id, audio, ending, self.message.date)
            if not is_private:
                return "The recording could not be written down. It is kept for the owner."
            return f"{error}\nThe audio is kept, and {path} points to it. {RETRY}"
        return told and f"{told}\n{words}"

    def _file(self, id: str, text: str, asked: Place | None, usual: Place) -> str:
        messages, audience = self.vault.messages, self.speaker.audience
        name = "Forwarded" if self.message.forward_origin else self.speaker.name
        day = None if asked else self._day_of_wins()
        if not (asked or day) and (room := self.settings.room_of(self.speaker.chat)):
            with clock.using_state(*self._clock):
                posted = self.vault.rooms.post(room, text, speaker=name, id=id, audience=audience)
            return "\n".join(
                f"{it.id} is {it.state}: {display_text(it.title)}" for it in posted.closed
            )
        place = asked or ("wins" if day else usual if audience == "owner" else "log")
        if text and (self.message.forward_origin or not self.speaker.is_owner):
            text = f"{name}: {text}"
        path = messages.keep(id, text, self.message.date, place, day=day, audience=audience)
        return f"Saved {'under Wins ' * bool(day)}in {path}."

    def _day_of_wins(self) -> datetime.date | None:
        asked = self.message.reply_to_message
        if not (asked and asked.from_user and asked.from_user.id == self.me.id):
            return None
        return self.vault.messages.day_of_wins(asked.text or "")

    @property
    def _clock(self) -> tuple[str, float]:
        sent = self.message.date.astimezone()
        return sent.isoformat(), (sent.utcoffset() or datetime.timedelta()).total_seconds()


def _with_addresses(message: Message) -> str:
    """The address behind a link's label is not in the text."""
    hidden = (it.url for it in (*message.entities, *message.caption_entities) if it.url)
    return " ".join([message.text or message.caption or "", *(f"({it})" for it in hidden)])


def _ending(recording: Voice | Audio) -> str:
    named = PurePosixPath(getattr(recording, "file_name", None) or "").suffix.lower()
    kind = recording.mime_type or "audio/ogg"
    # More servers take Opus under this name than as .oga.
    typed = ".ogg" if kind == "audio/ogg" else mimetypes.guess_extension(kind)
    if not (ending := next((it for it in (named, typed) if it in AUDIO_TYPES), None)):
        raise VaultError(f"That kind of audio was not saved. Send {', '.join(AUDIO_TYPES)}.")
    return ending


def _said(*texts: str) -> list[Answer]:
    return [Answer([line(it) for it in texts if it])] if any(texts) else []


def is_temporary(error: VaultError) -> bool:
    """Whether the same message could be saved once a server, a disk or a setting is mended."""
    is_of_the_disk = isinstance(error.__cause__, OSError)
    return is_of_the_disk or isinstance(error, OutageError | SettingsError | BusyError)
