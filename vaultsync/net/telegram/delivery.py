"""Sends a message part by part, and keeps a receipt, so that a rerun sends only what is missing."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import os_errors_explained
from vaultsync.net.telegram.chat import Chat
from vaultsync.net.telegram.markup import parts_of
from vaultsync.net.telegram.message import Message, Prompt
from vaultsync.settings.device import Telegram

# Telegram asks for no more than one message a second in a chat.
_PACE_SECONDS = 1.0
_KEPT_SECONDS = 60 * 86_400


def deliver(
    state_dir: Path,
    settings: Telegram,
    chat: Chat,
    key: str,
    message: Message,
    patience: float,
    prompt: Prompt = (),
) -> None:
    """Once a part under this `key` is confirmed, the rest of that message is sent, not `message`.

    `patience` is how many seconds it waits, in all, when Telegram asks for a pause.
    """
    from vaultsync.net.telegram.bot_api import TooManyRequestsError, send_part

    folder = state_dir / "telegram"
    receipt = _receipt(state_dir, chat, key)
    with os_errors_explained():
        folder.mkdir(0o700, parents=True, exist_ok=True)
    with os_errors_explained(), FileLock(folder / f"{chat.id}.lock"):
        if (missing := _missing(receipt)) is None:
            _forget_old(folder)
            # If no receipt can be written, each try would send the first part again.
            write_state(receipt, {"missing": None})
            missing = parts_of(message)
        while missing:
            try:
                send_part(settings, chat, missing[0], () if missing[1:] else prompt)
            except TooManyRequestsError as asked:
                pause = max(asked.seconds, _PACE_SECONDS)
                if (patience := patience - pause) < 0:
                    raise
                time.sleep(pause)
                continue
            missing = missing[1:]
            write_state(receipt, {"missing": missing})
            time.sleep(_PACE_SECONDS if missing else 0)


def is_delivered(state_dir: Path, chat: Chat, key: str) -> bool:
    with os_errors_explained():
        return _missing(_receipt(state_dir, chat, key)) == []


def _receipt(state_dir: Path, chat: Chat, key: str) -> Path:
    name = hashlib.sha256(f"{chat}\n{key}".encode()).hexdigest()[:32]
    return state_dir / "telegram" / f"{name}.json"


def _missing(receipt: Path) -> list[str] | None:
    """None until a part is confirmed. So is a damaged receipt: twice is better than never."""
    return read_state(receipt, lambda stored: [*map(str, stored["missing"])], None)


def _forget_old(folder: Path) -> None:
    for receipt in folder.glob("*.json"):
        with suppress(OSError):
            if receipt.stat().st_mtime < time.time() - _KEPT_SECONDS:
                receipt.unlink()
