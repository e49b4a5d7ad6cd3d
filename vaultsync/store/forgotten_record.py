"""Reads the record of what was forgotten from the working tree."""

from functools import lru_cache
from pathlib import Path

from vaultsync.notes.forgotten import FOLDER, Forgotten, record_path
from vaultsync.privacy.encryption import Key, load_keys
from vaultsync.store.files import readable_text


def load_forgotten(root: Path) -> Forgotten:
    """It is false, and costs next to nothing, in a vault where nothing was forgotten."""
    ids = tuple(sorted(file.stem for file in (root / FOLDER).glob("*.txt")))
    return _loaded(root, ids, tuple(load_keys().items()) if ids else ())


# The files never change, so their names say whether they have to be read again.
@lru_cache(maxsize=2)
def _loaded(root: Path, ids: tuple[str, ...], keys: tuple[tuple[str, Key], ...]) -> Forgotten:
    return Forgotten({id: readable_text(root, record_path(id)) or "" for id in ids}, dict(keys))
