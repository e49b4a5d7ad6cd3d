"""A personal fact as one word of ciphertext: `v1.KEY.BASE32`, of nonce and AES-256-GCM output."""

import base64
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial

from vaultsync.privacy.keys import Key

_VERSION = "v1"
NONCE_BYTES = 12
# Padding hides the length of a name or an amount.
_BLOCK = 64
_SEALED_LINE = re.compile(r"\[sealed: ([\w.]+)\](?=[^\n]*\[id: (\w+)\])")


@dataclass(frozen=True)
class Opened:
    words: str
    category: str


def seal(opened: Opened, fact_id: str, key: Key) -> str:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    plain = json.dumps([opened.words, opened.category], ensure_ascii=False).encode()
    nonce, header = os.urandom(NONCE_BYTES), f"{_VERSION}.{key.id}"
    padded = plain + b" " * (-len(plain) % _BLOCK)
    sealed = AESGCM(key.derived("seal")).encrypt(nonce, padded, f"{header}.{fact_id}".encode())
    # Base32 has no character that Markdown or a scanner for tokens would react to.
    return f"{header}.{base64.b32encode(nonce + sealed).decode().lower().rstrip('=')}"


def key_of(sealed: str) -> str:
    return [*sealed.split("."), ""][1]


def unseal(sealed: str, fact_id: str, keys: Mapping[str, Key]) -> Opened | None:
    """None without the key, and if the ciphertext was changed or belongs to another id."""
    header, _, body = sealed.rpartition(".")
    if not (header.startswith(f"{_VERSION}.") and (key := keys.get(key_of(sealed)))):
        return None
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        data = base64.b32decode(body + "=" * (-len(body) % 8), casefold=True)
        nonce, bound = data[:NONCE_BYTES], f"{header}.{fact_id}".encode()
        plain = AESGCM(key.derived("seal")).decrypt(nonce, data[NONCE_BYTES:], bound)
    except (InvalidTag, ValueError):
        return None
    return Opened(*json.loads(plain))


def opener(keys: Mapping[str, Key]) -> Callable[[str], str]:
    """Makes plain the personal facts in any text, such as an earlier version of their file."""
    known = cache(partial(unseal, keys=keys))

    def plain(found: re.Match[str]) -> str:
        opened = known(found[1], found[2])
        return opened.words if opened else found[0]

    return partial(_SEALED_LINE.sub, plain)
