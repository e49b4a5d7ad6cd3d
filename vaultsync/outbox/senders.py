"""The ways to deliver a wake-up. Each `send` returns once its receiver has confirmed, or raises a
VaultError that says why not. `seconds` is the longest that it can take.

No error quotes an address, an argument, a token or the text.
"""

import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vaultsync.errors import VaultError
from vaultsync.hashing import short_hash
from vaultsync.net.telegram_chat import Chat, deliver
from vaultsync.net.telegram_message import Line, line, link
from vaultsync.outbox.message_text import LINK
from vaultsync.outbox.queue import WakeUp
from vaultsync.settings.credentials import credential, environment
from vaultsync.settings.device import Links, config_folder, load_device
from vaultsync.store.repository import Repository
from vaultsync.store.status import presence

_REPLY_BYTES = 1_000_000
_WITHHELD = "There is news here for the owner alone, so it is not shown in a group."
_BRIEF = re.compile(r"brief:\d{4}-\d\d-\d\d")
_MARKER = re.compile(r"m[0-9a-f]{11}")
_ESCAPE = re.compile(r"\\([\\`*_\[\]<>~|&])")


def idempotency_key(wake_up: WakeUp) -> str:
    """The same on every attempt and on every device, and fit for a header."""
    return short_hash(wake_up.room.casefold(), wake_up.key, size=32)


@dataclass(frozen=True)
class Command:
    arguments: tuple[str, ...] = field(repr=False)
    seconds: float

    def send(self, wake_up: WakeUp, vault: Path) -> None:
        program = os.path.expanduser(self.arguments[0])
        about = {
            "VAULTSYNC_VAULT": str(vault),
            "VAULTSYNC_WAKE_ROOM": wake_up.room,
            "VAULTSYNC_WAKE_UID": wake_up.uid,
            "VAULTSYNC_WAKE_KEY": idempotency_key(wake_up),
        }
        try:
            # Unlike a pipe, a file cannot be left half written by a kill.
            with tempfile.TemporaryFile() as text:
                text.write(f"{wake_up.text}\n".encode())
                text.seek(0)
                process = subprocess.Popen(
                    [program, *self.arguments[1:]],
                    stdin=text,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    # A relative path must never come to name a file that was synced.
                    cwd=config_folder(),
                    env={**environment(), **about},
                    start_new_session=True,
                )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "an argument holds a null character"
            raise VaultError(f"its command could not be started ({cause})") from None
        try:
            code = process.wait(self.seconds)
        except subprocess.TimeoutExpired:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise VaultError(f"its command did not end within {self.seconds:g} seconds") from None
        if code:
            how = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
            raise VaultError(f"its command {how}")


@dataclass(frozen=True)
class Webhook:
    """`address` is one, or names the credential that holds one. `token` names a credential."""

    address: str = field(repr=False)
    token: str
    seconds: float

    def send(self, wake_up: WakeUp, vault: Path) -> None:
        from vaultsync.net import http_client

        key = idempotency_key(wake_up)
        headers = {"Content-Type": "application/json", "Idempotency-Key": key}
        if self.token:
            headers["Authorization"] = f"Bearer {_required(self.token)}"
        address = self.address if "://" in self.address else _required(self.address)
        body = {"room": wake_up.room, "text": wake_up.text, "uid": wake_up.uid, "key": key}
        try:
            reply = http_client.request(
                "POST",
                address,
                headers=headers,
                seconds=self.seconds,
                max_bytes=_REPLY_BYTES,
                content=json.dumps(body).encode(),
            )
        except http_client.WebError as error:
            raise VaultError(f"its webhook {error}") from None
        if not 200 <= reply.status < 300:
            redirect = ", and redirects are not followed" * (300 <= reply.status < 400)
            raise VaultError(f"its webhook answered {reply.status}{redirect}")


def _required(name: str) -> str:
    if not (value := credential(name)):
        raise VaultError(f"{name} is not set, in the environment or as a systemd credential")
    return value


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
        # A marker's wake-up has the marker's id as its uid too, unless it made a decision.
        is_decision = _MARKER.fullmatch(wake_up.key) and wake_up.uid != wake_up.key
        # The bot brings a decision to this chat itself, with buttons.
        if not (is_decision and presence.bot_serves(repo, self.chat.id)):
            deliver(repo.state_dir, device.telegram, self.chat, key, message, self.seconds)


Sender = Command | Webhook | TelegramChat


def _with_links(text: str, links: Links) -> Line:
    """Only a link to a note hides its address: anyone in a room can type one to another site."""
    parts: list[str | Line] = []
    start = 0
    for match in LINK.finditer(text):
        label, address = _ESCAPE.sub(r"\1", match[1]), match[2]
        is_own_site = links.url and address.startswith(f"{links.url}/")
        if is_own_site or address.startswith("obsidian://open?"):
            shown = link(label, address) if is_own_site else f"{label} ({address})"
            parts += [text[start : match.start()], shown]
            start = match.end()
    return line(*parts, text[start:])
