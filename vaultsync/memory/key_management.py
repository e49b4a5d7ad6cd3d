"""`vault.keys`: the keys of personal facts, and of personal sentences in episodes."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.memory.episodes import sealing
from vaultsync.memory.episodes.commits import commit_due
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.operations import planning
from vaultsync.privacy.encryption import key_of
from vaultsync.privacy.keys import CARRYING, backup_advice, key_file, keys_in, load_keys, store_key
from vaultsync.session.call import Api, Call


@dataclass(frozen=True)
class KeyInfo:
    """`file` is None if this device lacks the key. It encrypts so many `facts` and `sentences`."""

    id: str
    current: bool
    file: str | None
    facts: int
    sentences: int = 0


@dataclass(frozen=True)
class Rotated:
    id: str
    facts: int
    notice: str
    sentences: int = 0


class Keys(Api):
    def show(self) -> list[KeyInfo]:
        """The vault's keys, oldest first."""
        with self._session.call() as call:
            return _described(call)

    def export(self) -> str:
        """Every key of this vault that is on this device, a line each. Keep the text secret."""
        keys = load_keys()
        if not (found := [keys[it.id].written() for it in self.show() if it.file]):
            raise VaultError("This device has no key of this vault, so there is none to export.")
        return "\n".join(found)

    def load(self, exported: str) -> list[KeyInfo]:
        """Takes in what `export` gave on another device."""
        if not (found := keys_in(exported)):
            raise VaultError(f"That text holds no whole key. {CARRYING}")
        with self._session.call() as call:
            known = {it.id for it in _described(call)}
            if not (own := [key for key in found if key.id in known]):
                raise VaultError(
                    f"The key {found[-1].id} is not one of this vault's. "
                    "Run `vaultsync sync` if it is new, or export from the right vault."
                )
            for key in own:
                store_key(key, self._session.repo.root)
            sealing.fill_in(call)
            return _described(call)

    def rotate(self) -> Rotated:
        """Encrypts all that is personal with a new key. The old ones stay, to read history."""
        with self._session.call() as call, planning(call) as plan:
            for used in _described(call):
                if (used.facts or used.sentences) and not used.file:
                    what = "facts" if used.facts else "episodes"
                    raise VaultError(f"Some {what} need the key {used.id}. {CARRYING}")
            commit_due(call, everything=True)
            key = plan.make_key()
            fates = ("live", "expired", "superseded")
            sealed = [it for it in plan.book.records if it.personal and it.fate in fates]
            for record in sealed:
                plan.update(record, {}, reseal=True)
            notes = sealing.sealed_sentences(self._session.repo)
            renewed = sealing.resealed([text for texts in notes.values() for text in texts], key)
            edits = dict.fromkeys(notes, partial(sealing.with_replaced, replacements=renewed))
            call.write(plan.edits() | edits, f"key: rotate to {key.id}")
            return Rotated(key.id, len(sealed), backup_advice(key), len(renewed))


def _described(call: Call) -> list[KeyInfo]:
    listed, keys = call.settings.keys, load_keys()
    lines = (record.line.attributes for record in current_facts(call).records)
    used = [key_of(line["sealed"]) for line in lines if "sealed" in line]
    notes = sealing.sealed_sentences(call.session.repo).values()
    said = Counter(key_of(text) for texts in notes for text in texts)
    return [
        KeyInfo(
            name,
            name in listed[-1:],
            str(key_file(name)) if name in keys else None,
            used.count(name),
            said[name],
        )
        for name in dict.fromkeys([*listed, *used, *said])
        if name.isalnum()
    ]
