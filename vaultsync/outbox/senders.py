"""The ways to deliver a wake-up. Each returns only once its receiver has confirmed.

No error quotes an address, an argument, a token or the text.
"""

import hashlib
import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from vaultsync.errors import VaultError
from vaultsync.outbox.queue import WakeUp
from vaultsync.settings.credentials import credential
from vaultsync.settings.device import config_folder

_REPLY_BYTES = 1_000_000


class Sender(Protocol):
    @property
    def seconds(self) -> float:
        """The longest that one attempt can take."""

    def send(self, wake_up: WakeUp, vault: Path) -> None:
        """Raises a VaultError that says why it was not confirmed."""


def idempotency_key(wake_up: WakeUp) -> str:
    """The same on every attempt and on every device, and fit for a header."""
    return hashlib.sha256(f"{wake_up.room.casefold()}\n{wake_up.key}".encode()).hexdigest()[:32]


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
                    env=os.environ | about,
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
                most=_REPLY_BYTES,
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
