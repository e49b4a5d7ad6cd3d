"""Remembers what taking our entries out of a file would take with them, to put it back.

That is an empty `"hooks": {}` that we filled, say, or a file with nothing in it. The record holds
only that difference, since the file may hold tokens.
"""

import hashlib
from difflib import SequenceMatcher
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state


class Leftovers:
    """None stands for no file."""

    def __init__(self, state_folder: Path) -> None:
        self._file = state_folder / "installs.json"
        self._patches: dict[str, list[tuple[int, int, str]]] = read_state(self._file, dict, {})
        self._is_changed = False

    def remember(self, path: Path, original: bytes | None, cleaned: bytes | None) -> None:
        """`cleaned` is what an uninstall will make of the file that is `original` now."""
        key = _key(path, cleaned)
        self._is_changed |= self._patches.pop(key, None) is not None
        if original is None or original == cleaned:
            return
        old, new = cleaned or b"", original
        # The file may be long, and difflib is slow.
        same = _common_start(old, new)
        tail = _common_start(old[same:][::-1], new[same:][::-1])
        old, new = old[same : len(old) - tail], new[same : len(new) - tail]
        self._patches[key] = [
            (same + start, same + end, new[first:last].hex())
            for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
            if kind != "equal"
        ]
        self._is_changed = True

    def restored(self, path: Path, cleaned: bytes | None) -> bytes | None:
        """A file that was edited since the install stays as it is."""
        if (patch := self._patches.get(_key(path, cleaned))) is None:
            return cleaned
        data = bytearray(cleaned or b"")
        for start, end, inserted in reversed(patch):
            data[start:end] = bytes.fromhex(inserted)
        return bytes(data)

    def save(self) -> None:
        if self._is_changed:
            write_state(self._file, self._patches)


def _common_start(one: bytes, other: bytes) -> int:
    differences = (
        at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]
    )
    return next(differences, min(len(one), len(other)))


def _key(path: Path, cleaned: bytes | None) -> str:
    return f"{path} {hashlib.sha256(cleaned or b'').hexdigest()[:16]}"
