"""Encrypts the personal sentences of episodes and other notes.

A device that lacks the vault's key holds them back, under a key of its own, until that key comes.
"""

import logging
import os
import re
from functools import cached_property, partial

from filelock import FileLock

from vaultsync.errors import VaultError
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.daily import (
    collected_key_in,
    is_untouched,
    with_collected_mark,
    without_collected_mark,
)
from vaultsync.notes.edit import add_to_field
from vaultsync.notes.encrypted_text import HELD, MARKDOWN
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING
from vaultsync.privacy.device_secrets import device_key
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
from vaultsync.session.call import Call, as_owner
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.database import opened, select
from vaultsync.store.files import note_texts
from vaultsync.store.repository import Repository
from vaultsync.store.writes.transaction import Edit

_COLLECTED = re.compile(r"^(\s*[-*+] (?:\[.\] )?)(.* \[v: \w+\])$", re.M)


def make_first_key(call: Call) -> Key | None:
    """Gives the vault its first key. Returns None if it has one, on this device or not."""
    repo = call.session.repo
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made it while this one waited.
        if (call := call.renewed()).settings.keys:
            return None
        store_key(key := new_key(), repo.root)
        as_owner(call).write(
            {SETTINGS_FILE: partial(with_key_listed, key=key)}, f"key: make {key.id}"
        )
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
        return [*present.values(), device_key(session.repo.state_dir)]

    def __call__(self, sentence: Plaintext) -> str:
        is_markdown = sentence.category == MARKDOWN
        if self._dry_run and not (is_markdown and self._key):
            return "…"
        if self._key:
            return _encrypted(sentence, self._key)
        repo = self._call.session.repo
        own = device_key(repo.state_dir)
        name = (own.derived(f"held {sentence.words}") if is_markdown else os.urandom(4))[:4].hex()
        ciphertext = encrypt(sentence, SENTENCE_BINDING, own)
        with opened(repo) as database:
            database.execute("INSERT OR IGNORE INTO held VALUES (?, ?)", (name, ciphertext))
        return f"(held back {name})"


def held_sentences(repo: Repository) -> dict[str, str]:
    """The ciphertext of each sentence that is held back, by the name of its placeholder."""
    return dict(select(repo, "SELECT name, sealed FROM held"))


def fill_in_held(call: Call) -> None:
    """Puts the held sentences in their places, if the vault's key has come."""
    repo = call.session.repo
    if not ((held := held_sentences(repo)) and (key := current_key(call.session.settings()))):
        return
    own = device_key(repo.state_dir)
    ready = {
        name: _encrypted(sentence, key)
        for name, ciphertext in held.items()
        if (sentence := decrypt(ciphertext, SENTENCE_BINDING, {own.id: own}))
    }
    edit = partial(_replaced, HELD, ready)
    if paths := [path for path, text in note_texts(repo.root) if edit(text) != text]:
        call.write(dict.fromkeys(paths, edit), "episodes: fill in what was held back")
    with opened(repo) as database:
        database.executemany("DELETE FROM held WHERE name = ?", zip(ready))


def ciphertexts_by_note(call: Call) -> dict[str, list[str]]:
    """The ciphertexts in each note. A fact's is of another kind, since it is bound to its id."""
    layout, notes = call.settings.layout, note_texts(call.session.repo.root)
    texts = ((p, text) for p, text in notes if (original_of(p) or p) not in layout.fact_files)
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
    edit = partial(_replaced, ENCRYPTED_SENTENCE, renewed)
    return dict.fromkeys(notes, edit), len(renewed)


def _replaced(pattern: re.Pattern[str], new: dict[str, str], text: str) -> str:
    """A collected line of a daily note gets a new checksum, or it would count as edited."""
    change = partial(pattern.sub, lambda match: new.get(match[1], match[0]))

    def collected(line: re.Match[str]) -> str:
        if not ((key := collected_key_in(line[2])) and is_untouched(line[2])):
            return line[0]
        return line[1] + with_collected_mark(change(without_collected_mark(line[2])), key)

    return change(_COLLECTED.sub(collected, text))


def _encrypted(sentence: Plaintext, key: Key) -> str:
    """A note's sentence is repeatable, so that merges and jobs know a line again with no key."""
    is_markdown = sentence.category == MARKDOWN
    return f"[sealed: {encrypt(sentence, SENTENCE_BINDING, key, repeatable=is_markdown)}]"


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
