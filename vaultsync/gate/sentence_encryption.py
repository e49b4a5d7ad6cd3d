"""Encrypts the personal sentences of episodes.

A device that lacks the vault's key holds them back, under a key of its own, until that key comes.
"""

import hashlib
import logging
import re
import secrets
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from filelock import FileLock

from vaultsync.disk.atomic_write import create_once
from vaultsync.errors import VaultError
from vaultsync.notes.edit import add_to_field
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING
from vaultsync.privacy.encryption import (
    Key,
    Plaintext,
    backup_advice,
    current_key,
    decrypt,
    encrypt,
    load_keys,
    new_key,
    store_key,
    vault_keys,
)
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.settings.device import config_folder
from vaultsync.store.database import opened, select
from vaultsync.store.files import note_texts
from vaultsync.store.repository import Repository
from vaultsync.store.writes.transaction import Edit

HELD = re.compile(r"\(held back ([0-9a-f]{8})\)")


def conversation_salt(repo: Repository) -> bytes:
    """The salt for hashes of what was said and recalled in conversations.

    Without it, a copy of the vault's folder would confirm a guess at an encrypted fact. So it lies
    in the vault only if the config folder cannot be written.
    """
    with suppress(OSError):
        return _read_or_create_salt(config_folder() / "conversations.salt")
    return _read_or_create_salt(repo.state_dir / "rooms" / "conversations.salt")


def _read_or_create_salt(file: Path) -> bytes:
    if not file.exists():
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        create_once(file, secrets.token_hex(16).encode(), mode=0o600)
    return file.read_bytes()[:64]


def device_key(repo: Repository) -> Key:
    """The key for what stays on this device. It is derived from the salt."""
    return Key(hashlib.sha256(b"episodes" + conversation_salt(repo)).digest())


def make_first_key(call: Call) -> Key | None:
    """Gives the vault its first key. Returns None if it has one, on this device or not."""
    repo = call.session.repo
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made it while this one waited.
        if (call := call.renewed()).settings.keys:
            return None
        store_key(key := new_key(), repo.root)
        call.write({SETTINGS_FILE: partial(with_key_listed, key=key)}, f"key: make {key.id}")
    return key


class SentenceEncrypter:
    """Call it with a sentence to get what stands for that in a note.

    The first sentence makes the vault's key, except in a `dry_run`.
    """

    def __init__(self, call: Call, dry_run: bool = False) -> None:
        self._call, self._dry_run = call, dry_run

    @cached_property
    def _key(self) -> Key | None:
        is_needed = not (self._dry_run or self._call.session.settings().keys)
        if is_needed and (made := make_first_key(self._call)):
            logging.getLogger("vaultsync").warning(backup_advice(made))
        return current_key(self._call.session.settings())

    def id_keys(self) -> list[Key]:
        """Every key that an id may have been made with, the one for a new id first."""
        session = self._call.session
        present = vault_keys(session.settings()) if self._key else {}
        return [*present.values(), device_key(session.repo)]

    def __call__(self, sentence: Plaintext) -> str:
        if self._dry_run:
            return "…"
        if self._key:
            return _encrypted(sentence, self._key)
        repo, name = self._call.session.repo, secrets.token_hex(4)
        ciphertext = encrypt(sentence, SENTENCE_BINDING, device_key(repo))
        with opened(repo) as database:
            database.execute("INSERT INTO held VALUES (?, ?)", (name, ciphertext))
        return f"(held back {name})"


def held_sentences(repo: Repository) -> dict[str, str]:
    """The ciphertext of each sentence that is held back, by the name of its placeholder."""
    return dict(select(repo, "SELECT name, sealed FROM held"))


def fill_in_held(call: Call) -> None:
    """Puts the held sentences in their places, if the vault's key has come."""
    repo = call.session.repo
    if not ((held := held_sentences(repo)) and (key := current_key(call.session.settings()))):
        return
    own = device_key(repo)
    ready = {
        name: _encrypted(sentence, key)
        for name, ciphertext in held.items()
        if (sentence := decrypt(ciphertext, SENTENCE_BINDING, {own.id: own}))
    }
    edit = partial(HELD.sub, lambda match: ready.get(match[1], match[0]))
    if paths := [path for path, text in note_texts(repo.root) if edit(text) != text]:
        call.write(dict.fromkeys(paths, edit), "episodes: fill in what was held back")
    with opened(repo) as database:
        database.executemany("DELETE FROM held WHERE name = ?", zip(ready))


def ciphertexts_by_note(call: Call) -> dict[str, list[str]]:
    """The ciphertexts in each note that holds messages or quotes them."""
    portrait, notes = call.settings.layout.portrait, note_texts(call.session.repo.root)
    texts = ((path, text) for path, text in notes if "[id: said-" in text or path == portrait)
    return {path: found for path, text in texts if (found := ENCRYPTED_SENTENCE.findall(text))}


def reencrypt(call: Call, key: Key) -> tuple[dict[str, Edit], int]:
    """Returns the edits that encrypt each readable sentence with `key`, and the sentence count."""
    notes, keys = ciphertexts_by_note(call), load_keys()
    renewed = {
        ciphertext: _encrypted(sentence, key)
        for ciphertexts in notes.values()
        for ciphertext in ciphertexts
        if (sentence := decrypt(ciphertext, SENTENCE_BINDING, keys))
    }
    edit = partial(ENCRYPTED_SENTENCE.sub, lambda match: renewed.get(match[1], match[0]))
    return dict.fromkeys(notes, edit), len(renewed)


def _encrypted(sentence: Plaintext, key: Key) -> str:
    return f"[sealed: {encrypt(sentence, SENTENCE_BINDING, key)}]"


def with_key_listed(text: str, key: Key) -> str:
    """Adds the key's id to the text of the settings, which is edited as if it were frontmatter."""
    opening = re.match(r"(?:(?:#.*|\s*)\n)*---[ \t]*\n", text)
    head = opening[0] if opening else ""
    body = text.removeprefix(head)
    body += "" if body.endswith("\n") or not body else "\n"
    try:
        return head + add_to_field(f"---\n{body}---\n", "keys", key.id)[4:-4]
    except VaultError as error:
        raise VaultError(
            f"{SETTINGS_FILE} is too unusual to edit safely. Add {key.id} under `keys:` by hand."
        ) from error
