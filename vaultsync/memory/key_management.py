"""`vault.keys`: the keys of personal facts, and of personal sentences in notes."""

from collections import Counter
from dataclasses import dataclass

from vaultsync.errors import VaultError
from vaultsync.memory.episodes.episode_commits import commit_due
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_writes import locked_facts
from vaultsync.privacy.encryption import (
    COPY_KEY_ADVICE,
    backup_advice,
    key_file,
    key_id_of,
    keys_in,
    load_keys,
    store_key,
)
from vaultsync.screening.sentence_encryption import ciphertexts_by_note, fill_in_held, reencrypt
from vaultsync.session.call import Api, Call


@dataclass(frozen=True)
class KeyInfo:
    """A key, and how many `facts` and `sentences` it encrypts. `file` is None if it is not here."""

    id: str
    current: bool
    file: str | None
    facts: int
    sentences: int = 0


@dataclass(frozen=True)
class Rotation:
    """The new key's `id`, and how many `facts` and `sentences` were encrypted with it."""

    id: str
    facts: int
    notice: str
    sentences: int = 0


class Keys(Api):
    def show(self) -> list[KeyInfo]:
        """Returns the vault's keys, oldest first."""
        with self._session.call() as call:
            return _key_infos(call)

    def export(self) -> str:
        """Returns this vault's keys that are on this device, a line each. Keep the text secret."""
        keys = load_keys()
        if not (lines := [keys[info.id].exported() for info in self.show() if info.file]):
            raise VaultError("This device has no key of this vault, so there is none to export.")
        return "\n".join(lines)

    def load(self, exported: str) -> list[KeyInfo]:
        """Stores the keys in a text that `export` gave on another device."""
        if not (keys := keys_in(exported)):
            raise VaultError(f"That text holds no whole key. {COPY_KEY_ADVICE}")
        with self._session.call() as call:
            known = {info.id for info in _key_infos(call)}
            if not (own := [key for key in keys if key.id in known]):
                raise VaultError(
                    f"The key {keys[-1].id} is not one of this vault's. "
                    "Run `vaultsync sync` if it is new, or export from the right vault."
                )
            for key in own:
                store_key(key, self._session.repo.root)
            fill_in_held(call)
            return _key_infos(call)

    def rotate(self) -> Rotation:
        """Encrypts all that is personal with a new key. The old ones stay, to read history."""
        with self._session.call() as call, locked_facts(call) as plan:
            for used in _key_infos(call):
                if (used.facts or used.sentences) and not used.file:
                    what = "facts" if used.facts else "notes"
                    raise VaultError(f"Some {what} need the key {used.id}. {COPY_KEY_ADVICE}")
            commit_due(call, everything=True)
            key = plan.make_key()
            personal = (record for record in plan.facts.records if record.personal)
            facts = [fact for fact in personal if fact.state in ("live", "expired", "superseded")]
            for record in facts:
                plan.update(record, {}, encrypt_anew=True)
            edits, sentences = reencrypt(call, key)
            call.write(plan.edits() | edits, f"key: rotate to {key.id}")
            return Rotation(key.id, len(facts), backup_advice(key), sentences)


def _key_infos(call: Call) -> list[KeyInfo]:
    listed, keys = call.settings.keys, load_keys()
    lines = (record.line.attributes for record in current_facts(call).records)
    facts = Counter(key_id_of(line["sealed"]) for line in lines if "sealed" in line)
    notes = ciphertexts_by_note(call).values()
    sentences = Counter(key_id_of(text) for texts in notes for text in texts)
    files = {id: str(key_file(id)) for id in keys}
    return [
        KeyInfo(id, id in listed[-1:], files.get(id), facts[id], sentences[id])
        for id in dict.fromkeys([*listed, *facts, *sentences])
        if id.isalnum()
    ]
