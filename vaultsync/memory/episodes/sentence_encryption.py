"""Encrypts personal sentences. A device that lacks the vault's key holds them back until it has."""

import hashlib
import logging
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from filelock import FileLock

from vaultsync.disk.atomic_write import create_once
from vaultsync.memory.facts.fact_plan import listed_in_settings
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING
from vaultsync.privacy import encryption
from vaultsync.privacy.encryption import Key, Plaintext, decrypt, encrypt
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.settings.device import config_folder
from vaultsync.store.database import database_file, opened
from vaultsync.store.files import note_texts
from vaultsync.store.repository import Repository

HELD = re.compile(r"\(held back ([0-9a-f]{8})\)")
_log = logging.getLogger("vaultsync")


def make_first_key(call: Call) -> Key | None:
    """Gives the vault its first key. None if it has one, on this device or not."""
    repo = call.session.repo
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made it while this one waited.
        if (call := call.renewed()).settings.keys:
            return None
        encryption.store_key(key := encryption.new_key(), repo.root)
        call.write({SETTINGS_FILE: partial(listed_in_settings, key=key)}, f"key: make {key.id}")
    return key


def device_key(repo: Repository) -> Key:
    """For what stays on this device. It lies in the config folder, like the vault's keys."""
    return Key(hashlib.sha256(b"episodes" + conversation_salt(repo)).digest())


class SentenceEncrypter:
    """Gives what stands in a note for a sentence. The first one makes the vault's key,
    unless this `dry_run`."""

    def __init__(self, call: Call, dry_run: bool = False) -> None:
        self._call, self._dry_run = call, dry_run

    @cached_property
    def _key(self) -> Key | None:
        is_needed = not (self._dry_run or self._call.session.settings().keys)
        if is_needed and (made := make_first_key(self._call)):
            _log.warning(encryption.backup_advice(made))
        return encryption.current_key(self._call.session.settings())

    def id_keys(self) -> list[Key]:
        """Every key that an id may have been made with, the one for a new id first."""
        session = self._call.session
        present = encryption.vault_keys(session.settings()) if self._key else {}
        return [*present.values(), device_key(session.repo)]

    def __call__(self, sentence: Plaintext) -> str:
        if self._dry_run:
            return "…"
        if self._key:
            return _sealed(sentence, self._key)
        repo, name = self._call.session.repo, secrets.token_hex(4)
        sealed = encrypt(sentence, SENTENCE_BINDING, device_key(repo))
        with opened(repo) as database:
            database.execute("INSERT INTO held VALUES (?, ?)", (name, sealed))
        return f"(held back {name})"


def held(repo: Repository) -> dict[str, str]:
    if not database_file(repo).exists():
        return {}
    with opened(repo) as database:
        return dict(database.execute("SELECT name, sealed FROM held"))


def fill_in(call: Call) -> list[str]:
    """Puts the held sentences in their places, if the key has come. Gives the notes changed."""
    repo = call.session.repo
    if not ((waiting := held(repo)) and (key := encryption.current_key(call.session.settings()))):
        return []
    own = device_key(repo)
    sentences = {
        name: decrypt(text, SENTENCE_BINDING, {own.id: own}) for name, text in waiting.items()
    }
    sealed = {name: _sealed(sentence, key) for name, sentence in sentences.items() if sentence}
    edit = partial(HELD.sub, lambda found: sealed.get(found[1], found[0]))
    paths = [path for path, text in note_texts(repo.root) if edit(text) != text]
    if paths:
        call.write(dict.fromkeys(paths, edit), "episodes: fill in what was held back")
    with opened(repo) as database:
        database.executemany("DELETE FROM held WHERE name = ?", zip(sealed))
    return paths


def sealed_sentences(repo: Repository) -> dict[str, list[str]]:
    """The ciphertexts in each note that holds messages."""
    texts = ((path, text) for path, text in note_texts(repo.root) if "[id: said-" in text)
    return {path: found for path, text in texts if (found := ENCRYPTED_SENTENCE.findall(text))}


def resealed(ciphertexts: list[str], key: Key) -> dict[str, str]:
    """From each that can be read to what takes its place."""
    present = encryption.load_keys()
    sentences = ((text, decrypt(text, SENTENCE_BINDING, present)) for text in ciphertexts)
    return {text: _sealed(sentence, key) for text, sentence in sentences if sentence}


def with_replaced(text: str, replacements: Mapping[str, str]) -> str:
    return ENCRYPTED_SENTENCE.sub(lambda found: replacements.get(found[1], found[0]), text)


def _sealed(sentence: Plaintext, key: Key) -> str:
    return f"[sealed: {encrypt(sentence, SENTENCE_BINDING, key)}]"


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
