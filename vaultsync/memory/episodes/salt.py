"""This device's salt for the hashes of what was said in conversations."""

import secrets
from contextlib import suppress
from pathlib import Path

from vaultsync.disk.atomic_write import create_once
from vaultsync.settings.device import config_folder
from vaultsync.store.repository import Repository


def conversation_salt(repo: Repository) -> bytes:
    """Keys the hashes of what was told, or a copy of the vault's folder would confirm a guess at
    an encrypted fact. It lies in the vault only where the config folder cannot be written."""
    with suppress(OSError):
        return _kept(config_folder() / "conversations.salt")
    return _kept(repo.state_dir / "rooms" / "conversations.salt")


def _kept(file: Path) -> bytes:
    if not file.exists():
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        create_once(file, secrets.token_hex(16).encode(), mode=0o600)
    return file.read_bytes()[:64]
