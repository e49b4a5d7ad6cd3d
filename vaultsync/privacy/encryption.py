"""The vault's keys, and the encryption of personal facts and sentences.

Keys lie in the user's config folder, named by their fingerprint. A ciphertext is one word,
`v1.KEY.BASE32`, where BASE32 holds the nonce and the output of AES-256-GCM.
"""

import base64
import hashlib
import hmac
import json
import os
import re
import secrets
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite, sync_folder
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.settings.config import Settings
from vaultsync.settings.device import config_folder

_PREFIX = "vaultsync-key-1:"
_EXPORTED = re.compile(rf"{_PREFIX}(k[0-9a-f]{{11}}):([0-9a-f]{{64}})")
COPY_KEY_ADVICE = (
    "Run `vaultsync key export` on a device that has it, and `vaultsync key import` here."
)

_VERSION = "v1"
NONCE_BYTES = 12
# Padding hides the length of a name or an amount.
_BLOCK = 64
ENCRYPTED_FACT = re.compile(r"\[sealed: ([\w.]+)\](?=[^\n]*\[id: (\w+)\])")


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @cached_property
    def id(self) -> str:
        return "k" + self.derived("fingerprint").hex()[:11]

    def derived(self, purpose: str) -> bytes:
        return hmac.digest(self.secret, purpose.encode(), hashlib.sha256)

    def exported(self) -> str:
        return f"{_PREFIX}{self.id}:{self.secret.hex()}"


class Cipher:
    """AES-256-GCM, under the key that is derived for one `purpose`."""

    def __init__(self, key: Key, purpose: str) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._aes = AESGCM(key.derived(purpose))

    def encrypt(self, data: bytes, binding: str = "", nonce: bytes | None = None) -> bytes:
        """The result starts with the nonce, which is random unless one is given."""
        nonce = nonce or os.urandom(NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, data, binding.encode())

    def decrypt(self, stored: bytes, binding: str = "") -> bytes | None:
        """Returns None if it was changed, or was encrypted with another key or `binding`."""
        from cryptography.exceptions import InvalidTag

        with suppress(InvalidTag, ValueError):
            return self._aes.decrypt(stored[:NONCE_BYTES], stored[NONCE_BYTES:], binding.encode())
        return None


@lru_cache
def keys_in(text: str) -> tuple[Key, ...]:
    """The fingerprint on each line doubles as a checksum, so a mistyped key is passed over."""
    candidates = ((name, Key(bytes.fromhex(secret))) for name, secret in _EXPORTED.findall(text))
    return tuple(key for name, key in candidates if key.id == name)


def key_file(key_id: str) -> Path:
    return config_folder() / "keys" / f"{key_id}.key"


def load_keys() -> dict[str, Key]:
    """Returns the keys of every vault on this device. One that cannot be read counts as missing."""
    keys: dict[str, Key] = {}
    with suppress(OSError), os.scandir(config_folder() / "keys") as files:
        for path in (file.path for file in files if file.name.endswith(".key")):
            with suppress(OSError), open(path, "rb", buffering=0) as file:
                keys |= {key.id: key for key in keys_in(file.read().decode("latin-1"))}
    return keys


def store_key(key: Key, vault: Path) -> None:
    file = key_file(key.id)
    if file.parent.resolve().is_relative_to(vault):
        raise VaultError(
            f"The key would lie inside the vault, in {file.parent}. "
            "Set XDG_CONFIG_HOME to a folder outside it."
        )
    with os_errors_explained():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.parent.chmod(0o700)
        overwrite(file, f"{key.exported()}\n".encode(), mode=0o600)
        # Nothing may be encrypted with a key that a power cut could take back.
        sync_folder(file.parent, required=True)


def new_key() -> Key:
    return Key(secrets.token_bytes(32))


class MissingKeyError(VaultError):
    def __init__(self, key_id: str) -> None:
        super().__init__(
            f"Personal facts need the vault's key {key_id}, which this device lacks. "
            + COPY_KEY_ADVICE
        )


def vault_keys(settings: Settings) -> dict[str, Key]:
    """Returns this vault's keys that are on this device, oldest first."""
    on_device = load_keys() if settings.keys else {}
    return {name: on_device[name] for name in settings.keys if name in on_device}


def current_key(settings: Settings) -> Key | None:
    """The key to encrypt with. None if the vault has none, or this device lacks the newest."""
    return vault_keys(settings).get(settings.keys[-1]) if settings.keys else None


def backup_advice(key: Key) -> str:
    return (
        f"Personal facts are encrypted with a new key, {key_file(key.id)}. Without it they cannot "
        "be read: run `vaultsync key export` and keep its output in a password manager. "
        "On another device, give that output to `vaultsync key import`."
    )


@dataclass(frozen=True)
class Plaintext:
    words: str
    category: str


def encrypt(plaintext: Plaintext, binding: str, key: Key, *, repeatable: bool = False) -> str:
    """The result decrypts only with the same `binding`, such as the id of its fact.

    If `repeatable`, the nonce is a keyed hash of the text, so the same words give the same result.
    """
    plain = json.dumps([plaintext.words, plaintext.category], ensure_ascii=False).encode()
    header = f"{_VERSION}.{key.id}"
    nonce = key.derived(f"nonce {binding} {plain.hex()}")[:NONCE_BYTES] if repeatable else None
    padded = plain + b" " * (-len(plain) % _BLOCK)
    data = Cipher(key, "seal").encrypt(padded, f"{header}.{binding}", nonce)
    # Base32 has no character that Markdown or a scanner for tokens would react to.
    return f"{header}.{base64.b32encode(data).decode().lower().rstrip('=')}"


def key_id_of(ciphertext: str) -> str:
    return [*ciphertext.split("."), ""][1]


def decrypt(ciphertext: str, binding: str, keys: Mapping[str, Key]) -> Plaintext | None:
    """Returns None without the key, and if the ciphertext was changed or has another binding."""
    header, _, body = ciphertext.rpartition(".")
    if not (header.startswith(f"{_VERSION}.") and (key := keys.get(key_id_of(ciphertext)))):
        return None
    try:
        data = base64.b32decode(body + "=" * (-len(body) % 8), casefold=True)
    except ValueError:
        return None
    plain = Cipher(key, "seal").decrypt(data, f"{header}.{binding}")
    return Plaintext(*json.loads(plain)) if plain else None


def fact_decrypter(keys: Mapping[str, Key], but: Container[str] = ()) -> Callable[[str], str]:
    """Returns a function that decrypts the facts in any text, such as an old version of a file,
    `but` not those with these ids."""
    known = cache(partial(decrypt, keys=keys))

    def plain(match: re.Match[str]) -> str:
        plaintext = None if match[2] in but else known(match[1], match[2])
        return plaintext.words if plaintext else match[0]

    return partial(ENCRYPTED_FACT.sub, plain)
