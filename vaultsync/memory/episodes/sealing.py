"""Encrypts personal sentences. A device that lacks the vault's key holds them back until it has."""

import hashlib
import logging
import re
import secrets
from collections.abc import Mapping
from functools import cached_property, partial

from filelock import FileLock

from vaultsync.memory.episodes.salt import conversation_salt
from vaultsync.memory.facts.plan import listed_in_settings
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING
from vaultsync.privacy import keys
from vaultsync.privacy.encryption import Opened, seal, unseal
from vaultsync.privacy.keys import Key
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.database import database_file, opened
from vaultsync.store.files import note_texts
from vaultsync.store.repository import Repository

HELD = re.compile(r"\(held back ([0-9a-f]{8})\)")
_log = logging.getLogger("vaultsync")


def make_key(call: Call) -> Key | None:
    """Gives the vault its first key. None if it has one, on this device or not."""
    repo = call.session.repo
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made it while this one waited.
        if (call := call.renewed()).settings.keys:
            return None
        keys.store_key(key := keys.new_key(), repo.root)
        call.write({SETTINGS_FILE: partial(listed_in_settings, key=key)}, f"key: make {key.id}")
    return key


def device_key(repo: Repository) -> Key:
    """For what stays on this device. It lies in the config folder, like the vault's keys."""
    return Key(hashlib.sha256(b"episodes" + conversation_salt(repo)).digest())


class Sealer:
    """Gives what stands in a note for a sentence. The first one makes the vault's key,
    unless this `is_trial`."""

    def __init__(self, call: Call, is_trial: bool = False) -> None:
        self._call, self._is_trial = call, is_trial

    @cached_property
    def _key(self) -> Key | None:
        is_needed = not (self._is_trial or self._call.session.settings().keys)
        if is_needed and (made := make_key(self._call)):
            _log.warning(keys.backup_advice(made))
        return keys.current_key(self._call.session.settings())

    def id_keys(self) -> list[Key]:
        """Every key that an id may have been made with, the one for a new id first."""
        session = self._call.session
        present = keys.vault_keys(session.settings()) if self._key else {}
        return [*present.values(), device_key(session.repo)]

    def __call__(self, sentence: Opened) -> str:
        if self._is_trial:
            return "…"
        if self._key:
            return _sealed(sentence, self._key)
        repo, name = self._call.session.repo, secrets.token_hex(4)
        sealed = seal(sentence, SENTENCE_BINDING, device_key(repo))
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
    if not ((waiting := held(repo)) and (key := keys.current_key(call.session.settings()))):
        return []
    own = device_key(repo)
    sentences = {
        name: unseal(text, SENTENCE_BINDING, {own.id: own}) for name, text in waiting.items()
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
    present = keys.load_keys()
    sentences = ((text, unseal(text, SENTENCE_BINDING, present)) for text in ciphertexts)
    return {text: _sealed(sentence, key) for text, sentence in sentences if sentence}


def with_replaced(text: str, replacements: Mapping[str, str]) -> str:
    return ENCRYPTED_SENTENCE.sub(lambda found: replacements.get(found[1], found[0]), text)


def _sealed(sentence: Opened, key: Key) -> str:
    return f"[sealed: {seal(sentence, SENTENCE_BINDING, key)}]"
