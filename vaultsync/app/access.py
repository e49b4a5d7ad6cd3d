"""The token that opens the app, and what is derived from it."""

import hmac
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from vaultsync.disk.atomic_write import create_once, overwrite
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.install.systemd import unit_prefix
from vaultsync.settings.device import config_folder

_TOKEN = re.compile(rb"[A-Za-z0-9_-]{32,200}")


@dataclass(frozen=True)
class Token:
    """A browser holds only what is derived, so neither a cookie nor a page gives the token away."""

    text: str = field(repr=False)

    @property
    def session(self) -> str:
        return self._derived("session")

    @property
    def csrf(self) -> str:
        return self._derived("csrf")

    def _derived(self, purpose: str) -> str:
        return hmac.digest(self.text.encode(), purpose.encode(), "sha256").hex()


def is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


class Access:
    """The file is read for each request, so that a renewal signs everyone out at once."""

    def __init__(self, root: Path) -> None:
        self.file = config_folder() / "app" / f"{unit_prefix(root)}.token"
        # Browsers share cookies between the ports of a host, and each vault has its own app.
        self.cookie = f"vaultsync-{unit_prefix(root).rpartition('-')[2]}"
        if self.file.parent.resolve().is_relative_to(root):
            raise VaultError(
                f"The app's token would lie inside the vault, in {self.file.parent}. "
                "Set VAULTSYNC_CONFIG_DIR to a folder outside it."
            )

    def token(self) -> Token:
        with os_errors_explained():
            if not self.file.exists():
                self._write(create_once)
            stored = self.file.read_bytes().strip()
            if self.file.stat().st_mode & 0o077:
                self.file.chmod(0o600)
        if not _TOKEN.fullmatch(stored):
            raise VaultError(f"{self.file} holds no token. Run `vaultsync app --renew`.")
        return Token(stored.decode())

    def renew(self) -> None:
        with os_errors_explained():
            self._write(overwrite)

    def _write(self, write: Callable[..., None]) -> None:
        self.file.parent.mkdir(0o700, parents=True, exist_ok=True)
        write(self.file, f"{secrets.token_urlsafe(32)}\n".encode(), mode=0o600)
