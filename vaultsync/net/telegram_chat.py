"""A Telegram chat, and sending a message to it with a receipt of the parts that are confirmed."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from vaultsync import clock
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import os_errors_explained
from vaultsync.hashing import short_hash
from vaultsync.net.telegram_message import Message, Prompt, html_parts
from vaultsync.privacy.device_secrets import seal, unsealed_json
from vaultsync.settings.device import Telegram
from vaultsync.settings.yaml_tree import Value

_CHAT_ID = re.compile(r"(-?[1-9][0-9]{0,17})(?:/([1-9][0-9]{0,9}))?")
# Telegram asks for no more than one message a second in a chat.
_PACE_SECONDS = 1.0
_KEPT_SECONDS = 60 * 86_400


@dataclass(frozen=True)
class Chat:
    """A chat, or one topic of a group."""

    id: int
    topic: int | None = None

    @property
    def is_group(self) -> bool:
        """A channel counts as one. A group is the shared audience, whoever is in it."""
        return self.id < 0

    def __str__(self) -> str:
        return f"{self.id}/{self.topic}" if self.topic else str(self.id)


def read_chat(value: Value) -> Chat:
    if not (match := isinstance(value, str) and _CHAT_ID.fullmatch(value.strip())):
        raise ValueError("a chat's id, like 123456789, or a group's and a topic's, like -100123/7")
    return Chat(int(match[1]), int(match[2]) if match[2] else None)


def deliver(
    state_dir: Path,
    settings: Telegram,
    chat: Chat,
    key: str,
    message: Message,
    max_wait: float,
    prompt: Prompt = (),
) -> None:
    """Sends a message part by part. If a part under this `key` was confirmed earlier, it sends the
    rest of that message instead. It waits up to `max_wait` seconds when Telegram asks for pauses.

    A part may be sent twice: if Telegram takes it but its answer is lost, the next try sends it
    again.
    """
    from vaultsync.net.telegram_api import TooManyRequestsError, send_part

    folder = state_dir / "telegram"
    receipt = _receipt(state_dir, chat, key)
    with os_errors_explained():
        folder.mkdir(0o700, parents=True, exist_ok=True)
    with os_errors_explained(), FileLock(folder / f"{chat.id}.lock"):
        if (missing := _unsent_parts(receipt)) is None:
            _delete_old_receipts(folder)
            # If no receipt can be written, each try would send the first part again.
            write_state(receipt, {"missing": None})
            missing = html_parts(message)
        while missing:
            try:
                send_part(settings, chat, missing[0], () if missing[1:] else prompt)
            except TooManyRequestsError as error:
                pause = max(error.seconds, _PACE_SECONDS)
                if (max_wait := max_wait - pause) < 0:
                    raise
                time.sleep(pause)
                continue
            missing = missing[1:]
            sealed = missing and seal(state_dir, json.dumps(missing))
            write_state(receipt, {"missing": sealed, "at": clock.now().timestamp()})
            time.sleep(_PACE_SECONDS if missing else 0)


def is_delivered(state_dir: Path, chat: Chat, key: str) -> bool:
    with os_errors_explained():
        return _unsent_parts(_receipt(state_dir, chat, key)) == []


def delete_receipts_after(state_dir: Path, moment: float) -> None:
    """What was sent while the clock was ahead must be sent again when its time really comes."""
    for receipt in (state_dir / "telegram").glob("*.json"):
        if read_state(receipt, lambda stored: float(stored["at"]), 0.0) > moment:
            receipt.unlink(missing_ok=True)


def _receipt(state_dir: Path, chat: Chat, key: str) -> Path:
    return state_dir / "telegram" / f"{short_hash(chat, key, size=32)}.json"


def _unsent_parts(receipt: Path) -> list[str] | None:
    """Returns the unsent parts, or None if no part is confirmed. A damaged receipt gives None too,
    since it is better to send a message twice than never."""
    return read_state(
        receipt,
        lambda stored: [*map(str, unsealed_json(receipt.parents[1], stored["missing"]))],
        None,
    )


def _delete_old_receipts(folder: Path) -> None:
    for receipt in folder.glob("*.json"):
        with suppress(OSError):
            if receipt.stat().st_mtime < time.time() - _KEPT_SECONDS:
                receipt.unlink()
