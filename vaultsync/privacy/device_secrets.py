"""The salt and the key for what stays on this device, such as the text in its state files."""

import hashlib
import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from vaultsync.disk.atomic_write import create_once
from vaultsync.disk.full_disk import is_unrecorded
from vaultsync.privacy.encryption import Cipher, Key, Plaintext, decrypt, encrypt
from vaultsync.settings.device import config_folder

_PREFIX, _BINDING = "sealed:", "state"


def device_salt(state_dir: Path) -> bytes:
    """The salt for hashes of what was said and recalled in conversations.

    Without it, a copy of the vault's folder would confirm a guess at an encrypted fact. So it lies
    in the vault only if the config folder cannot be written.
    """
    with suppress(OSError):
        return _read_or_create_salt(config_folder() / "conversations.salt")
    return _read_or_create_salt(state_dir / "rooms" / "conversations.salt")


def _read_or_create_salt(file: Path) -> bytes:
    if not file.exists():
        if is_unrecorded():
            return secrets.token_hex(16).encode()
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        create_once(file, secrets.token_hex(16).encode(), mode=0o600)
    return file.read_bytes()[:64]


def device_key(state_dir: Path) -> Key:
    return Key(hashlib.sha256(b"episodes" + device_salt(state_dir)).digest())


def seal(state_dir: Path, text: str) -> str:
    """Encrypts a text for a state file, whatever it says."""
    return text and _PREFIX + encrypt(Plaintext(text, ""), _BINDING, device_key(state_dir))


def unseal(state_dir: Path, stored: str | None) -> str | None:
    """None if the salt was lost. What an older release stored in the clear comes as it is."""
    if not (stored and stored.startswith(f"{_PREFIX}v1.")):
        return stored
    key = device_key(state_dir)
    plaintext = decrypt(stored.removeprefix(_PREFIX), _BINDING, {key.id: key})
    return plaintext.words if plaintext else None


def seal_bytes(state_dir: Path, data: bytes, binding: str) -> bytes:
    """For a whole file: to spell a megabyte as `seal` does takes a fifth of a second."""
    return Cipher(device_key(state_dir), "files").encrypt(data, binding)


def unseal_bytes(state_dir: Path, stored: bytes, binding: str) -> bytes | None:
    """None if it is damaged, was sealed with another `binding`, or the salt was lost."""
    return Cipher(device_key(state_dir), "files").decrypt(stored, binding)


def unsealed_json(state_dir: Path, stored: Any) -> Any:
    """Reads a JSON value that was stored as sealed text. Raises ValueError if it cannot."""
    return json.loads(unseal(state_dir, stored) or "") if isinstance(stored, str) else stored
