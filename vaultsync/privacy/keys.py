"""The keys of personal facts. They lie in the user's config folder, named by their fingerprint."""

import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite, sync_folder
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.settings.config import Settings
from vaultsync.settings.device import config_folder

_PREFIX = "vaultsync-key-1:"
_WRITTEN = re.compile(rf"{_PREFIX}(k[0-9a-f]{{11}}):([0-9a-f]{{64}})")
CARRYING = "Run `vaultsync key export` on a device that has it, and `vaultsync key import` here."


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @property
    def id(self) -> str:
        return "k" + self.derived("fingerprint").hex()[:11]

    def derived(self, purpose: str) -> bytes:
        return hmac.digest(self.secret, purpose.encode(), hashlib.sha256)

    def written(self) -> str:
        return f"{_PREFIX}{self.id}:{self.secret.hex()}"


def keys_in(text: str) -> list[Key]:
    """The fingerprint on each line doubles as a checksum, so a mistyped key is passed over."""
    found = ((name, Key(bytes.fromhex(secret))) for name, secret in _WRITTEN.findall(text))
    return [key for name, key in found if key.id == name]


def key_file(key_id: str) -> Path:
    return config_folder() / "keys" / f"{key_id}.key"


def load_keys() -> dict[str, Key]:
    """Those of every vault on this device. One that cannot be read counts as missing."""
    found: dict[str, Key] = {}
    for file in key_file("").parent.glob("*.key"):
        try:
            found |= {key.id: key for key in keys_in(file.read_bytes().decode("latin-1"))}
        except OSError:
            continue
    return found


def store_key(key: Key, vault: Path) -> Path:
    file = key_file(key.id)
    if file.parent.resolve().is_relative_to(vault):
        raise VaultError(
            f"The key would lie inside the vault, in {file.parent}. "
            "Set XDG_CONFIG_HOME to a folder outside it."
        )
    with os_errors_explained():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.parent.chmod(0o700)
        overwrite(file, f"{key.written()}\n".encode(), mode=0o600)
        # Nothing may be encrypted with a key that a power cut could take back.
        sync_folder(file.parent, required=True)
    return file


def new_key() -> Key:
    return Key(secrets.token_bytes(32))


class MissingKeyError(VaultError):
    def __init__(self, key_id: str) -> None:
        super().__init__(
            f"Personal facts need the vault's key {key_id}, which this device lacks. {CARRYING}"
        )


def vault_keys(settings: Settings) -> dict[str, Key]:
    """Those of this vault that are on this device, oldest first."""
    on_device = load_keys() if settings.keys else {}
    return {name: on_device[name] for name in settings.keys if name in on_device}


def current_key(settings: Settings) -> Key | None:
    """The one to encrypt with. None if the vault has no key, or this device lacks the newest."""
    return vault_keys(settings).get(settings.keys[-1]) if settings.keys else None


def backup_advice(key: Key) -> str:
    return (
        f"Personal facts are encrypted with a new key, {key_file(key.id)}. Without it they cannot "
        "be read: run `vaultsync key export` and keep its output in a password manager. "
        "On another device, give that output to `vaultsync key import`."
    )
