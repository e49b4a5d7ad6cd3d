"""A wake-up as a Telegram message."""

import re
from dataclasses import dataclass
from pathlib import Path

from vaultsync.net.telegram_chat import Chat, deliver
from vaultsync.net.telegram_message import Line, line, link
from vaultsync.outbox.message_text import LINK
from vaultsync.outbox.queue import WakeUp
from vaultsync.outbox.senders import idempotency_key
from vaultsync.settings.device import Links, load_device
from vaultsync.store.repository import Repository
from vaultsync.store.status import presence

_WITHHELD = "There is news here for the owner alone, so it is not shown in a group."
_BRIEF = re.compile(r"brief:\d{4}-\d\d-\d\d")
_MARKER = re.compile(r"m[0-9a-f]{11}")
_ESCAPE = re.compile(r"\\([\\`*_\[\]<>~|&])")


@dataclass(frozen=True)
class TelegramChat:
    chat: Chat
    seconds: float

    def send(self, wake_up: WakeUp, vault: Path) -> None:
        device, repo = load_device(), Repository(vault)
        text = _WITHHELD if wake_up.private and self.chat.is_group else wake_up.text
        message, key = [_with_links(text, device.links)], idempotency_key(wake_up)
        # With the briefing's receipt, whichever of the two comes second is not sent.
        key = wake_up.key.replace("brief:", "briefing:") if _BRIEF.fullmatch(wake_up.key) else key
        repo.close()
        # The bot brings it to this chat, with buttons.
        if _is_of_a_decision(wake_up) and presence.bot_serves(repo, self.chat.id):
            return
        deliver(repo.state_dir, device.telegram, self.chat, key, message, self.seconds)


def _is_of_a_decision(wake_up: WakeUp) -> bool:
    """A marker's wake-up has the marker's id as its uid too, unless it made a decision."""
    return bool(_MARKER.fullmatch(wake_up.key)) and wake_up.uid != wake_up.key


def _with_links(text: str, links: Links) -> Line:
    """Only a link to a note hides its address: anyone in a room can type one to another site."""
    parts: list[str | Line] = []
    start = 0
    for found in LINK.finditer(text):
        if links.url and found[2].startswith(f"{links.url}/"):
            parts += [text[start : found.start()], link(_plain(found[1]), found[2])]
            start = found.end()
        elif found[2].startswith("obsidian://open?"):
            parts += [text[start : found.start()], f"{_plain(found[1])} ({found[2]})"]
            start = found.end()
    return line(*parts, text[start:])


def _plain(markdown: str) -> str:
    return _ESCAPE.sub(r"\1", markdown)
