"""Where a message goes: a chat, or one topic of a group."""

import hashlib
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import os_errors_explained
from vaultsync.net.telegram_message import Message, Prompt, html_parts
from vaultsync.settings.device import Telegram
from vaultsync.settings.yaml_tree import Value

_FORM = re.compile(r"(-?[1-9][0-9]{0,17})(?:/([1-9][0-9]{0,9}))?")


@dataclass(frozen=True)
class Chat:
    id: int
    topic: int | None = None

    @property
    def is_group(self) -> bool:
        """A channel counts as one. Either is the shared audience, whoever is in it."""
        return self.id < 0

    def __str__(self) -> str:
        return f"{self.id}/{self.topic}" if self.topic else str(self.id)


def read_chat(value: Value) -> Chat:
    if not (found := isinstance(value, str) and _FORM.fullmatch(value.strip())):
        raise ValueError("a chat's id, like 123456789, or a group's and a topic's, like -100123/7")
    return Chat(int(found[1]), int(found[2]) if found[2] else None)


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
    from vaultsync.net.telegram_api import TooManyRequestsError, send_part

    folder = state_dir / "telegram"
    receipt = _receipt(state_dir, chat, key)
    with os_errors_explained():
        folder.mkdir(0o700, parents=True, exist_ok=True)
    with os_errors_explained(), FileLock(folder / f"{chat.id}.lock"):
        if (missing := _missing(receipt)) is None:
            _forget_old(folder)
            # If no receipt can be written, each try would send the first part again.
            write_state(receipt, {"missing": None})
            missing = html_parts(message)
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
